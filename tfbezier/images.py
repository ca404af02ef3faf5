"""Decode image files, Pillow images and arrays into uint8 pixels."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageCms, ImageOps

from tfbezier.errors import Error
from tfbezier.sketch import Array

# Pillow's other formats include EPS, which it reads by running the file in Ghostscript.
IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM")

MAX_PIXELS = 64_000_000
"""The largest image that is read or created."""

_TIFF_SUBFILE_TYPE_TAG = 254


def check_image_size(width: int, height: int, name: str = "the image") -> None:
    """Raise `Error` if an image of this size would be empty or over `MAX_PIXELS`."""
    if min(width, height) < 1:
        raise Error(f"{name} is {width}x{height} px, which is empty")
    if width * height > MAX_PIXELS:
        raise Error(f"{name} is {width}x{height} px; the limit is {MAX_PIXELS // 10**6} megapixels")


def decode_pages(file: BinaryIO) -> Iterator[Array]:
    """Yield each page of a TIFF file, or the first frame of any other, as `convert_to_pixels` does.

    Raises:
        Error: If `file` is not a valid image. The message does not name the file.
    """
    with _translate_decoding_errors():
        image = Image.open(file, formats=IMAGE_FORMATS)
    for index in count() if image.format == "TIFF" else [0]:
        with _translate_decoding_errors():
            try:
                image.seek(index)
            except EOFError:
                return
            # Bit 0 of the subfile type marks a thumbnail.
            if index and image.getexif().get(_TIFF_SUBFILE_TYPE_TAG, 0) & 1:
                continue
        yield convert_to_pixels(image)


def convert_to_pixels(image: Image.Image | ArrayLike) -> Array:
    """Convert an image to uint8 `[height, width, 1 to 4]`: gray, gray and alpha, RGB or RGBA.

    Args:
        image: A Pillow image, which is rotated by its EXIF orientation and converted to sRGB. Or
            an array `[height, width]` or `[height, width, 1 to 4]` of uint16, of other integers
            from 0 to 255, of floats from 0 to 1, or of booleans.
    """
    with _translate_decoding_errors():
        if isinstance(image, Image.Image):
            check_image_size(*image.size)
            image = _extract_pixels(ImageOps.exif_transpose(image))
        pixels = np.asarray(image)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or pixels.dtype.kind not in "buif":
        raise Error(
            "an image must be a numeric array [height, width] or [height, width, 1 to 4], "
            f"not {pixels.dtype} {list(pixels.shape)}"
        )
    check_image_size(pixels.shape[1], pixels.shape[0])
    if pixels.dtype == np.uint8:
        return pixels
    white = 1 if pixels.dtype.kind in "bf" else 65535 if pixels.dtype == np.uint16 else 255
    # Filters and resampling overshoot a little.
    if not -0.1 * white <= pixels.min() <= pixels.max() <= 1.1 * white:
        raise Error(f"an image of {pixels.dtype} must have values from 0 to {white}")
    return round_to_uint8(pixels * np.float32(255 / white))


def composite_on_white(pixels: Array) -> Array:
    """Remove the alpha channel, if any, of uint8 `[height, width, 1 to 4]` pixels."""
    if pixels.shape[2] in (1, 3):
        return pixels
    image = Image.fromarray(pixels)
    result = Image.new(image.mode.removesuffix("A"), image.size, "white")
    result.paste(image, mask=image)
    return np.atleast_3d(np.array(result))


def round_to_uint8(values: Array) -> Array:
    """Round and clip floats on a scale of 0 to 255."""
    return np.rint(values).clip(0, 255).astype(np.uint8)


@contextlib.contextmanager
def _translate_decoding_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Error:
        raise
    except Image.UnidentifiedImageError:
        raise Error(f"is not an image in any of {', '.join(IMAGE_FORMATS)}") from None
    except Image.DecompressionBombError:
        raise Error(f"is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # Each of Pillow's decoders raises its own types for corrupt data.
        raise Error(f"cannot be read as an image ({error})") from error


def _extract_pixels(image: Image.Image) -> Array:
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow's own conversion would clip 16-bit gray at 255.
        gray = np.asarray(image, np.float32)
        white = 65535 if image.mode != "F" or gray.max() > 255 else 255 if gray.max() > 1.1 else 1
        return np.where(gray == image.info.get("transparency"), 1, gray / white).clip(0, 1)
    converted = image.convert("RGBA" if image.has_transparency_data else "RGB")
    if profile := image.info.get("icc_profile"):
        # Viewers ignore a profile that is invalid or that does not match the image's mode.
        with contextlib.suppress(ImageCms.PyCMSError):
            source = image if image.mode in ("CMYK", "L") and converted.mode == "RGB" else converted
            srgb = ImageCms.createProfile("sRGB")
            return np.array(
                ImageCms.profileToProfile(
                    source, io.BytesIO(profile), srgb, outputMode=converted.mode
                )
            )
    return np.array(converted)
