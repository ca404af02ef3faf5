"""The parts of outlines that a browser shows.

Each outline is sampled, with a probe at the center and at each side of its width. One pass over
the shapes finds the color under each probe and whether later paint covers it.

- A stroked outline is cut where a clip, an eraser or an opaque fill of another color hides it.
  The edge of a fill is cut where it is covered, has its backdrop's color or is inside the fill.
- An outline is dropped if no sample is on the page, distinct from its backdrop and uncovered.
- An eraser is an opaque stroke in the color of its backdrop.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tfbezier.geometry.bezier import compute_bernstein_terms, get_elevation_matrix
from tfbezier.io.svg.colors import Color, has_contrast
from tfbezier.io.svg.hit_testing import HitTester
from tfbezier.io.svg.shape import Shape, intersects_box
from tfbezier.sketch import Array

_SAMPLES_PER_EXTENT = 1000
_MAX_SAMPLES_PER_CURVE = 4000
_MAX_SAMPLE_COUNT = 200_000
_PROBE_OFFSET = 0.45  # In stroke widths.
_MIN_OPACITY = 1 / 255
_MAX_CUSP_WIDTH = 5  # In sample spacings.
_MAX_ERASER_CONTRAST = 0.25  # The fraction of an eraser that may differ from its backdrop.


class Outline(NamedTuple):
    """Connected curves of a shape."""

    shape: Shape
    curves: list[Array]


def filter_by_page(outlines: list[Outline], page_color: Color, box: Array) -> list[Outline]:
    """Return the outlines that differ from the page and reach into `box`, ignoring overlaps."""
    return [o for o in outlines if _differs_from_page(o.shape, page_color) and _reaches_box(o, box)]


def find_visible_outlines(
    shapes: list[Shape], outlines: list[Outline], page_color: Color, box: Array
) -> list[Outline]:
    """Return the visible parts of `outlines`, which belong to `shapes` and are in their order."""
    covering_strokes = _find_covering_strokes(shapes, page_color)
    if not outlines or not (covering_strokes or any(s.fill or s.clips for s in shapes)):
        return filter_by_page(outlines, page_color, box)
    probes = _Probes(shapes, outlines, page_color, box)
    for index, shape in enumerate(shapes):
        probes.paint_shape(index, shape, shape in covering_strokes)
    return list(probes.extract_visible_outlines())


def _differs_from_page(shape: Shape, page_color: Color) -> bool:
    return any(color and has_contrast(color, page_color) for color in (shape.fill, shape.stroke))


def _reaches_box(outline: Outline, box: Array) -> bool:
    (left, top), (right, bottom) = box.tolist()
    x, y = outline.curves[0][0].tolist()
    if left <= x <= right and top <= y <= bottom:
        return True
    points, radius = np.concatenate(outline.curves), outline.shape.stroke_width / 2
    return bool(intersects_box(np.array([points.min(0) - radius, points.max(0) + radius]), box))


def _find_covering_strokes(shapes: list[Shape], page_color: Color) -> set[Shape]:
    """Return the shapes whose stroke may be an eraser, or is wider than one of another color."""
    stroked = sorted((s for s in shapes if s.stroke), key=lambda shape: shape.stroke_width)
    fill_colors = {shape.fill for shape in shapes}
    narrowest_of_color = {shape.stroke: shape for shape in reversed(stroked)}
    narrowest = sorted(narrowest_of_color.values(), key=lambda shape: shape.stroke_width)[:2]
    return {
        shape
        for shape in stroked
        if shape.style.get_keyword("stroke-dasharray") == "none"
        and (
            shape.stroke in fill_colors
            or not has_contrast(shape.stroke, page_color)
            or any(
                s.stroke != shape.stroke and s.stroke_width < shape.stroke_width for s in narrowest
            )
        )
    }


class _Probes:
    """The probes of all outlines, sorted by y, and what has been painted on each."""

    def __init__(
        self, shapes: list[Shape], outlines: list[Outline], page_color: Color, box: Array
    ) -> None:
        self._outlines, self._page_color = outlines, page_color
        self._curves = curves = [curve for outline in outlines for curve in outline.curves]
        extent = float(np.ptp(np.concatenate(curves).clip(*box), axis=0).max())
        self._spacing = spacing = extent / _SAMPLES_PER_EXTENT or 1.0
        self._curve_starts, self._centers, normals = _sample_curves(curves, spacing)
        curve_counts = [len(outline.curves) for outline in outlines]
        self._outline_starts = self._curve_starts[np.cumsum([0, *curve_counts])]

        shape_indices = {shape: index for index, shape in enumerate(shapes)}
        owners = np.array([shape_indices[outline.shape] for outline in outlines])
        owners = owners.repeat(np.diff(self._outline_starts))
        self._shape_starts = owners.searchsorted(np.arange(len(shapes) + 1))
        self._widths = np.array([shape.stroke_width for shape in shapes])
        widths = self._widths[owners]
        normals *= _PROBE_OFFSET * widths.clip(spacing)
        # The edge of a fill has no width, and no center probe: its left probe stands in for that.
        sides = [self._centers - normals, self._centers + normals]
        stroked = np.flatnonzero(widths)
        points = np.concatenate([*sides, self._centers[stroked]])
        order = points.imag.argsort()
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        left_probes, right_probes, center_probes = np.split(ranks, [len(owners), 2 * len(owners)])
        self._probes = np.stack([left_probes, right_probes, left_probes])  # [3, sample_count]
        self._probes[2, stroked] = center_probes

        self._tester = HitTester(points := points[order], spacing / 8)
        self._owners = np.concatenate([owners, owners, owners[stroked]])[order]
        self._colors = np.array([shape.color[:3] for shape in shapes]).T
        self._backdrop = np.array(page_color[:3], np.float32)[:, None].repeat(len(points), axis=1)
        flags = np.zeros((4, len(points)), bool)
        self._has_contrast, self._is_cut, self._is_covered, self._is_in_own_fill = flags
        (left, top), (right, bottom), x, y = *box, points.real, points.imag
        self._is_on_page = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
        self._erasers: set[Shape] = set()

    def paint_shape(self, index: int, shape: Shape, has_covering_stroke: bool) -> None:
        """Compare the shape's probes with their backdrop, then paint the shape on the others."""
        tester = self._tester
        probes = self._probes[:, self._shape_starts[index] : self._shape_starts[index + 1]]
        own = np.sort(probes if shape.stroke else probes[:2], axis=None)
        if shape.clips:
            self._is_cut[own] |= tester.compute_coverage(shape.clips, own) < _MIN_OPACITY
        has_interior = shape.fill and not shape.is_clip_edge
        nearby = tester.find_in_bounds(shape) if has_interior or has_covering_stroke else own
        if shape.fill:
            inside = tester.find_in_fill(shape, nearby)
            self._is_in_own_fill[inside[self._owners[inside] == index]] = True
            # The edge of a fill is visible where the fill differs from what is outside it.
            is_inside = self._is_in_own_fill[probes]
            self._compare_color(shape.fill, probes[~is_inside | is_inside.all(axis=0)])
            if has_interior:
                self._paint_fill(index, shape, shape.fill, inside)
        if shape.stroke:
            self._compare_color(shape.stroke, own)
            distinct_count = self._has_contrast[probes].any(axis=0).sum()
            if distinct_count < _MAX_ERASER_CONTRAST * probes.shape[1]:
                self._erasers.add(shape)
            if has_covering_stroke:
                nearby = nearby[self._owners[nearby] != index]
                self._paint_stroke(index, shape, shape.stroke, tester.find_in_stroke(shape, nearby))

    def extract_visible_outlines(self) -> Iterator[Outline]:
        """Yield what remains of each outline after all shapes are painted."""
        probes = self._probes
        is_uncut = ~self._is_cut[probes].all(axis=0)
        is_distinct = self._has_contrast[probes].any(axis=0)
        is_exposed = is_distinct & ~(self._is_cut | self._is_covered)[probes].all(axis=0)
        is_shown = is_exposed & self._is_on_page[probes].any(axis=0)
        is_interior = self._is_in_own_fill[probes].all(axis=0)
        for outline, (start, stop) in zip(self._outlines, pairwise(self._outline_starts.tolist())):
            shape, samples = outline.shape, slice(start, stop)
            kept, shown = is_uncut[samples], is_shown[samples]
            if not shape.stroke:
                kept, shown = is_exposed[samples], shown & ~is_interior[samples]
                # Both sides of a cusp are inside the fill too, and that must not cut the outline.
                for first, last in _find_runs(is_interior[samples], start):
                    chord = abs(self._centers[last] - self._centers[first])
                    is_exposed[first : last + 1] &= chord < _MAX_CUSP_WIDTH * self._spacing
            elif not _differs_from_page(shape, self._page_color):
                kept = kept & is_distinct[samples] & bool(shape.fill or shape not in self._erasers)
            if not (kept & shown).any():
                continue
            if kept.all():
                yield outline
                continue
            runs = [self._slice_curves(first, last) for first, last in _find_runs(kept, start)]
            if kept[0] and kept[-1] and (outline.curves[0][0] == outline.curves[-1][-1]).all():
                runs = [runs[-1] + runs[0], *runs[1:-1]]
            # Where two edges meet, a remnant of one or two samples may be left.
            for run in runs:
                if np.ptp(np.concatenate(run), axis=0).max() > 2 * self._spacing:
                    yield Outline(shape, run)

    def _compare_color(self, color: Color, indices: Array) -> None:
        self._has_contrast[indices] |= has_contrast(color, self._backdrop.take(indices, axis=1))

    def _paint_fill(self, index: int, shape: Shape, color: Color, inside: Array) -> None:
        alpha = color[3] * self._tester.compute_coverage(shape.clips, inside)
        is_opaque, is_above = alpha == 1, self._owners[inside] > index
        is_blended = is_above & (alpha > 0) & ~is_opaque
        replaced, blended = inside[is_above & is_opaque], inside[is_blended]
        for channel, value in zip(self._backdrop, color):
            channel[replaced] = value
            channel[blended] += alpha[is_blended] * (value - channel[blended])
        self._has_contrast[replaced] = False
        self._cover_probes(inside[(self._owners[inside] < index) & is_opaque], color, True)

    def _paint_stroke(self, index: int, shape: Shape, color: Color, inside: Array) -> None:
        alpha = color[3] * self._tester.compute_coverage(shape.clips, inside)
        owners = self._owners[inside]
        is_narrower = self._widths[owners] < shape.stroke_width
        differs = has_contrast(color, self._colors.take(owners, axis=1))
        self._has_contrast[inside[(owners > index) & (alpha > 0) & is_narrower & differs]] = True
        is_eraser = shape in self._erasers
        is_hidden = (owners < index) & (alpha == 1) & differs & (is_narrower | is_eraser)
        self._cover_probes(inside[is_hidden], color, is_eraser)

    def _cover_probes(self, indices: Array, color: Color, cuts: bool) -> None:
        self._is_covered[indices] = True
        if cuts:
            colors = self._colors.take(self._owners[indices], axis=1)
            self._is_cut[indices] |= has_contrast(color, colors)

    def _slice_curves(self, first: int, last: int) -> list[Array]:
        """Return the curves from sample `first` to sample `last`."""
        first_curve, last_curve = self._curve_starts.searchsorted([first, last], "right") - 1
        starts = self._curve_starts[first_curve : last_curve + 2].tolist()
        return [
            _slice_curve(curve, max((first - a) / (b - a), 0), min((last + 1 - a) / (b - a), 1))
            for curve, (a, b) in zip(self._curves[first_curve : last_curve + 1], pairwise(starts))
        ]


