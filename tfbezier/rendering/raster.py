"""Rasterizing a page with Matplotlib's Agg renderer, and writing PNG and JPEG."""

from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

from tfbezier.rendering.backend import MIN_RASTER_WIDTH, render_outlines
from tfbezier.rendering.layout import as_iterable, lay_out_page
from tfbezier.rendering.page import Page
from tfbezier.rendering.style import WHITE, PictureOptions
from tfbezier.sketch import AnySketch, Array

_MAX_BAND_PIXELS = 1 << 24


def rasterize_sketches(
    sketches: AnySketch | Iterable[AnySketch], size: int | None = None, **options: Any
) -> Array:
    """Render sketches or a `Scene` as the pixels of their PNG.

    Args:
        sketches: As in `tfbezier.write`.
        size: The longer side in px.
        **options: The other picture options of `tfbezier.write`.

    Returns:
        uint8 [H, W] if all colors are gray, [H, W, 4] without a background, otherwise [H, W, 3].
    """
    picture_options = PictureOptions(size=size, **options)
    return rasterize_page(lay_out_page(as_iterable(sketches), picture_options, "png"))


def write_image(
    page: Page, file: BinaryIO, file_format: str, effect: Callable[[Array], Array] | None = None
) -> None:
    """Write "png" or "jpeg", after applying `effect` to the pixels."""
    pixels = rasterize_page(page)
    metadata = {"dpi": (page.dpi, page.dpi)} if page.dpi else {}
    image = Image.fromarray(effect(pixels) if effect else pixels)
    image.save(file, file_format, compress_level=3, quality=92, **metadata)


def rasterize_page(page: Page) -> Array:
    """Return the pixels, as `rasterize_sketches` does. Bands limit the size of Agg's buffer."""
    width, height = page.pixel_size
    background = page.background or WHITE
    outlines = list(page.iterate_outlines())
    y_ranges = [(o.points[:, 1].min() - w, o.points[:, 1].max() + w) for o, w, _ in outlines]
    colors = {background, *(color for _, _, color in outlines)}
    is_gray = all(len(set(color.rgb)) == 1 for color in colors)
    channel_count = 4 if not background.alpha else 1 if is_gray else 3
    pixels = np.empty((height, width, channel_count), np.uint8)
    band_height = min(_MAX_BAND_PIXELS // width, height)
    renderer = RendererAgg(width, band_height, 72)
    rgba = np.asarray(renderer.buffer_rgba())
    background_pixel = np.array([*background.rgb, 255 * background.alpha], np.uint8)
    for top in range(0, height, band_height):
        bottom = top + band_height
        rgba.view(np.uint32)[:] = background_pixel.view(np.uint32)
        in_band = (o for o, y in zip(outlines, y_ranges) if y[0] < bottom + 1 and top - 1 < y[1])
        render_outlines(renderer, in_band, page, bottom, MIN_RASTER_WIDTH)
        pixels[top:bottom] = rgba[: height - top, :, :channel_count]
    return pixels[..., 0] if channel_count == 1 else pixels
