"""Quick, Draw!'s binary format."""

import struct
import time
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.io.diagnostics import prefix_errors
from tfbezier.sketch import Sketch

_HEADER = struct.Struct("<Q2sbIH")


def read_sketches(file: BinaryIO) -> Iterator[Sketch]:
    """Yield the sketches of a binary file, with the fields that the ndjson has."""
    for number in count(1):
        if not (header := file.read(_HEADER.size)):
            return
        with prefix_errors(f"record {number}"):
            yield _read_record(_require_size(header, _HEADER.size), file)


def _read_record(header: bytes, file: BinaryIO) -> Sketch:
    key, country, recognized, seconds, stroke_count = _HEADER.unpack(header)
    if recognized not in (0, 1) or not any(header):
        raise Error("is corrupt, or is not in Quick, Draw!'s binary format")
    xs, ys, lengths = bytearray(), bytearray(), []
    for _ in range(stroke_count):
        length = int.from_bytes(_require_size(file.read(2), 2), "little")
        coordinates = _require_size(file.read(2 * length), 2 * length)
        xs += coordinates[:length]
        ys += coordinates[length:]
        lengths.append(length)
        limits.check_total(len(xs))
    points = np.frombuffer(xs + ys, np.uint8).reshape(2, -1).T.astype(np.float64, order="C")
    fields = {
        "countrycode": country.decode("latin1"),
        "timestamp": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seconds)),
        "recognized": bool(recognized),
        "key_id": str(key),
    }
    return Sketch(limits.validate_and_split_strokes(points, lengths), fields)


def _require_size(data: bytes, size: int) -> bytes:
    if len(data) < size:
        raise Error("is truncated; download or copy the file again")
    return data