def _sample_curves(curves: list[Array], spacing: float) -> tuple[Array, Array, Array]:
    """Return the index of each curve's first sample, and the samples' complex points and normals.

    Sample k of a curve's n stands for the interval of t from k / n to (k + 1) / n.
    """
    cubics = (np.array([get_elevation_matrix(len(c) - 1, 3) @ c for c in curves]) @ (1, 1j)).T
    handles = np.diff(cubics, axis=0)
    counts = (abs(handles).sum(axis=0) / spacing).clip(1, _MAX_SAMPLES_PER_CURVE)
    counts = np.ceil(counts * min(_MAX_SAMPLE_COUNT / counts.sum(), 1)).astype(int)
    starts = np.append(0, counts.cumsum())
    t = (np.arange(starts[-1]) + (0.5 - starts[:-1]).repeat(counts)) / counts.repeat(counts)
    points: Any = sum(b * p.repeat(counts) for b, p in zip(compute_bernstein_terms(3, t), cubics))
    tangents = sum(b * p.repeat(counts) for b, p in zip(compute_bernstein_terms(2, t), handles))
    return starts, points, 1j * np.sign(tangents)


def _find_runs(mask: Array, offset: int) -> list[list[int]]:
    """Return the first and the last index of each run of True, plus `offset`."""
    if not mask.any():
        return []
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return (edges.reshape(-1, 2) + (offset, offset - 1)).tolist()


def _slice_curve(curve: Array, start: float, stop: float) -> Array:
    """Return the part of `curve` from t = `start` to `stop`, by blossoming."""
    if (start, stop) == (0, 1):
        return curve
    control_points = []
    for stop_count in range(len(curve)):
        points = curve
        for t in [stop] * stop_count + [start] * (len(curve) - 1 - stop_count):
            points = (1 - t) * points[:-1] + t * points[1:]
        control_points.append(points[0])
    return np.array(control_points)
