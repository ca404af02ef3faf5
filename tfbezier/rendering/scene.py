"""Several sketches in one coordinate system, each with its own style."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.geometry.bezier import compute_bounds
from tfbezier.rendering.style import Style, parse_style
from tfbezier.sketch import AnySketch, Array, get_control_points
from tfbezier.validation import validate_sketch


class Layer(NamedTuple):
    """A sketch in scene coordinates, its style, and the name of its Inkscape layer."""

    sketch: AnySketch
    style: Style = Style(None, None)
    name: str = ""


class Scene:
    """A picture composed of sketches, which `tfbezier.write` accepts in place of a list.

    Iterating over a scene yields its transformed sketches, from bottom to top.

    Args:
        view_box: `(x, y, width, height)`, the region that the picture shows, with y down. By
            default the picture is fitted to the sketches.

    Example:
        >>> scene = tfbezier.Scene(view_box=(0, 0, 297, 210))
        >>> scene.add(cat, position=(100, 150), size=80, rotation=10, color="crimson")
        >>> tfbezier.write(scene, "scene.svg", page_size="a4-landscape")
    """

    def __init__(self, view_box: Sequence[float] | None = None) -> None:
        self.view_box = None if view_box is None else _parse_numbers(view_box, "view_box", (4,))
        if self.view_box is not None and self.view_box[2:].min() < 1e-9:
            raise Error(f"view_box must have a positive width and height, not {view_box!r}")
        self.layers: list[Layer] = []

    def add(
        self,
        sketch: AnySketch,
        *,
        position: Sequence[float] | None = None,
        size: float | None = None,
        scale: float | Sequence[float] = 1.0,
        rotation: float = 0.0,
        color: str | None = None,
        stroke_width: float | str | None = None,
        name: str | None = None,
    ) -> None:
        """Add a sketch as the top layer, scaled and rotated about the center of its bounding box.

        Args:
            sketch: It is not modified. With the default arguments it keeps its coordinates.
            position: The `(x, y)` that the center moves to.
            size: The longer side of the bounding box, before `scale` and `rotation`.
            scale: A factor, or one for x and one for y. A negative factor mirrors.
            rotation: Degrees clockwise.
            color: A CSS color. Default: the picture's.
            stroke_width: A number in scene units, or a length on the page such as "0.3mm".
                Default: the picture's.
            name: The name of the Inkscape layer. Default: its number from 1, and the label.
        """
        sketch = validate_sketch(sketch, check_limits=False)
        limits.check_coordinates(get_control_points(sketch)[0])
        low, high = compute_bounds(sketch)
        center = (low + high) / 2
        factors = _parse_numbers(scale, "scale", (1, 2))
        if size is not None:
            (side,) = _parse_numbers(size, "size", (1,))
            if side <= 0:
                raise Error(f"size must be greater than 0, not {size!r}")
            factors = factors * side / ((high - low).max() or side)
        angle = math.radians(_parse_numbers(rotation, "rotation", (1,))[0])
        cosine, sine = math.cos(angle), math.sin(angle)
        linear = np.array([[cosine, -sine], [sine, cosine]]) * factors
        target = center if position is None else _parse_numbers(position, "position", (2,))
        transformed = sketch.transform(np.column_stack([linear, target - linear @ center]))
        if name is None:
            name = f"{len(self.layers) + 1} {sketch.fields.get('word') or 'sketch'}"
        self.layers.append(Layer(transformed, parse_style(color, stroke_width), str(name)))

    def to_svg(self, **options: Any) -> str:
        """Return the scene as SVG text. `options` are the picture options of `tfbezier.write`."""
        from tfbezier.rendering.svg import render_svg

        return render_svg(self, **options)

    def _repr_svg_(self) -> str | None:
        return self.to_svg(size=512) if self.layers or self.view_box is not None else None

    def __iter__(self) -> Iterator[AnySketch]:
        return (layer.sketch for layer in self.layers)

    def __repr__(self) -> str:
        return f"<Scene layers={len(self.layers)}>"


def _parse_numbers(value: Any, name: str, counts: Iterable[int]) -> Array:
    try:
        numbers = np.asarray(value, np.float64).ravel()
    except TypeError, ValueError, OverflowError:
        numbers = np.empty(0)
    if len(numbers) not in counts or not (abs(numbers) <= limits.MAX_COORDINATE).all():
        expected = " or ".join(map(str, counts))
        raise Error(f"{name} must be {expected} finite number(s), not {value!r}")
    return numbers
