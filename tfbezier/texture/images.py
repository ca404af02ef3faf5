"""Reading, converting, resizing and writing images."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tfbezier.errors import Error
from tfbezier.files import PathLike, write_atomically
from tfbezier.images import (
    IMAGE_FORMATS,
    check_image_size,
    composite_on_white,
    convert_to_pixels,
    decode_pages,
)
from tfbezier.ranges import check_integer
from tfbezier.sketch import Array
from tfbezier.texture import defaults

_MAX_SIDE = {"JPEG": 65_500, "GIF": 65_535, "WEBP": 16_383, "AVIF": 16_383}


def convert_to_rgb(image: Array) -> Array:
    """Convert an image to uint8 [H, W, 3], composited on white."""
    image = composite_on_white(convert_to_pixels(image))
    return image.repeat(3, 2) if image.shape[2] == 1 else image


def convert_to_rgb_list(images: Array | Sequence[Array], min_count: int = 1) -> list[Array]:
    """Convert one image, or a list or tuple of images, to a list of uint8 [H, W, 3]."""
    listed: Any = images if isinstance(images, list | tuple) else [images]
    if len(listed) < min_count:
        raise Error("the list of images is empty")
    return [convert_to_rgb(image) for image in listed]


def parse_pixel_pair(name: str, value: Any) -> list[int]:
    """Return the argument `name`, a size or an offset in px, as two integers."""
    if np.shape(value) != (2,) or np.asarray(value).dtype.kind not in "iu":
        raise Error(f"{name} must be two integers, such as (640, 480), not {value!r}")
    return list(map(int, value))


def compute_luminance(image: Array) -> Array:
    """Return the luminance, uint8 [H, W], of a uint8 RGB image."""
    return np.asarray(Image.fromarray(image).convert("L"))


def scale_image(image: Array, factor: float) -> Array:
    """Multiply the width and height of a uint8 image by `factor`."""
    return resize_image(image, [max(1, round(side * factor)) for side in image.shape[:2]])


def resize_image(image: Array, shape: Sequence[int]) -> Array:
    """Resample a uint8 image to the height and width `shape[:2]`."""
    check_image_size(shape[1], shape[0], "the output")
    return np.array(Image.fromarray(image).resize((shape[1], shape[0]), Image.Resampling.LANCZOS))


def load_image(path: PathLike) -> Array:
    """Read an image file, applying its EXIF orientation and color profile.

    Args:
        path: A PNG, JPEG, WebP, TIFF, BMP, GIF, AVIF or PPM file of up to 64 megapixels.

    Returns:
        sRGB uint8 [H, W, 3], composited on white.
    """
    with Path(path).open("rb") as file:
        try:
            return convert_to_rgb(next(decode_pages(file)))
        except Error as error:
            raise Error(f"{path}: {error}") from error


def load_target(path: PathLike, size: int | None = None, **read_options: bool) -> Array:
    """Read an image file, or render a sketch file.

    Args:
        path: An image file, or any file that `tfbezier.read` accepts.
        size: The longer side in px. By default an image keeps its size, and sketches get 512.
        **read_options: Passed to `tfbezier.read` for a sketch file.

    Returns:
        uint8 [H, W, 3].
    """
    from tfbezier.io import is_sketch_file, read
    from tfbezier.rendering.raster import rasterize_sketches

    if size is not None:
        check_integer("size", size, 1)
    if is_sketch_file(path):
        return convert_to_rgb(rasterize_sketches(read(path, **read_options), size or defaults.SIZE))
    image = load_image(path)
    return image if size is None else scale_image(image, size / max(image.shape[:2]))


def get_image_format(path: PathLike) -> str:
    """Return Pillow's name for the format of an output path, or raise `Error`."""
    image_format = Image.registered_extensions().get(Path(path).suffix.lower())
    if image_format is None or image_format not in IMAGE_FORMATS:
        raise Error(f"{path}: the output must be an image, such as .png, .jpg, .webp or .tif")
    return image_format


def save_image(image: Array, path: PathLike) -> None:
    """Write an image file atomically.

    Args:
        image: The image.
        path: The output path, whose extension selects the format.
    """
    image_format, image = get_image_format(path), convert_to_rgb(image)
    if (max_side := _MAX_SIDE.get(image_format)) and max(image.shape) > max_side:
        raise Error(f"{path}: {image_format} is limited to {max_side} px a side; use .png")
    options = {"PNG": {"compress_level": 3}, "TIFF": {}}.get(image_format, {"quality": 92})
    with write_atomically(path) as temporary_path:
        Image.fromarray(image).save(temporary_path, image_format, **options)
