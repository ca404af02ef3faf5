"""Rendering a rasterized sketch in pencil on paper, or in a texture."""

import numpy as np
from PIL import Image, ImageFilter

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.images import round_to_uint8
from tfbezier.sketch import Array
from tfbezier.texture.images import compute_luminance, convert_to_rgb, load_image
from tfbezier.texture.quilting import quilt

_PAPER_COLOR = np.array([247, 243, 233], np.float32)
_GRAPHITE_COLOR = np.array([44, 44, 52], np.float32)
_MAX_STROKE_LUMINANCE, _MIN_BACKGROUND_LUMINANCE = 105, 228


def finish(ink: Array, finish: PathLike = "pencil") -> Array:
    """Render a line drawing in pencil, or with strokes made of a texture.

    Args:
        ink: An image of black strokes on white.
        finish: "pencil", or the path of a texture image.

    Returns:
        uint8 [H, W, 3], of the size of `ink`.
    """
    raster = compute_luminance(convert_to_rgb(ink))
    if str(finish).lower() == "pencil":
        return _render_pencil(raster)
    try:
        return _render_texture(raster, load_image(finish))
    except FileNotFoundError as error:
        raise Error(f"{finish}: the finish is neither pencil nor an image file") from error


def _render_texture(raster: Array, texture: Array) -> Array:
    """Composite a dark and a light copy of one quilt, with the widened strokes as the mask.

    Texture transfer is unsuitable here: patches small enough to follow a line are too small to
    preserve the texture's structure, and most textures have no white to match the background.
    """
    quilted = quilt(texture, (raster.shape[1], raster.shape[0]))
    luminance = float(np.clip(compute_luminance(quilted).mean(), 1, 254))
    strokes = quilted * np.float32(min(1, _MAX_STROKE_LUMINANCE / luminance))
    opacity = np.float32(min(1, (255 - _MIN_BACKGROUND_LUMINANCE) / (255 - luminance)))
    # A texture is not visible in a thin line. Thresholding a blur widens it by up to 12 px.
    coverage = _compute_coverage(raster, min(0.6 * _estimate_line_width(raster), 5))
    mask = np.maximum((coverage - 0.07) / 0.1, _compute_coverage(raster, 0)).clip(0, 1)[..., None]
    return round_to_uint8(mask * strokes + (1 - mask) * (255 - opacity * (255 - quilted)))


def _render_pencil(raster: Array) -> Array:
    """Simulate graphite, whose density depends on the paper's grain and on the pen pressure."""
    rng, shape = np.random.default_rng(0), raster.shape
    width = _estimate_line_width(raster)
    grain = 0.75 * _sample_noise(rng, shape, 1.3, 1.8) + 0.5 * _sample_noise(rng, shape, 2.5, 3.5)
    pressure = _compute_coverage(raster, 0.15 * width)
    pressure *= 0.8 + 0.13 * _sample_noise(rng, shape, 12 * width)
    # A lighter, randomly displaced copy of each stroke simulates a second pass of the pencil.
    ys, xs = (
        np.rint(grid + 0.6 * width * _sample_noise(rng, shape, 25 * width)).clip(0, length - 1)
        for grid, length in zip(np.ogrid[: shape[0], : shape[1]], shape)
    )
    displaced = _compute_coverage(raster, 0.12 * width)[ys.astype(np.intp), xs.astype(np.intp)]
    pressure = np.maximum(pressure, 0.38 * displaced) + 0.08 * displaced
    graphite = (pressure * (1 + 0.2 * grain) + 0.16 * grain * np.sqrt(pressure)).clip(0, 0.95)
    smudge = 0.14 * _compute_coverage(raster, 1.8 * width)
    opacity = (graphite + smudge * (1 - graphite))[..., None]
    shading = (1 + 0.011 * grain + 0.004 * _sample_noise(rng, shape, 40))[..., None]
    return round_to_uint8(_PAPER_COLOR * shading * (1 - opacity) + _GRAPHITE_COLOR * opacity)


def _compute_coverage(raster: Array, sigma: float) -> Array:
    """Return each pixel's stroke coverage, from 0 to 1, after a Gaussian blur of `sigma` px."""
    blurred = Image.fromarray(raster).filter(ImageFilter.GaussianBlur(sigma))
    return 1 - np.asarray(blurred, np.float32) / 255


def _estimate_line_width(raster: Array) -> float:
    """Return twice the strokes' area divided by their perimeter, in px."""
    levels = raster.astype(np.int16)
    perimeter = sum(np.abs(np.diff(levels, axis=axis)).sum() for axis in (0, 1)) * np.pi / 4
    return float(np.clip(2 * (255 - levels).sum() / max(perimeter, 1), 1, 64))


def _sample_noise(rng: np.random.Generator, shape: tuple[int, ...], *cell_size: float) -> Array:
    """Interpolate normal noise [H, W] from cells of `cell_size` px (a side, or two sides)."""
    cell_counts = np.ceil(np.divide(shape, cell_size)).astype(int) + 1
    coarse = Image.fromarray(rng.standard_normal(cell_counts, np.float32))
    return np.asarray(coarse.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))
