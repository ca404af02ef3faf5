import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import ops

from tfbezier.geometry.splatting import splat_samples

coordinates = st.floats(-3, 8, width=32)


@pytest.mark.parametrize("xp", [np, ops])
@given(coordinates, coordinates)
def test_sample_is_divided_bilinearly_and_cropped(xp, x, y):
    raster = np.zeros(25)
    for pixels, values in splat_samples(xp, np.float32([x]), np.float32([y]), np.float32([3]), 5):
        np.add.at(raster, np.asarray(pixels, int), values)
    rows, columns = (np.interp(np.arange(5), [v - 1, v, v + 1], [0, 1, 0]) for v in (y, x))
    np.testing.assert_allclose(raster.reshape(5, 5), 3 * np.outer(rows, columns), atol=1e-5)
