import numpy as np
import pytest

from tfbezier import Error
from tfbezier.texture import finish, save_image
from tfbezier.texture.images import compute_luminance

LINE = np.full((90, 120), 255, np.uint8)
LINE[58:62, 10:110] = 0


def test_pencil_has_dark_grainy_strokes_on_light_paper():
    result = compute_luminance(finish(LINE))
    stroke, background = result[LINE == 0], result[:30]
    assert stroke.mean() < 130 and background.mean() > 210
    assert stroke.std() > 1 and background.std() > 1
    np.testing.assert_array_equal(finish(LINE), finish(LINE, "Pencil"))


@pytest.mark.parametrize(("low", "high"), [(10, 70), (60, 180), (200, 250)])
def test_texture_is_visible_in_the_strokes_and_the_background(tmp_path, low, high):
    stripes = np.tile(np.repeat([low, high], 8), (96, 6))
    save_image(stripes, tmp_path / "stripes.png")
    result = finish(LINE, tmp_path / "stripes.png")[..., 0].astype(float)
    stroke, background = result[57:63, 16:96], result[:30, 16:96]
    assert 35 < stroke.mean() < 110 and background.mean() > 225
    assert np.ptp(stroke) > 20 and np.ptp(background) > 5
    for region in (stroke, background):
        # A shift by half a period swaps dark and light stripes.
        np.testing.assert_allclose(region[:, 8:] + region[:, :-8], 2 * region.mean(), atol=1)


def test_strokes_have_the_color_of_the_texture_and_thin_ones_remain(tmp_path):
    save_image(np.full((9, 9, 3), (20, 110, 30)), tmp_path / "green.png")
    raster = LINE.copy()
    raster[45:75], raster[10] = 0, 0
    result = finish(raster, tmp_path / "green.png")
    assert (result[raster == 0] == (20, 110, 30)).all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 50)])
def test_blank_input_gives_a_light_background(tmp_path, shape):
    save_image(np.zeros((9, 9)), tmp_path / "black.png")
    for name in ("pencil", tmp_path / "black.png"):
        assert finish(np.ones(shape), name).min() > 210


def test_unknown_finish_is_refused():
    with pytest.raises(Error, match="neither pencil nor an image"):
        finish(np.ones((9, 9)), "crayon")
