"""Variations of a drawing: deform it smoothly, remove some strokes, and let the model redraw them.

All functions work on the canvas.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.inference.requests import Inputs, create_random_generators, select_rows
from tfbezier.sketch import CANVAS, Array, CurveSketch, Sketch, pack_sketches, unpack_sketches

_MAX_DEFORMATION_STRENGTH = 0.5
_MAX_CANDIDATE_COUNT = 6
_SAMPLE_COUNT = 96
_STROKE_GAP = 1.0
"""The arc length between two strokes, and so the length of a dot."""


def vary_sketches(
    sketches: Sequence[CurveSketch],
    inputs: Inputs,
    strength: float,
    complete_prompts: Callable[
        [Iterable[Sketch], Inputs], Iterator[tuple[object, CurveSketch | None]]
    ],
) -> Iterator[CurveSketch]:
    """Yield one variation of each of `sketches`, for the same row of the backend's `inputs`.

    Of several completions, the one nearest to the removed strokes replaces them.
    """
    candidate_count, parts, rows, seeds = _get_candidate_count(strength), [], [], []
    for row, (sketch, rng) in enumerate(zip(sketches, create_random_generators(inputs))):
        strokes = _deform_sketch(sketch, strength, rng).strokes
        kept_count = _count_kept_strokes(sketch, strength, rng)
        parts.append((CurveSketch(strokes[:kept_count]), CurveSketch(strokes[kept_count:])))
        if kept_count < len(strokes):
            rows += [row] * candidate_count
            # With the row's own seed, a sketch sampled with that seed would be redrawn unchanged.
            seeds += rng.integers(2**63, size=candidate_count).tolist()
    inputs = select_rows(inputs, np.array(rows, int)) | {"seed": np.array(seeds, np.int64)}
    prompts = (flatten_sketch(kept) for kept, replaced in parts if replaced.strokes)
    results = complete_prompts((p for p in prompts for _ in range(candidate_count)), inputs)
    for kept, replaced in parts:
        if replaced.strokes:
            candidates = [added for _, added in islice(results, candidate_count) if added]
            replaced = _select_nearest(candidates, replaced)
        yield CurveSketch(kept.strokes + replaced.strokes)


def _deform_sketch(sketch: CurveSketch, strength: float, rng: np.random.Generator) -> CurveSketch:
    """Apply a random linear map and two sine displacements, whose size grows with `strength`."""
    size = min(strength, _MAX_DEFORMATION_STRENGTH)
    matrix, amplitudes = rng.normal(0, 0.16 * size, (2, 2)), rng.normal(0, 14 * size, (2, 2))
    frequencies, phases = rng.normal(0, 4 / CANVAS, (2, 2)), rng.uniform(0, 2 * np.pi, 2)
    packed = pack_sketches([sketch])
    points = packed["points"]
    points += (points - CANVAS / 2) @ matrix + np.sin(points @ frequencies + phases) @ amplitudes
    return unpack_sketches(**packed)[0]


def _count_kept_strokes(sketch: CurveSketch, strength: float, rng: np.random.Generator) -> int:
    """Return how many first strokes to keep: about `1 - strength` of the total arc length."""
    _, _, starts, ends = _measure_strokes(flatten_sketch(sketch))
    lengths = ends - starts + _STROKE_GAP
    # A long stroke stays unless most of it lies in the removed fraction.
    positions = (np.cumsum(lengths) - 0.75 * lengths) / lengths.sum()
    removed_fraction = strength + rng.uniform(-0.25, 0.25) * min(strength, 1 - strength)
    return int((positions < 1 - removed_fraction).sum())


def _get_candidate_count(strength: float) -> int:
    """Return the number of completions to choose from: one at a `strength` of 1."""
    return int(np.clip(round(2 * _MAX_CANDIDATE_COUNT * (1 - strength)), 1, _MAX_CANDIDATE_COUNT))


def _select_nearest(candidates: Sequence[CurveSketch], target: CurveSketch) -> CurveSketch:
    """Return the candidate nearest to `target`, by two-way distance and by arc length."""
    target_points, target_length = _sample_points(target)

    def compute_distance(candidate: CurveSketch) -> float:
        points, length = _sample_points(candidate)
        offsets = points[:, None] - target_points
        squares = offsets.real**2 + offsets.imag**2
        distance = squares.min(axis=0).mean() + squares.min(axis=1).mean()
        return float(distance) * max(length / target_length, target_length / length) ** 2

    non_blank = [candidate for candidate in candidates if candidate.strokes]
    return min(non_blank, key=compute_distance, default=target)


def _measure_strokes(sketch: Sketch) -> tuple[Array, Array, Array, Array]:
    """Return the complex points, and the arc length at each point, stroke start and stroke end."""
    points = np.concatenate(sketch.strokes) @ (1, 1j)
    counts = np.array([len(stroke) for stroke in sketch.strokes])
    last, steps = counts.cumsum() - 1, np.abs(points[1:] - points[:-1])
    steps[last[:-1]] = _STROKE_GAP
    arc_lengths = np.concatenate([[0], steps.cumsum()])
    return points, arc_lengths, arc_lengths[last - counts + 1], arc_lengths[last]


def _sample_points(sketch: CurveSketch) -> tuple[Array, float]:
    """Return points at even arc lengths along each stroke, as complex numbers, and the length."""
    points, arc_lengths, starts, ends = _measure_strokes(flatten_sketch(sketch, 1.0))
    total_length = ends[-1] + _STROKE_GAP
    spacing = total_length / _SAMPLE_COUNT
    counts = np.ceil((ends - starts) / spacing).astype(int) + 1
    steps = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    positions = np.minimum(starts.repeat(counts) + spacing * steps, ends.repeat(counts))
    return np.interp(positions, arc_lengths, points), total_length
