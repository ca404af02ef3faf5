"""The affine maps between a drawing's own units and a backend's input."""

from typing import NamedTuple, Self

import numpy as np

from tfbezier.geometry.bezier import compute_bounds
from tfbezier.sketch import CANVAS, AnySketch, Array

_MAX_UNMAPPED_COORDINATE = 4 * CANVAS


class CanvasMap(NamedTuple):
    """A point on the canvas, times `scale`, plus `origin`, is in the drawing's units."""

    origin: Array
    scale: float

    @classmethod
    def fill_square(cls, sketch: AnySketch, side: float = CANVAS) -> Self:
        """Return the map by which `sketch` fills the square from the origin to `side`."""
        low, high = compute_bounds(sketch)
        return cls(low, float((high - low).max()) / side or 1.0)

    @classmethod
    def for_unfinished(cls, sketch: AnySketch) -> Self:
        """Return the map for a drawing that is completed.

        The canvas is the largest square of the drawing's "page" around it. Without a page the model
        chooses, and only a drawing that float32 could not hold is moved, to the unit square.
        """
        low, high = compute_bounds(sketch)
        if (page := _get_page(sketch)) is not None:
            side = float(max(page[2:].min(), (high - low).max()))
            limits = np.sort([page[:2], page[:2] + page[2:] - side], axis=0)
            return cls(np.clip((low + high - side) / 2, *limits), side / CANVAS)
        if 1 <= np.abs([low, high]).max() <= _MAX_UNMAPPED_COORDINATE:
            return cls(np.zeros(2), 1.0)
        return cls.fill_square(sketch, 1.0)

    def to_canvas[SomeSketch: AnySketch](self, sketch: SomeSketch) -> SomeSketch:
        """Return `sketch` on the canvas."""
        matrix = np.column_stack([np.eye(2), -self.origin]) / self.scale
        return sketch.transform(matrix)  # type: ignore[return-value]

    def from_canvas[SomeSketch: AnySketch](self, sketch: SomeSketch) -> SomeSketch:
        """Invert `to_canvas`."""
        if self.scale == 1 and not self.origin.any():
            return sketch
        matrix = np.column_stack([self.scale * np.eye(2), self.origin])
        return sketch.transform(matrix)  # type: ignore[return-value]


def _get_page(sketch: AnySketch) -> Array | None:
    """Return the "page" field if it is a valid [x, y, width, height]."""
    match sketch.fields.get("page"):
        case [_, _, _, _] as page if all(
            isinstance(x, int | float) and abs(x) < 1e15 for x in page
        ):
            return np.array(page, np.float64) if min(page[2:]) > 1e-15 else None
    return None
