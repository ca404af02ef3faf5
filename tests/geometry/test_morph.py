"""Morphing, and the stroke matching under it."""

from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from tfbezier import CurveSketch, Error, Sketch, io
from tfbezier.geometry import morph
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.geometry.morph import morph_sketches

ANGLES = np.linspace(0, 2 * np.pi, 41)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def sample_points(sketch):
    """Return points on the strokes, at most 0.5 apart."""
    parts = []
    for points in flatten_sketch(sketch, 0.05).strokes:
        lengths = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
        positions = np.linspace(0, lengths[-1], int(2 * lengths[-1]) + 2)
        parts.append(np.column_stack([np.interp(positions, lengths, c) for c in points.T]))
    return np.concatenate(parts)


def compute_hausdorff_distance(first, second):
    return max(KDTree(a).query(b)[0].max() for a, b in ((first, second), (second, first)))


def create_random_sketch(seed):
    """Return 1 to 6 strokes of curves of degree 1 to 5, with dots and zero-length curves."""
    rng = np.random.default_rng(seed)
    strokes = []
    for _ in range(rng.integers(1, 7)):
        point, stroke = rng.uniform(0, 200, (1, 2)), []
        for _ in range(rng.integers(0, 5)):
            steps = rng.normal(0, rng.choice([0, 3, 30, 30]), (rng.integers(1, 6), 2))
            stroke.append(np.vstack([point, point + steps.cumsum(axis=0)]))
            point = stroke[-1][-1:]
        strokes.append(stroke or [point])
    return CurveSketch(strokes, {"word": str(seed), "key_id": seed})


def list_curves(sketch):
    return [[curve.tolist() for curve in stroke] for stroke in sketch.strokes]


@given(st.integers(0, 10_000), st.integers(0, 10_000))
def test_the_ends_are_exact_and_the_motion_converges_to_them(first_seed, last_seed):
    ends = create_random_sketch(first_seed), create_random_sketch(last_seed)
    frames = morph_sketches(*ends, 500)
    for end, index, neighbor in zip(ends, (0, 499), (1, 498)):
        assert list_curves(frames[index]) == list_curves(end)
        assert frames[index].fields == end.fields | {"morph_frame": index}
        assert compute_hausdorff_distance(sample_points(end), sample_points(frames[neighbor])) < 1
    for stroke in frames[250].strokes:
        assert all(np.array_equal(a[-1], b[0]) for a, b in pairwise(stroke))


@pytest.mark.parametrize("category", ["cat", "pig", "face"])
def test_no_step_between_real_drawings_exceeds_three_times_the_median(shared_data, category):
    drawings = islice(io.stream(shared_data / f"quickdraw/test/{category}.ndjson.gz"), 200, 204)
    for first, last in pairwise(drawings):
        frames = [sample_points(frame) for frame in morph_sketches(first, last, 12)]
        steps = [compute_hausdorff_distance(a, b) for a, b in pairwise(frames)]
        assert max(steps) <= 3 * np.median(steps)


def test_stroke_order_direction_start_and_division_cause_no_motion():
    head, eye, mouth = CIRCLE * 100, CIRCLE * 8 + (30, -30), np.array([[-40.0, 40], [40, 50]])
    first = Sketch([head, eye, mouth])
    restarted_eye = np.vstack([eye[20:], eye[1:21]])
    last = Sketch(
        [mouth[::-1], head[10:31], restarted_eye, np.vstack([head[30:], head[1:11]])[::-1]]
    )
    start, middle, _ = map(sample_points, morph_sketches(first, last, 3))
    assert compute_hausdorff_distance(start, middle) < 1


def test_a_detail_moves_to_its_counterpart():
    first, last = (Sketch([CIRCLE * 100, CIRCLE * 8 + (x, 0)]) for x in (-20, 20))
    (middle,) = morph_sketches(first, last, 1)
    expected = sample_points(
        CurveSketch([[*map(np.array, pairwise(CIRCLE * r))] for r in (100, 8)])
    )
    assert compute_hausdorff_distance(sample_points(middle), expected) < 1


def test_unlike_single_strokes_turn_into_each_other():
    line = np.array([[-100.0, 0], [100, 0]])
    (middle,) = morph_sketches(Sketch([line]), Sketch([line[:, ::-1]]), 1)
    ((curve,),) = middle.strokes
    assert abs(curve) == pytest.approx(np.full((2, 2), 50))


def test_stroke_widths_are_blended():
    first, last = (Sketch([CIRCLE * 100], {"stroke_widths": [width]}) for width in (2, 6))
    (middle,) = morph_sketches(first, last, 1)
    assert middle.fields["stroke_widths"] == pytest.approx([4] * len(middle.strokes))


@pytest.mark.parametrize(
    ("sketch", "frame_count", "message"),
    [
        (Sketch([]), 8, "at least one stroke"),
        (Sketch([CIRCLE]), 0, "1 or more"),
        (Sketch([CIRCLE]), 10**9, "curves in all"),
        (Sketch([CIRCLE * np.nan]), 8, "NaN"),
        (Sketch([CIRCLE[:1]] * (morph.MAX_STROKES + 1)), 8, "at most 2,000 strokes"),
    ],
)
def test_invalid_input_is_refused(sketch, frame_count, message):
    with pytest.raises(Error, match=message):
        morph_sketches(Sketch([CIRCLE]), sketch, frame_count)
