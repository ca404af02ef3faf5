import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.drawings import create_drawings
from tfbezier import CurveSketch
from tfbezier.data.augmentation import Augmentation
from tfbezier.geometry.bezier import normalize_sketch
from tfbezier.sketch import get_control_points, pad_rows, unpack_sketches

POINTS, ROLES = get_control_points(normalize_sketch(create_drawings(2)[1]))
SEEDS = st.integers(0, 999)


def list_undirected_curves(sketch):
    curves = (curve.tolist() for stroke in sketch.strokes for curve in stroke)
    return sorted(min(curve, curve[::-1]) for curve in curves)


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=4), min_size=1, max_size=5), SEEDS)
def test_reordering_keeps_every_curve(degrees, seed):
    rng, sketch = np.random.default_rng(seed), CurveSketch([])
    for stroke_degrees in degrees:
        points, stops = rng.uniform(0, 255, (13, 2)), np.cumsum(stroke_degrees)
        sketch.strokes.append([points[i - n : i + 1] for i, n in zip(stops, stroke_degrees)])
    points, roles, flags = Augmentation(reorder_probability=1)(*get_control_points(sketch), rng)
    (reordered,) = unpack_sketches(**pad_rows([(points, roles)]))
    assert list_undirected_curves(reordered) == list_undirected_curves(sketch)
    assert flags.tolist() == [False, True, False, False]


@given(SEEDS)
def test_a_sketch_fills_the_canvas_unless_it_is_flagged_as_shrunk(seed):
    augmentation = Augmentation(0.5, 0.5, 0.5, 0.5, aspect_jitter=0.06)
    points, _, flags = augmentation(POINTS, ROLES, np.random.default_rng(seed))
    assert points.min() >= 0 and points.max() <= 255.001
    assert np.allclose([*points.min(axis=0), points.max()], [0, 0, 255]) != flags[2]


@given(SEEDS)
def test_without_flags_only_the_aspect_ratio_changes(seed):
    points, _, flags = Augmentation(aspect_jitter=0.06)(POINTS, ROLES, np.random.default_rng(seed))
    scale = points.max(axis=0) / POINTS.max(axis=0)
    np.testing.assert_allclose(points, POINTS * scale)
    assert scale[0] / scale[1] == pytest.approx(1, abs=0.06) and not flags.any()


def test_mirroring_swaps_left_and_right():
    points, _, flags = Augmentation(mirror_probability=1)(POINTS, ROLES, np.random.default_rng(0))
    np.testing.assert_allclose(points, POINTS * (-1, 1) + (POINTS[:, 0].max(), 0), atol=1e-9)
    assert flags.tolist() == [True, False, False, False]
