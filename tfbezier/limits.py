"""The limits on input, and the validation that every reader shares."""

from collections.abc import Sequence
from itertools import accumulate
from typing import BinaryIO

import numpy as np

from tfbezier.errors import Error
from tfbezier.sketch import Array

MAX_CURVE_POINTS = 100
MAX_STROKE_POINTS = 1_000_000
MAX_SKETCH_POINTS = 2_000_000
MAX_STROKES = 100_000
MAX_COORDINATE = 1e15
MAX_NESTING = 200
MAX_ELEMENTS = 500_000
MAX_RECORD_BYTES = 64 << 20
"""The size of one JSON record, CSV row or XML file, after decompression."""
MAX_ARCHIVE_BYTES = 1 << 30
"""The size of the arrays in one npz file, after decompression."""


def check_size(lengths: Sequence[int]) -> None:
    """Raise if a sketch's strokes, of `lengths` points, are too many or too long."""
    if lengths and max(lengths) > MAX_STROKE_POINTS:
        raise Error(f"a stroke is over the limit of {MAX_STROKE_POINTS:,} points")
    check_total(sum(lengths), len(lengths))


def check_total(point_count: int, stroke_count: int = 0) -> None:
    """Raise if a sketch has too many points or strokes."""
    if stroke_count > MAX_STROKES:
        raise Error(f"the sketch is over the limit of {MAX_STROKES:,} strokes")
    if point_count > MAX_SKETCH_POINTS:
        raise Error(f"the sketch is over the limit of {MAX_SKETCH_POINTS:,} points")


def check_coordinates(points: Array) -> None:
    """Raise for NaN, infinity, and values so large that float64 sums lose integer precision."""
    # The sum of squares accepts nearly every sketch, in half the time of the exact test.
    if not np.vdot(points, points) <= MAX_COORDINATE**2 and not abs(points).max() <= MAX_COORDINATE:
        if not np.isfinite(points).all():
            raise Error("a coordinate is NaN or infinite")
        raise Error(f"a coordinate is over the limit of {MAX_COORDINATE:g}")


def validate_and_split_strokes(points: Array, lengths: Sequence[int]) -> list[Array]:
    """Check a sketch's `points` [n, 2] against the limits, and return its strokes of `lengths`."""
    check_size(lengths)
    check_coordinates(points)
    return split_by_lengths(points, lengths)


def split_by_lengths(points: Array, lengths: Sequence[int]) -> list[Array]:
    """Return consecutive views of `points`, one for each nonzero value of `lengths`."""
    return [points[stop - size : stop] for size, stop in zip(lengths, accumulate(lengths)) if size]


def read_limited(file: BinaryIO, max_bytes: int) -> bytes:
    """Return the rest of `file`, or raise if that is more than `max_bytes`."""
    blocks = []
    byte_count = 0
    while block := file.read(1 << 18):
        byte_count += len(block)
        if byte_count > max_bytes:
            raise Error(f"is over the limit of {max_bytes >> 20:,} MiB for its format")
        blocks.append(block)
    return b"".join(blocks)
