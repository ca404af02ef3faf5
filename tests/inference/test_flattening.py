import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfbezier import CurveSketch
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.inference.flattening import flatten_curves
from tfbezier.sketch import pack_sketches

DEGREES = st.lists(
    st.lists(st.lists(st.integers(1, 9), max_size=3), max_size=3), min_size=1, max_size=3
)


def create_stroke(degrees, rng):
    ends = np.cumsum([0, *degrees])
    points = rng.normal(0, 100, (ends[-1] + 1, 2))
    return [points[first : last + 1] for first, last in zip(ends, ends[1:])] or [points]


@given(DEGREES, st.integers(0, 1000))
def test_the_graph_flattens_as_numpy_does(degrees, seed):
    rng = np.random.default_rng(seed)
    sketches = [CurveSketch([create_stroke(stroke, rng) for stroke in row]) for row in degrees]
    actual = flatten_curves(*map(tf.constant, pack_sketches(sketches).values()))
    for tensor, expected in zip(
        actual, pack_sketches(list(map(flatten_sketch, sketches))).values()
    ):
        np.testing.assert_allclose(tensor, expected, atol=1e-9)
