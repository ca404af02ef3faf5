"""Streaming the records of a JSON array, or of concatenated multi-line values."""

import re
import sys
from collections.abc import Iterator
from typing import Any, TextIO

import ijson

from tfbezier import limits
from tfbezier.errors import Error

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_START_ARRAY, _END_ARRAY, _END_MAP = ("start_array", None), ("end_array", None), ("end_map", None)


class _RecordReader:
    """A UTF-8 view of a text file, which limits the bytes that one record can take."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._trailing_digits = b""
        self.record_bytes = 0

    def read(self, size: int) -> bytes:
        if self.record_bytes > limits.MAX_RECORD_BYTES + size:
            raise Error(f"the record is over the limit of {limits.MAX_RECORD_BYTES >> 20} MiB")
        # The parser rescans an unfinished token for each block, so a long record gets long blocks.
        block = self._text.read(size and max(size, self.record_bytes // 16)).encode()
        self.record_bytes += len(block)
        # ijson's C backend crashes the process on an integer that is too long for `int`.
        digits = self._trailing_digits + block.translate(_DIGITS_TO_ZERO)
        if b"0" * (sys.get_int_max_str_digits() or 4300) in digits:
            raise Error("a number has too many digits")
        self._trailing_digits = digits[len(digits.rstrip(b"0")) :]
        return block


def parse_values(text: TextIO) -> Iterator[tuple[str, Any]]:
    """Yield the location and value of each top-level value; of each item, if that is an array."""
    number = 1
    try:
        for value in _build_values(_RecordReader(text)):
            yield f"record {number}", value
            number += 1
    except Error as error:
        raise Error(f"record {number}: {error}") from None
    except ijson.JSONError as error:
        raise Error(f"record {number}: {_describe_error(str(error))}") from None
    except ArithmeticError:
        raise Error(f"record {number}: a number has too many digits") from None


def _build_values(reader: _RecordReader) -> Iterator[Any]:
    # `ijson.items` takes memory quadratic in the nesting depth, and has no limit for it. Its
    # `use_float` rejects integers over 64 bits.
    events = ijson.basic_parse(reader, multiple_values=True, buf_size=1 << 13)

    def build_value(depth: int, event: str, value: Any) -> Any:
        if event == "number":
            return value if type(value) is int else float(value)
        if depth > limits.MAX_NESTING:
            raise Error(f"is nested past the limit of {limits.MAX_NESTING}")
        if event == "start_array":
            items = iter(events.__next__, _END_ARRAY)
            return [build_value(depth + 1, event, item) for event, item in items]
        if event == "start_map":
            keys = iter(events.__next__, _END_MAP)
            return {key: build_value(depth + 1, *next(events)) for _, key in keys}
        return value

    for first in events:
        # The items of an outer array are the records.
        for start in iter(events.__next__, _END_ARRAY) if first == _START_ARRAY else [first]:
            yield build_value(1, *start)
            reader.record_bytes = 0


def _describe_error(message: str) -> str:
    if "premature EOF" in message:
        return "the JSON is truncated"
    if re.search(r"[\[,:]\s*-?(NaN|Infinity)", message):
        return "a number is NaN or infinite"
    cause, _, excerpt = message.partition("\n")
    excerpt = " ".join(excerpt.partition("(right here)")[0].split())
    return f"is not valid JSON near {excerpt!r} ({cause.rstrip('.')})"
