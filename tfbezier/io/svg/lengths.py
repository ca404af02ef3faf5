"""CSS lengths, angles and positions. Invalid text raises `ValueError`."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import tinycss2

Size = tuple[float, float]

NUMBER_PATTERN = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_DIMENSION = re.compile(rf"({NUMBER_PATTERN})([a-z%]*)")
_VALUE = re.compile(
    rf"calc\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|{NUMBER_PATTERN}[a-z%]*|[a-z][a-z-]*|[^\s,]"
)
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96}
_PIXELS |= {"cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6}
_RADIANS = {"": math.pi / 180, "deg": math.pi / 180, "grad": math.pi / 200, "rad": 1}
_RADIANS |= {"turn": math.tau}
_POSITIONS = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


class Units(NamedTuple):
    """The sizes in px that relative units refer to."""

    font_size: float = 16.0
    root_font_size: float = 16.0
    window: Size = (1920.0, 1080.0)


_DEFAULT_UNITS = Units()


def split_values(text: str) -> list[str]:
    """Return the dimensions, keywords and `calc()` functions of a list, in lower case."""
    return _VALUE.findall(text.lower())


def parse_length(text: str, reference: float, units: Units = _DEFAULT_UNITS) -> float:
    """Return a length or a `calc()` in px, where 100% is `reference`."""
    text = text.strip().lower()
    if text.startswith("calc("):
        return _evaluate_sum(tinycss2.parse_component_value_list(text), reference, units)
    value, unit = _split_dimension(text)
    if unit in _PIXELS:
        return value * _PIXELS[unit]
    width, height = (side / 100 for side in units.window)
    sizes = {"%": reference / 100, "em": units.font_size, "rem": units.root_font_size}
    sizes |= {"ex": units.font_size / 2, "ch": units.font_size / 2}
    sizes |= {"vw": width, "vh": height, "vmin": min(width, height), "vmax": max(width, height)}
    if unit not in sizes:
        raise ValueError
    return value * sizes[unit]


def parse_angle(text: str) -> float:
    """Return an angle in radians. A number without a unit is in degrees."""
    value, unit = _split_dimension(text.strip().lower())
    if unit not in _RADIANS or math.isinf(value * _RADIANS[unit]):
        raise ValueError
    return value * _RADIANS[unit]


def parse_position(text: str, box: Size, units: Units) -> Size:
    """Return a position such as "right 20%", relative to the corner of a box of size `box`."""
    if len(words := split_values(text)) > 3:
        raise ValueError
    words = [*words, "center"][:2]
    if words[0] in ("top", "bottom") or words[-1] in ("left", "right"):
        words.reverse()
    x, y = (parse_length(_POSITIONS.get(w, w), side, units) for w, side in zip(words, box))
    return x, y


def _split_dimension(text: str) -> tuple[float, str]:
    if not (match := _DIMENSION.fullmatch(text)):
        raise ValueError
    return float(match[1]), match[2]


def _evaluate_sum(tokens: Sequence[Any], reference: float, units: Units) -> float:
    terms: list[float] = []
    operator = "+"
    for token in tokens:
        if token.type in ("whitespace", "comment"):
            continue
        if token.type == "literal":
            operator = token.value
            continue
        if token.type == "() block" or (token.type == "function" and token.name == "calc"):
            content = token.arguments if token.type == "function" else token.content
            value = _evaluate_sum(content, reference, units)
        else:
            value = parse_length(token.serialize(), reference, units)
        if operator in ("+", "-"):
            terms.append(value if operator == "+" else -value)
        elif terms and (operator == "*" or (operator == "/" and value)):
            terms[-1] *= value if operator == "*" else 1 / value
        else:
            raise ValueError
    return sum(terms)
