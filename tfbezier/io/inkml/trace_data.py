"""The text of an InkML trace: explicit, hexadecimal or difference-coded channel values."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.sketch import Array

# A sign or a prefix also ends the previous value: '23'43 and 3-5 are two values each.
_VALUE = re.compile(
    r"""(?:([!'"])\s*)?(-?#[0-9A-Fa-f]+|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[TF*?])|(\S)"""
)
_DIFFERENCE_ORDERS = {"!": 0, "'": 1, '"': 2}
_MAX_POINT_CHARACTERS = 2000


def parse_trace(text: str, columns: Sequence[int], channel_count: int) -> Array:
    """Return the values [n, len(columns)] of a trace whose format has `channel_count` channels.

    `columns` starts with the indices of x and y. Later channels may be boolean or intermittent,
    and are omitted from the result if no point has a value for them.
    """
    limits.check_size([text.count(",")])
    rows = list(filter(None, map(str.strip, text.split(","))))
    if not rows:
        return np.empty((0, len(columns)))
    if max(map(len, rows)) > _MAX_POINT_CHARACTERS:
        raise Error("a point has too many values; commas separate points")

    def check_value_count(count: int) -> None:
        # Files often have an undeclared time or pressure, but never many such channels.
        if not max(columns[:2]) < count <= channel_count + (3 if len(rows) > 1 else 1):
            raise Error(f"a point has {count} values, not {channel_count}; commas separate points")

    try:
        values = np.loadtxt(rows, comments=None, ndmin=2)
        check_value_count(values.shape[1])
        return values[:, [i for i in columns if i < values.shape[1]]]
    except ValueError:
        points = [_VALUE.findall(row) for row in rows]
    for row, tokens in zip(rows, points):
        if invalid := "".join(character for _, _, character in tokens):
            raise Error(f"has {invalid[:20]!r} where a number is expected")
        check_value_count(len(tokens))
        if {tokens[columns[0]][1], tokens[columns[1]][1]} & {"T", "F", "?"}:
            raise Error(f"has no number for x or y in the point {row[:40]!r}")
    channels = list(zip_longest(*points, fillvalue=("", "*", "")))
    return np.array([_decode_channel(channels[i]) for i in columns if i < len(channels)]).T


def _decode_channel(tokens: Iterable[Sequence[str]]) -> list[float]:
    """Decode matches of `_VALUE`. A prefix sets the difference order until the next prefix."""
    values = []
    order = 0
    state = [0.0, 0.0, 0.0]  # The last value, and its first and second differences.
    for prefix, text, _ in tokens:
        order = _DIFFERENCE_ORDERS.get(prefix, order)
        if text in "*?":
            number = state[order]
        elif text in "TF":
            number = float(text == "T")
        else:
            number = float.fromhex(text.replace("#", "")[:99]) if "#" in text else float(text)
        value = number + sum(state[:order])
        state = [value, value - state[0], value - state[0] - state[1]]
        values.append(value)
    return values
