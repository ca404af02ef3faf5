"""A painted SVG shape in page coordinates, and the clips that apply to it."""

from dataclasses import dataclass
from functools import cached_property
from xml.etree.ElementTree import Element

import numpy as np
from fontTools.misc.transform import Transform

from tfbezier import limits
from tfbezier.geometry.bezier import flatten_stroke
from tfbezier.io.svg.colors import Color
from tfbezier.io.svg.paths import Path
from tfbezier.io.svg.style import Style
from tfbezier.sketch import Array


@dataclass(eq=False)
class Shape:
    """One rendering of an element.

    Attributes:
        element: The element, which `use` can render many times.
        path: Its geometry in its own coordinates.
        matrix: The map from its coordinates to px on the page.
        style: Its computed style.
        fill: The color of its interior, if that is painted.
        stroke: The color of its outline, if that is painted.
        stroke_width: In px on the page.
        clips: The clip paths, masks and nested viewports that apply to it.
        is_evenodd: Whether its interior follows the even-odd rule, not the nonzero rule.
        is_clip_edge: Whether it is only the edge that a clip gives to another shape's fill.
    """

    element: Element
    path: Path
    matrix: Transform
    style: Style
    fill: Color | None
    stroke: Color | None = None
    stroke_width: float = 0.0
    clips: tuple[Clip, ...] = ()
    is_evenodd: bool = False
    is_clip_edge: bool = False

    @property
    def color(self) -> Color:
        """The color of its outline: that of the stroke, or else of the fill."""
        return self.stroke or self.fill or (0, 0, 0, 0)

    @cached_property
    def points(self) -> Array:
        """The control points [n, 2] of each curve in turn."""
        # A matrix product may round each row differently, which would open the joins of curves.
        x, y = self.path.points[:, :1], self.path.points[:, 1:]
        points = x * self.matrix[:2] + y * self.matrix[2:4] + self.matrix[4:]
        limits.check_coordinates(points)
        return points

    @cached_property
    def bounds(self) -> Array:
        """The minimum and maximum [2, 2] of the control points, widened by the stroke."""
        radius = self.stroke_width / 2
        return np.array([self.points.min(axis=0) - radius, self.points.max(axis=0) + radius])

    @cached_property
    def subpaths(self) -> list[list[Array]]:
        """The curves of each subpath."""
        return self.path.split_subpaths(self.points)

    def fills_box(self, box: Array, max_gap: float = 1e-9) -> bool:
        """Return whether the shape is an upright rectangle around `box` [2, 2].

        Rounded corners may leave the fraction `max_gap` of the rectangle empty.
        """
        low, high = self.bounds
        if len(self.path.subpaths) > 1 or (low > box[0]).any() or (high < box[1]).any():
            return False
        polygon = flatten_stroke(self.subpaths[0], (high - low).max() / 1000 or 1.0)
        x, y = (polygon - polygon[0]).T
        area = abs(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2
        return bool(abs(area / (np.ptp(x) * np.ptp(y)) - 1) <= max_gap)


@dataclass(eq=False)
class Clip:
    """A region that is visible where the luminance of `shapes`, painted on black, is not 0."""

    shapes: list[Shape]

    @cached_property
    def shape_bounds(self) -> Array:
        """The bounds [n, 2, 2] of each shape."""
        return np.array([shape.bounds for shape in self.shapes]).reshape(-1, 2, 2)

    def contains_box(self, box: Array) -> bool:
        """Return True if the region is one opaque rectangle around `box` [2, 2]."""
        match self.shapes:
            case [Shape(fill=(1, 1, 1, 1), stroke=None, clips=()) as shape]:
                return shape.fills_box(box)
        return False


def intersects_box(boxes: Array, box: Array) -> Array:
    """Return whether each of `boxes` [..., 2, 2] intersects `box` [2, 2]."""
    return ((boxes[..., 0, :] <= box[1]) & (box[0] <= boxes[..., 1, :])).all(axis=-1)
