import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tests.drawings import assert_sketches_close
from tfbezier import CurveSketch, Sketch
from tfbezier.models.modes import MODES
from tfbezier.sketch import pack_sketches, unpack_sketches
from tfbezier.tokenizers.curve import CUBIC, LINE, MOVE, STOP, CurveToken

SHAPES = {
    "curve": st.lists(st.integers(1, 3), max_size=4),
    "waypoint": st.lists(st.just(1), max_size=4),
    "control-point": st.lists(st.integers(1, 9), max_size=1),
    "stroke": st.just([9]),
}


def create_sketch(degrees_by_stroke, seed=0):
    rng, strokes = np.random.default_rng(seed), []
    for degrees in degrees_by_stroke:
        points = rng.uniform(0, 255, (1 + sum(degrees), 2))
        ends = np.cumsum([0, *degrees])
        strokes.append([points[a : b + 1] for a, b in zip(ends, ends[1:])] or [points])
    return CurveSketch(strokes)


def tokenize_sketches(mode, sketches, finished=True):
    packed = {name: tf.constant(x) for name, x in pack_sketches(sketches).items()}
    return MODES[mode].tokenizer.encode(**packed, finished=finished)


@pytest.mark.parametrize("mode", MODES)
@given(st.data())
def test_tokens_decode_to_the_curves_that_made_them(mode, data):
    shapes = data.draw(
        st.lists(st.lists(SHAPES[mode], min_size=1, max_size=3), min_size=1, max_size=3)
    )
    sketches = [create_sketch(shape, seed) for seed, shape in enumerate(shapes)]
    assert_sketches_close(unpack_sketches(**pack_sketches(sketches)), sketches, 0)
    tokens, counts = tokenize_sketches(mode, sketches)
    ends = [np.flatnonzero(row[:, 0]).tolist() for row in tokens.numpy()]
    assert ends == [[count - 1] for count in counts.numpy()]
    decoded = MODES[mode].tokenizer.decode(tokens, tf.sequence_mask(counts, tokens.shape[1]))
    assert_sketches_close(
        unpack_sketches(**{name: x.numpy() for name, x in decoded.items()}), sketches, 1e-3
    )
    assert not tokenize_sketches(mode, sketches, finished=False)[0].numpy()[:, :, 0].any()


def test_curve_tokens_flag_smooth_joins_and_not_corners():
    line = np.array([[0.0, 0], [10, 0]])
    smooth_cubic = np.array([[10.0, 0], [20, 0], [30, 10], [30, 20]])
    corner = np.array([[30.0, 20], [50, 20]])
    token = CurveToken.from_tensor(
        tokenize_sketches("curve", [CurveSketch([[line, smooth_cubic, corner]])])[0][0]
    )
    assert token.kind.numpy().ravel().tolist() == [MOVE, LINE, CUBIC, LINE, STOP]
    assert token.smooth.numpy().ravel().tolist() == [0, 0, 1, 0, 0]


def test_waypoint_tokens_are_sketch_rnn_tuples():
    sketch = Sketch([np.array([[127.5, 127.5], [130.5, 123.5]]), np.array([[140.5, 123.5]])])
    tuples = tokenize_sketches("waypoint", [sketch])[0].numpy()[0][:, [3, 4, 1, 2, 0]]
    assert tuples.tolist() == [[0, 0, 1, 0, 0], [3, -4, 0, 1, 0], [10, 0, 0, 1, 0], [0, 0, 0, 0, 1]]
