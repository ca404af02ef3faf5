"""The timing of the animated SVG and GIF."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tfbezier.errors import Error
from tfbezier.rendering.outline import LINE_TO, MOVE_TO, Outline
from tfbezier.rendering.page import Page, StyledOutline
from tfbezier.sketch import Array

DRAWING_SECONDS, PAUSE_SECONDS = 3.0, 1.5
MAX_MORPH_FRAMES = 1000
_MORPH_SECONDS, _MORPH_PAUSE_SECONDS = 2.0, 0.8
_MIN_FRAME_SECONDS = 0.02  # Browsers play shorter GIF frames at 0.1 s.
_PEN_UP_FRACTION = 0.02  # The time between strokes, relative to a sketch's pen-down time.


def compute_frame_durations(frame_count: int) -> list[float]:
    """Return the seconds for which each frame of a morph is shown. Both ends are held."""
    if frame_count > MAX_MORPH_FRAMES:
        raise Error(f"an animation has at most {MAX_MORPH_FRAMES:,} frames, not {frame_count:,}")
    duration = max(round(_MORPH_SECONDS / frame_count, 2), _MIN_FRAME_SECONDS)
    return [_MORPH_PAUSE_SECONDS, *[duration] * (frame_count - 2), _MORPH_PAUSE_SECONDS]


def compute_timelines(page: Page) -> list[tuple[Outline, Array]]:
    """Return each item's polyline in px, and the time [n] from 0 to 1 of each of its points.

    The pen has a constant speed. It draws the cells of a sheet simultaneously, and the layers of
    a scene in sequence.
    """
    polylines = [item.map_to_page(item.polyline) for item in page.items if item.polyline]
    distances = []
    for points, codes in polylines:
        steps = np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T)
        is_move = codes == MOVE_TO
        steps[is_move] = _PEN_UP_FRACTION * steps[~is_move].sum() or 1.0
        distances.append(steps.cumsum())
    totals = np.array([distance.max(initial=1e-300) for distance in distances])
    starts = np.zeros_like(totals)
    if page.arrangement == "scene":
        starts, totals = totals.cumsum() - totals, np.full_like(totals, totals.sum())
    times = [np.minimum((s + d) / total, 1) for s, d, total in zip(starts, distances, totals)]
    return list(zip(polylines, times))


def iterate_increments(page: Page, frame_count: int) -> Iterator[list[tuple[int, StyledOutline]]]:
    """For each frame, yield the lines in px that it adds, each with the index of its layer."""
    timelines = compute_timelines(page)
    if not timelines:
        yield from [[]] * frame_count
        return
    points = np.concatenate([polyline.points for polyline, _ in timelines])
    codes = np.concatenate([polyline.codes for polyline, _ in timelines])
    times = np.concatenate([times for _, times in timelines]) * frame_count
    stroke_counts = [np.count_nonzero(polyline.codes == MOVE_TO) for polyline, _ in timelines]
    stroke_widths = np.concatenate([np.full(n, i.width) for i, n in zip(page.items, stroke_counts)])
    # A sheet is a single layer.
    stroke_layers = np.arange(len(page.items)).repeat(stroke_counts) * (page.arrangement == "scene")
    stroke_indices = (codes == MOVE_TO).cumsum() - 1
    line_ends = np.flatnonzero(codes == LINE_TO)
    start_times, end_times = times[line_ends - 1], times[line_ends]

    for frame in range(frame_count):
        ends = line_ends[(start_times <= frame + 1) & (end_times > frame)]
        durations = np.maximum(times[ends] - times[ends - 1], 1e-12)[:, None]
        t = np.clip(([frame, frame + 1] - times[ends - 1, None]) / durations, 0, 1)[..., None]
        lines = points[ends - 1, None] * (1 - t) + points[ends, None] * t
        line_codes = np.tile(np.array([MOVE_TO, LINE_TO], np.uint8), (len(ends), 1))
        # Consecutive lines stay joined, because overlapping caps would darken the edge.
        mask = np.stack([np.diff(ends, prepend=-1) > 1, np.ones(len(ends), bool)], axis=1)
        widths, layers = stroke_widths[stroke_indices[ends]], stroke_layers[stroke_indices[ends]]
        is_new_style = (np.diff(widths, prepend=-1) != 0) | (np.diff(layers, prepend=-1) != 0)
        increments = []
        for start, stop in pairwise([*np.flatnonzero(is_new_style).tolist(), None]):
            group = slice(start, stop)
            outline = Outline(lines[group][mask[group]], line_codes[group][mask[group]])
            layer, width = int(layers[start]), widths[start]
            increments.append((layer, StyledOutline(outline, width, page.items[layer].color)))
        yield increments
