"""Path data, as Bézier curves."""

import cmath
import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from svgelements import SVGLexicalParser

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.sketch import Array

_BARE_POINT = re.compile(r"\.(?<=\d\.)(?!\d)")  # "5." is a number, which svgelements rejects.
_MAX_ARC_ANGLE = math.pi / 4 * 1.001  # Keeps a cubic within 1/10,000 of the radius.


class Path(NamedTuple):
    """Parsed path data.

    Attributes:
        points: The control points [n, 2] of each curve in turn, so that each join occurs twice.
        subpaths: For each subpath, the number of control points of each of its curves.
        closed_subpaths: The indices of the subpaths that end with `Z`.
        point_count: The control points, with each join once and each arc as one cubic.
        error_excerpt: The text around the first syntax error, at which parsing stopped.
    """

    points: Array
    subpaths: list[list[int]]
    closed_subpaths: set[int]
    point_count: int
    error_excerpt: str | None

    def split_subpaths(self, points: Array) -> list[list[Array]]:
        """Return the curves of each subpath, as views of `points` or of a transformed copy."""
        curves = iter(limits.split_by_lengths(points, list(chain.from_iterable(self.subpaths))))
        return [list(islice(curves, len(sizes))) for sizes in self.subpaths]


class _PathBuilder:
    """Receives the commands of svgelements' parser, which dictates the public names."""

    def __init__(self) -> None:
        self.points: list[complex] = []
        self.subpaths: list[list[int]] = []
        self.closed_subpaths: set[int] = set()
        self.point_count = 0
        self.current_point: Any = None
        self._position = self._subpath_start = 0j
        self._is_in_subpath, self._handle_count = False, 0

    def start(self) -> None:
        """Called before the first command."""

    def move(self, point: Any, relative: bool = False) -> None:
        self._set_position(complex(*point))
        self._subpath_start, self._is_in_subpath, self._handle_count = self._position, False, 0

    def line(self, *points: Any, relative: bool = False) -> None:
        self._add_curve(*[complex(*point) for point in points])

    quad = cubic = line

    def horizontal(self, x: float, relative: bool = False) -> None:
        self._add_curve(self._position + x if relative else complex(x, self._position.imag))

    def vertical(self, y: float, relative: bool = False) -> None:
        self._add_curve(self._position + y * 1j if relative else complex(self._position.real, y))

    def smooth_cubic(self, *points: Any, relative: bool = False) -> None:
        is_reflected = self._handle_count == len(points)
        handle = 2 * self._position - self.points[-2] if is_reflected else self._position
        self._add_curve(handle, *[complex(*point) for point in points])

    smooth_quad = smooth_cubic

    def arc(self, rx: float, ry: float, *rest: Any, relative: bool = False) -> None:
        start, end = self._position, complex(*rest[3])
        if end != start and rx and ry:
            cubics = list(_approximate_arc(end - start, abs(rx), abs(ry), *rest[:3]))
            self.point_count -= 3 * (len(cubics) - 1)
            for cubic in cubics:
                stop = end if cubic is cubics[-1] else start + cubic[2]
                self._add_curve(start + cubic[0], start + cubic[1], stop)
        elif end != start:
            self._add_curve(end)
        self._handle_count = 0

    def closed(self, relative: bool = False) -> None:
        start = self._subpath_start
        # Relative commands return to their start with rounding error, which is not a segment.
        if self._is_in_subpath and abs(self._position - start) <= 1e-12 * (1 + abs(start)):
            self.points[-1] = start
        else:
            self._add_curve(start)
        self.closed_subpaths.add(len(self.subpaths) - 1)
        self.move((start.real, start.imag))

    def _add_curve(self, *points: complex) -> None:
        if self.current_point is None:
            raise ValueError
        if not self._is_in_subpath:
            self.subpaths.append([])
            self.point_count += 1
        self.point_count += len(points)
        self.subpaths[-1].append(len(points) + 1)
        self.points += (self._position, *points)
        limits.check_total(len(self.points) // 2)
        self._is_in_subpath, self._handle_count = True, len(points) - 1
        self._set_position(points[-1])

    def _set_position(self, point: complex) -> None:
        self._position, self.x, self.y = point, point.real, point.imag
        self.current_point = self


def parse_path(data: str) -> Path:
    """Parse path data up to its first error, as the SVG specification requires."""
    builder, parser = _PathBuilder(), SVGLexicalParser()
    data = _BARE_POINT.sub(".0", data)
    try:
        parser.parse(builder, data)
        has_error = parser.pos < len(data)
    except Error:
        raise
    except ValueError, TypeError, ArithmeticError:
        has_error = True
    points = np.array(builder.points, complex).view(np.float64).reshape(-1, 2)
    excerpt = data[max(parser.pos - 15, 0) : parser.pos + 15] if has_error else None
    return Path(points, builder.subpaths, builder.closed_subpaths, builder.point_count, excerpt)


def _approximate_arc(
    chord: complex, rx: float, ry: float, rotation: float, is_large: bool, is_positive: bool
) -> Iterator[list[complex]]:
    """Yield the last three control points of each cubic of an elliptical arc that starts at 0."""
    # The arc is constructed on the unit circle. Radii that are too small grow to span the chord.
    axis = cmath.rect(1, math.radians(rotation))
    sine, direction = cmath.polar(complex((chord / axis).real / rx, (chord / axis).imag / ry) / 2)
    angle = 2 * math.asin(min(sine, 1))
    angle = (math.tau - angle if is_large else angle) * (1 if is_positive else -1)
    start = cmath.rect(max(sine, 1), direction - math.copysign(math.pi, angle) / 2 - angle / 2)
    cubic_count = math.ceil(abs(angle) / _MAX_ARC_ANGLE) or 1
    step, handle = cmath.rect(1, angle / cubic_count), 4j / 3 * math.tan(angle / cubic_count / 4)
    for index in range(cubic_count):
        offsets = (start * (step**index * p - 1) for p in (1 + handle, step - step * handle, step))
        yield [axis * complex(offset.real * rx, offset.imag * ry) for offset in offsets]
