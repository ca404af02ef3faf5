import numpy as np
import pytest

from tfbezier import Sketch
from tfbezier.rendering.bitmaps import render_bitmaps
from tfbezier.sketch import pack_sketches


def render_strokes(*sketches):
    packed = pack_sketches([Sketch(strokes) for strokes in sketches])
    return render_bitmaps(packed["points"], packed["roles"])[..., 0]


def test_a_bitmap_is_independent_of_position_scale_and_sampling_rate():
    ends = np.array([[0.0, 0], [3, 1]])
    coarse, fine, tiny = render_strokes([ends], [1e7 + 50 * np.linspace(*ends, 200)], [ends / 1e12])
    assert np.abs(coarse - fine).max() < 0.15
    np.testing.assert_allclose(tiny, coarse, atol=1e-4)
    assert coarse.sum() == pytest.approx(57 * np.hypot(1, 1 / 3), rel=0.03)


def test_a_dot_is_centered_and_a_blank_sketch_is_empty():
    dot, blank = render_strokes([np.array([[9.0, 9]])], [])
    assert (dot[31:33, 31:33] == 0.25).all()
    assert (dot.sum(), blank.sum()) == (1, 0)
