"""A laid-out picture: the input of every picture writer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tfbezier.rendering.outline import Outline, build_dots
from tfbezier.rendering.style import Color
from tfbezier.sketch import Array

CONTROL_POINT_COLOR = Color((0xE4, 0x57, 0x2E))

type Arrangement = Literal["sheet", "scene", "morph"]


class StyledOutline(NamedTuple):
    """An outline, its color, and its width in px: one number, or an array with one a stroke."""

    outline: Outline
    width: float | Array
    color: Color


@dataclass(slots=True)
class PageItem:
    """One sketch. Its outlines are in its own units; `points * scale + offset` are px.

    Attributes:
        polyline: The flattened outline, in a stroke-by-stroke animation.
        control_polygons: Set if the picture shows control points.
        layer_name: Set in a scene.
        frame_index: Set for a frame of a morph.
        box: The bounding box [2, 2], which includes `sketch_width`.
        sketch_width: The stroke width or widths in the sketch's units, if any.
        width: As in `StyledOutline`. Before layout it is 0, unless an option sets it.
    """

    outline: Outline
    polyline: Outline | None
    control_polygons: Outline | None
    label: str
    layer_name: str
    frame_index: int | None
    color: Color
    box: Array
    sketch_width: float | Array | None
    width: float | Array
    scale: float = 1.0
    offset: Array | float = 0.0

    def map_to_page(self, outline: Outline) -> Outline:
        """Convert one of the item's outlines to px."""
        return Outline(outline.points * self.scale + self.offset, outline.codes)

    def list_outlines(self) -> list[StyledOutline]:
        """Return what to render, from bottom to top, in the item's own units."""
        strokes = StyledOutline(self.outline, self.width, self.color)
        if self.control_polygons is None or not len(self.outline.points):
            return [strokes]
        width, dots = float(np.median(self.width)), build_dots(self.control_polygons.points)
        polygons = StyledOutline(self.control_polygons, width / 4, CONTROL_POINT_COLOR)
        return [polygons, strokes, StyledOutline(dots, width * 1.5, CONTROL_POINT_COLOR)]


@dataclass
class Page:
    """A picture, in px.

    Attributes:
        items: The cells of a sheet, the layers of a scene, or the frames of a morph.
        background: None is white that is not part of the artwork: vector formats add no shape.
        dpi: px to the inch, if the page has a physical size.
        clip_box: `(x, y, width, height)` outside which nothing is rendered.
    """

    width: float
    height: float
    arrangement: Arrangement
    items: list[PageItem]
    background: Color | None
    dpi: float | None
    clip_box: tuple[float, ...] | None = None

    @property
    def pixel_size(self) -> tuple[int, int]:
        """The width and height of a raster image of the page."""
        return max(round(self.width), 1), max(round(self.height), 1)

    def iterate_outlines(self) -> Iterator[StyledOutline]:
        """Yield all non-empty outlines in px, each with a single width, from bottom to top."""
        for item in self.items:
            for outline, width, color in item.list_outlines():
                if isinstance(width, np.ndarray):
                    for stroke, stroke_width in zip(outline.split_strokes(), width.tolist()):
                        yield StyledOutline(item.map_to_page(stroke), stroke_width, color)
                elif len(outline.points):
                    yield StyledOutline(item.map_to_page(outline), width, color)
