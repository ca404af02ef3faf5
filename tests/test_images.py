"""Decoding image files and arrays."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tfbezier import Error, images


@pytest.mark.parametrize("image_format", images.IMAGE_FORMATS)
def test_a_corrupt_file_gives_pixels_or_an_error(image_format):
    Image.radial_gradient("L").resize((8, 8)).save(file := BytesIO(), image_format)
    content, error_count = file.getvalue(), 0
    for index in range(0, len(content), 5):
        try:
            (pixels,) = images.decode_pages(BytesIO(content[:index] + b"\0" + content[index + 1 :]))
        except Error:
            error_count += 1
        else:
            assert pixels.ndim == 3
    assert error_count


@pytest.mark.parametrize("channel_count", [1, 3])
def test_compositing_is_exact_for_every_value_and_alpha(channel_count):
    value, alpha = np.indices((256, 256, 1))[:2]
    pixels = np.dstack([value] * channel_count + [alpha]).astype(np.uint8)
    expected = np.rint(255 - (255 - value) * alpha / 255).repeat(channel_count, axis=2)
    assert np.array_equal(images.composite_on_white(pixels), expected)


def test_a_ragged_array_is_refused():
    with pytest.raises(Error, match="cannot be read as an image"):
        images.convert_to_pixels([[1, 2], [3]])
