import numpy as np
import pytest
from PIL import Image, ImageCms

from tfbezier import Error
from tfbezier.texture import load_image, load_target, save_image
from tfbezier.texture.images import convert_to_rgb

GRAY = np.array([[0, 51, 102], [153, 204, 255]], np.uint8)
RGB = np.stack([GRAY] * 3, 2)
RGBA = np.dstack([0 * RGB, 255 - GRAY])
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize(
    ("name", "image", "options"),
    [
        ("gray.png", Image.fromarray(GRAY), {}),
        ("palette.gif", Image.fromarray(RGB).convert("P"), {}),
        ("ink.png", Image.fromarray(RGBA), {}),
        ("ink-with-profile.png", Image.fromarray(RGBA), {"icc_profile": SRGB}),
        ("broken-profile.png", Image.fromarray(RGB), {"icc_profile": b"junk"}),
        ("gray-ink.png", Image.fromarray(RGBA).convert("LA"), {}),
        ("palette-ink.png", Image.fromarray(RGBA).quantize(), {}),
        ("cmyk.tif", Image.fromarray(RGB).convert("CMYK"), {}),
        ("deep.png", Image.fromarray(GRAY * np.uint16(257)), {}),
        ("deep.pgm", Image.fromarray(GRAY * np.uint16(257)), {}),
        ("big-endian.tif", Image.fromarray((GRAY * np.uint16(257)).astype(">u2")), {}),
        ("float.tif", Image.fromarray(GRAY / np.float32(255)), {}),
    ],
)
def test_every_file_mode_decodes_to_the_same_pixels(tmp_path, name, image, options):
    image.save(tmp_path / name, **options)
    np.testing.assert_array_equal(load_image(tmp_path / name), RGB)


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GRAY)).save(tmp_path / "photo.JPG", exif=exif, quality=100)
    np.testing.assert_allclose(load_image(tmp_path / "photo.JPG"), 1.0 * RGB, atol=3)


@pytest.mark.parametrize("array", [GRAY, GRAY / 255, GRAY * np.uint16(257), RGBA, RGB.astype(int)])
def test_every_array_type_converts_to_the_same_pixels(array):
    np.testing.assert_array_equal(convert_to_rgb(array), RGB)


@pytest.mark.parametrize("array", [1.0 * GRAY, np.full((2, 2), np.nan), GRAY[0], GRAY[:0]])
def test_invalid_arrays_are_refused(array):
    with pytest.raises(Error, match="image"):
        convert_to_rgb(array)


@pytest.mark.parametrize("size", [0, -5, 1.5])
def test_an_invalid_target_size_is_refused(tmp_path, size):
    save_image(GRAY, tmp_path / "gray.png")
    with pytest.raises(Error, match="size must be an integer of 1 or more"):
        load_target(tmp_path / "gray.png", size)


@pytest.mark.parametrize("length", [0, 20, 500])
def test_truncated_file_error_names_the_path(tmp_path, create_noise, length):
    path = tmp_path / "short.png"
    save_image(create_noise(30, 30), path)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(Error, match="short.png"):
        load_image(path)


@pytest.mark.parametrize("suffix", ["png", "JPG", "webp", "tif", "bmp", "gif"])
def test_extension_selects_the_format(tmp_path, waves, suffix):
    save_image(waves, tmp_path / f"out.{suffix}")
    assert abs(load_image(tmp_path / f"out.{suffix}") - 1.0 * waves).mean() < 7


@pytest.mark.parametrize("name", ["out.svg", "out", "out.webp"])
def test_a_refused_output_leaves_no_file(tmp_path, name):
    with pytest.raises(Error, match="png"):
        save_image(np.ones((1, 20_000)), tmp_path / name)
    assert not list(tmp_path.iterdir())
