"""Writing a page as a GIF that draws it stroke by stroke, or that plays a morph."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any, BinaryIO

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

from tfbezier.rendering import animation
from tfbezier.rendering.backend import MIN_RASTER_WIDTH, render_outlines
from tfbezier.rendering.page import Page, StyledOutline
from tfbezier.rendering.style import BLACK, WHITE
from tfbezier.sketch import Array

_FRAMES_PER_SECOND = 20
_COVERAGE_LEVELS = 15  # Of antialiasing, besides 0.
_MAX_COLORS = 255  # Pillow needs one more palette index for unchanged pixels.
_CLEAR_FRAME = 2  # The GIF disposal method that restores the background.


class _Canvas:
    """An indexed-color image that is updated only at the pixels which new strokes cover.

    Attributes:
        palette: uint8 [n, 3]. Index 0 is the background.
        indices: uint8 [H, W], the current image.
    """

    def __init__(self, page: Page) -> None:
        self._page = page
        self._background = page.background or WHITE
        self.palette = self._build_palette()
        self._palette_image = Image.new("P", (1, 1))
        # A transparent index 0 must not be matched by strokes of the same color.
        self._first_opaque_index = int(not self._background.alpha)
        self._palette_image.putpalette(self.palette[self._first_opaque_index :].tobytes())
        self._renderer = RendererAgg(*page.pixel_size, 72)
        self._rgba = np.asarray(self._renderer.buffer_rgba()).view("<u4").ravel()
        self._rgba.fill(0)
        self.clear()

    def clear(self) -> None:
        """Reset the image to the background."""
        self.indices = np.zeros(self._page.pixel_size[::-1], np.uint8)
        self._layer_index = -1

    def add_outlines(self, layer_index: int, outlines: list[StyledOutline]) -> None:
        """Add outlines of one color. Within a layer, overlapping coverage does not accumulate."""
        if layer_index != self._layer_index:
            self._layer_index, self._lower_layers = layer_index, self.indices.flatten()
            self._coverage = np.zeros(self.indices.size, np.uint8)
        masks = (outline._replace(color=BLACK) for outline in outlines)
        render_outlines(self._renderer, masks, self._page, len(self.indices), MIN_RASTER_WIDTH)
        covered = np.flatnonzero(self._rgba != 0)
        levels = (self._rgba[covered] >> 24) * (_COVERAGE_LEVELS + 1) >> 8
        self._rgba[covered] = 0
        # GIF transparency has one bit, so without a background an edge pixel is all or nothing.
        if not self._background.alpha:
            levels = np.where(levels > _COVERAGE_LEVELS // 3, _COVERAGE_LEVELS, 0)
        is_increased = levels > self._coverage[covered]
        covered, levels = covered[is_increased], levels[is_increased]
        self._coverage[covered] = levels

        color = outlines[0].color
        alphas = np.linspace(0, color.alpha, _COVERAGE_LEVELS + 1)[:, None]
        blends = self.palette[:, None] * (1 - alphas) + np.array(color.rgb) * alphas
        image = Image.fromarray(blends.round().astype(np.uint8))
        lookup = np.asarray(image.quantize(palette=self._palette_image, dither=Image.Dither.NONE))
        lookup = lookup + self._first_opaque_index
        self.indices.ravel()[covered] = lookup[self._lower_layers[covered], levels]

    def to_image(self, seconds: float) -> Image.Image:
        """Return a copy of the current image, as a frame that lasts `seconds`."""
        image = Image.fromarray(self.indices.copy())
        image.putpalette(self.palette.tobytes())
        image.info["duration"] = round(1000 * seconds)
        return image

    def _build_palette(self) -> Array:
        """Return the background, then a gradient from it to each stroke color."""
        colors = list(dict.fromkeys(item.color for item in self._page.items)) or [BLACK]
        level_count = max(min(_COVERAGE_LEVELS, (_MAX_COLORS - 1) // len(colors)), 1)
        background = np.array([self._background.rgb])
        alphas = np.outer([c.alpha for c in colors], np.arange(1, level_count + 1) / level_count)
        differences = np.array([color.rgb for color in colors]) - background
        gradients = background + alphas[..., None] * differences[:, None]
        entries = gradients.reshape(1, -1, 3).round().astype(np.uint8)
        if entries.shape[1] >= _MAX_COLORS:
            reduced = Image.fromarray(entries).quantize(_MAX_COLORS - 1).convert("RGB")
            entries = np.unique(np.asarray(reduced), axis=1)
        return np.concatenate([background, entries[0]]).astype(np.uint8)


def write_gif(page: Page, file: BinaryIO) -> None:
    """Write an endless loop. Pillow consumes the frames one at a time."""
    canvas = _Canvas(page)
    frames = (canvas.to_image(seconds) for seconds in _render_frames(page, canvas))
    options: dict[str, Any] = {}
    if not (page.background or WHITE).alpha:
        # An optimized palette makes Pillow compare colors, and white equals the transparent color.
        options = {"transparency": 0, "disposal": _CLEAR_FRAME, "optimize": False}
    next(frames).save(file, "gif", save_all=True, append_images=frames, loop=0, **options)


def _render_frames(page: Page, canvas: _Canvas) -> Iterator[float]:
    """Render each frame on `canvas`, and yield its duration in seconds."""
    if page.arrangement == "morph":
        for item, seconds in zip(page.items, animation.compute_frame_durations(len(page.items))):
            canvas.clear()
            _add_layers(canvas, ((0, o) for o in replace(page, items=[item]).iterate_outlines()))
            yield seconds
        return
    frame_count = round(animation.DRAWING_SECONDS * _FRAMES_PER_SECOND)
    durations = [1 / _FRAMES_PER_SECOND] * (frame_count - 1) + [animation.PAUSE_SECONDS]
    for increments, seconds in zip(animation.iterate_increments(page, frame_count), durations):
        _add_layers(canvas, increments)
        yield seconds


def _add_layers(canvas: _Canvas, outlines: Iterable[tuple[int, StyledOutline]]) -> None:
    for layer_index, group in groupby(outlines, itemgetter(0)):
        canvas.add_outlines(layer_index, [outline for _, outline in group])
