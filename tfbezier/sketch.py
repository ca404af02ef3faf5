"""The two sketch types, and the padded arrays that TensorFlow graphs take and return."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, islice, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tfbezier.errors import Error

Array = NDArray[Any]

CANVAS = 255.0
"""Side of the square that models sample in, as in simplified Quick, Draw! data. y points down."""

HANDWRITING = "handwriting"
"""The label of handwritten lines and words."""

STROKE_WIDTHS = "stroke_widths"
"""The field that holds one width for each stroke, in the sketch's units."""

MORPH_FRAME = "morph_frame"
"""The field that holds a sketch's index in a morph. Animations play such sketches as frames."""

PADDING, START, HANDLE, END = range(4)
"""The role of a packed point: none, first of a stroke, inner control point, end of a curve."""


@dataclass(eq=False, repr=False)
class _BaseSketch[Stroke: Array | list[Array]]:
    strokes: list[Stroke]
    fields: dict[str, Any] = field(default_factory=dict)

    def transform(self, matrix: ArrayLike) -> Self:
        """Apply an affine transform, which is exact for Bézier curves.

        Args:
            matrix: `[[a, b, tx], [c, d, ty]]` maps (x, y) to (a x + b y + tx, c x + d y + ty).
                A third row `[0, 0, 1]` may be added, or the third column omitted.

        Returns:
            A new sketch of the same type. Its "stroke_widths", if any, are multiplied by the
            square root of the absolute determinant. The "page" of its source file is dropped.
        """
        (a, b, tx), (c, d, ty) = _parse_affine_matrix(matrix)
        is_curves = isinstance(self, CurveSketch)
        arrays: list[Any] = list(chain.from_iterable(self.strokes) if is_curves else self.strokes)
        points = np.concatenate([np.empty((0, 2)), *arrays])
        # Elementwise, because a matrix product may round a join differently in its two curves.
        points = points[:, :1] * (a, c) + points[:, 1:] * (b, d) + (tx, ty)
        ranges = pairwise(accumulate(map(len, arrays), initial=0))
        parts = (points[start:stop] for start, stop in ranges)
        strokes: list[Any] = [
            list(islice(parts, len(stroke))) if is_curves else next(parts)
            for stroke in self.strokes
        ]
        fields = {key: value for key, value in self.fields.items() if key != "page"}
        if (widths := get_stroke_widths(self)) is not None:
            fields[STROKE_WIDTHS] = (widths * abs(a * d - b * c) ** 0.5).tolist()
        return replace(self, strokes=strokes, fields=fields)

    def to_svg(self, **options: Any) -> str:
        """Render the sketch as SVG.

        Args:
            **options: The picture options of `tfbezier.write`, such as `size` and `color`.

        Returns:
            The text that `tfbezier.write` would put in an `.svg` file.
        """
        from tfbezier.rendering.svg import render_svg

        return render_svg([self], **options)

    def _repr_svg_(self) -> str:
        return self.to_svg(size=256)

    def __repr__(self) -> str:
        label = f" {str(self.fields['word'])[:40]!r}" if self.fields.get("word") else ""
        unit = "curves" if isinstance(self, CurveSketch) else "points"
        counts = f"strokes={len(self.strokes)} {unit}={sum(map(len, self.strokes))}"
        return f"<{type(self).__name__}{label} {counts}>"


class Sketch(_BaseSketch[Array]):
    """A drawing as points.

    Attributes:
        strokes: One float64 array [n >= 1, 2] of x and y for each pen-down to pen-up.
        fields: The record's other JSON values. "word" is the label, "split" ("train", "valid" or
            "test") the part of a data set, and "stroke_widths" one width for each stroke.
    """


class CurveSketch(_BaseSketch[list[Array]]):
    """A drawing as Bézier curves.

    Attributes:
        strokes: For each stroke its curves, each starting where the previous one ends. A curve is
            a float64 array [degree + 1, 2] of control points; a dot is a curve of one point.
        fields: As in `Sketch`.
    """


AnySketch = Sketch | CurveSketch


