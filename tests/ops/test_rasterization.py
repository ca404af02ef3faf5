import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfbezier.ops.rasterization import RASTER_SIZE, extract_raster_features, rasterize_tokens
from tfbezier.tokenizers.curve import CUBIC, LINE, MOVE, STOP

CELL = 255 / 13
points = st.tuples(*[st.floats(0, 255)] * 2).map(np.array)


def rasterize_line(kind, begin, end):
    midpoint = (begin + end) / 2
    token = np.float32([[0, kind, 0, 1, 1, *begin, *midpoint, *midpoint, *end, *begin]])
    return rasterize_tokens(tf.constant(token)).numpy().reshape(14, 14)


@given(points, points, st.sampled_from([LINE, CUBIC]))
def test_raster_has_the_length_and_centroid_of_the_line(begin, end, kind):
    raster = rasterize_line(kind, begin, end)
    assert raster.sum() == pytest.approx(np.hypot(*(end - begin)) / CELL + 0.4, abs=1e-3)
    centroid = [raster.sum(axis) @ np.arange(14) / raster.sum() for axis in (0, 1)]
    np.testing.assert_allclose(centroid, (begin + end) / 2 / CELL, atol=1e-3)


@pytest.mark.parametrize("kind", [MOVE, STOP])
def test_moves_and_stops_add_nothing(kind):
    assert not rasterize_line(kind, np.array([10, 20]), np.array([200, 90])).any()


def test_crop_is_centered_on_the_pen_and_zero_past_the_edge():
    raster = np.random.default_rng(0).random((14, 14), np.float32)
    features = extract_raster_features(
        raster.reshape(1, -1), np.float32([[CELL, 6 * CELL]])
    ).numpy()
    crop = features[0, RASTER_SIZE:].reshape(5, 5)
    np.testing.assert_allclose(crop[:, 1:], 2 * np.tanh(raster[4:9, :4]), atol=1e-5)
    np.testing.assert_allclose(crop[:, 0], 0, atol=1e-5)
