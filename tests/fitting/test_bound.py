import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tests.fit_checks import compute_two_way_distance
from tfbezier.fitting.bound import compute_distance_bound
from tfbezier.fitting.packed import TICKS
from tfbezier.fitting.spans import Knots, Spans
from tfbezier.geometry.bezier import evaluate_curve
from tfbezier.geometry.polyline_batch import PolylineBatch
from tfbezier.graphs import trace_function

UNIFORM_T = np.linspace(0, 1, 24)


@pytest.fixture(scope="module")
def compute_bound():
    """The bound for a polyline and a curve that both start at the origin, at tolerance 1."""

    def compute(ticks, control_points, t):
        polylines = PolylineBatch.from_points(ticks, tf.range(tf.shape(ticks)[1]) == 0)
        knots = (Knots.from_vertices(polylines, end) for end in (polylines.first, polylines.last))
        spans = Spans(*knots, tf.constant([1]), tf.constant([9]))
        return compute_distance_bound(polylines, spans, control_points, t, tf.zeros_like(t), 0.1)[0]

    traced = trace_function(compute)

    def run(points, control_points, t):
        specs = [[2, None], [2, len(control_points), None], [24, None]]
        dtypes = [tf.int32, tf.float32, tf.float32]
        function = traced.get_concrete_function(*map(tf.TensorSpec, specs, dtypes))
        arrays = np.round(points.T * TICKS), control_points.T[..., None], t[:, None]
        return float(function(*map(tf.cast, arrays, dtypes)))

    return run


@given(st.integers(0, 10_000), st.sampled_from([3, 9]), st.integers(2, 30))
def test_bound_is_at_least_the_distance_for_any_t(compute_bound, seed, degree, vertex_count):
    rng = np.random.default_rng(seed)
    control_points = rng.uniform(0, 60, (degree + 1, 2))
    points = evaluate_curve(control_points, np.linspace(0, 1, vertex_count))
    points += rng.normal(0, 0.5, points.shape)
    points, control_points = points - points[0], control_points - points[0]
    t = UNIFORM_T + rng.normal(0, rng.choice([0, 0.3]), 24)
    distance = compute_two_way_distance(points, [control_points], 0.05)
    assert compute_bound(points, control_points, t) >= distance - 2e-3


def test_bound_is_tight_for_a_bulge_between_two_vertices(compute_bound):
    arch = np.array([[0, 0], [100, 4], [200, 4], [300, 0]]) / 3
    assert 1 - 1e-4 <= compute_bound(arch[[0, -1]], arch, UNIFORM_T) < 1.02