def _parse_affine_matrix(matrix: ArrayLike) -> list[list[float]]:
    try:
        array = np.asarray(matrix, np.float64)
    except TypeError, ValueError:
        raise Error("matrix must be a 2x2, 2x3 or 3x3 array of numbers") from None
    if array.shape not in ((2, 2), (2, 3), (3, 3)):
        raise Error(f"matrix must have shape (2, 2), (2, 3) or (3, 3), not {array.shape}")
    if not np.isfinite(array).all():
        raise Error("matrix contains NaN or infinity")
    if len(array) == 3 and not np.allclose(array[2], (0, 0, 1), rtol=0, atol=1e-12):
        raise Error(f"matrix must be affine, with last row [0, 0, 1], not {array[2].tolist()}")
    return [[*row, 0.0][:3] for row in array[:2].tolist()]


def get_stroke_widths(sketch: _BaseSketch[Any]) -> Array | None:
    """Return the "stroke_widths" field as [stroke_count], or None unless it is positive numbers.

    Strokes that were appended since the widths were measured get the median width. If strokes
    were removed, the correspondence is lost and all get the median.
    """
    values = sketch.fields.get(STROKE_WIDTHS)
    if values is None:
        return None
    try:
        widths = np.asarray(values, np.float64)
    except TypeError, ValueError, OverflowError:
        return None
    if widths.ndim != 1 or not len(widths) or not ((widths > 0) & (widths < 1e15)).all():
        return None
    result = np.full(len(sketch.strokes), np.median(widths))
    if len(widths) <= len(result):
        result[: len(widths)] = widths
    return result


def get_control_points(sketch: AnySketch) -> tuple[Array, Array]:
    """Return all points of a sketch [n, 2], each join once, and their roles [n].

    The points of a `Sketch` count as the ends of straight lines.
    """
    parts: list[Array] = [np.empty((0, 2))]
    roles: list[int] = []
    for stroke in sketch.strokes:
        roles.append(START)
        if isinstance(stroke, np.ndarray):
            parts.append(stroke)
            roles += [END] * (len(stroke) - 1)
            continue
        parts.append(stroke[0][:1])
        for curve in stroke:
            if len(curve) > 1:
                parts.append(curve[1:])
                roles += [HANDLE] * (len(curve) - 2) + [END]
    return np.concatenate(parts), np.array(roles, np.int32)


def pad_rows(rows: Sequence[tuple[Array, Array]]) -> dict[str, Array]:
    """Stack (points, roles) rows as `points` [B, N, 2], `roles` [B, N] and `lengths` [B]."""
    lengths = np.array([len(roles) for _, roles in rows], np.int32)
    width = int(lengths.max(initial=1))
    points, roles = np.zeros((len(rows), width, 2)), np.zeros((len(rows), width), np.int32)
    for i, row in enumerate(rows):
        points[i, : lengths[i]], roles[i, : lengths[i]] = row
    return {"points": points, "roles": roles, "lengths": lengths}


def pack_sketches(sketches: Sequence[AnySketch]) -> dict[str, Array]:
    """Pack sketches as `points` float64 [B, N, 2], and int32 `roles` [B, N], `lengths` [B]."""
    return pad_rows([get_control_points(sketch) for sketch in sketches])


def unpack_sketches(points: Array, roles: Array, lengths: Array) -> list[CurveSketch]:
    """Invert `pack_sketches`. The sketches have no fields."""
    sketches = []
    for row, row_roles, length in zip(points, roles, lengths):
        row = row[:length].astype(np.float64)
        strokes: list[list[Array]] = []
        curve_start = stroke_start = 0
        for i, role in enumerate(row_roles[:length].tolist()):
            if role == START:
                strokes.append([row[i : i + 1]])
                curve_start = stroke_start = i
            elif role == END:
                if curve_start == stroke_start:
                    strokes[-1].clear()
                strokes[-1].append(row[curve_start : i + 1])
                curve_start = i
        sketches.append(CurveSketch(strokes))
    return sketches


def iterate_batches[SomeSketch: AnySketch](
    sketches: Iterable[SomeSketch], max_row_count: int = 512, max_point_count: int = 150_000
) -> Iterator[list[SomeSketch]]:
    """Group consecutive sketches of points into lists of at most `max_point_count` padded points.

    The default packs to 3 MB, which is under gRPC's message limit. A larger sketch gets its
    own batch.
    """
    batch: list[SomeSketch] = []
    width = 1
    for sketch in sketches:
        point_count = sum(map(len, sketch.strokes))
        exceeds_limit = (len(batch) + 1) * max(width, point_count) > max_point_count
        if batch and (exceeds_limit or len(batch) == max_row_count):
            yield batch
            batch, width = [], 1
        batch.append(sketch)
        width = max(width, point_count)
    if batch:
        yield batch
