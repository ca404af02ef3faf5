"""Transform lists and the viewBox, as affine matrices. Invalid text raises `ValueError`."""

import math
import re

from fontTools.misc.transform import Identity, Transform

from tfbezier.io.svg.lengths import (
    NUMBER_PATTERN,
    Size,
    Units,
    parse_angle,
    parse_length,
    split_values,
)

_FUNCTION = re.compile(r"(\w+)\s*\(((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+)\)[\s,]*")
# The general form of each function of one argument. None stands for that argument.
_GENERAL_FORMS = {
    **dict.fromkeys(("translate", "translatex"), ("translate", None, "0")),
    **dict.fromkeys(("skew", "skewx"), ("skew", None, "0")),
    **dict.fromkeys(("rotate", "rotatez"), ("rotate", None, "0", "0")),
    **dict.fromkeys(("translatez", "scalez", "perspective"), ("scale", "1", "1")),
    "translatey": ("translate", "0", None),
    "skewy": ("skew", "0", None),
    "scale": ("scale", None, None),
    "scalex": ("scale", None, "1"),
    "scaley": ("scale", "1", None),
}


def parse_transform(text: str, box: Size, units: Units, function: str = "") -> Transform:
    """Parse a transform list in SVG's syntax or in CSS's, or the arguments of `function`."""
    matrix = Identity
    for words in _split_functions(f"{function}({text})" if function and text != "none" else text):
        if len(words) == 2 and words[0] in _GENERAL_FORMS:
            words = [word or words[1] for word in _GENERAL_FORMS[words[0]]]
        matrix = _apply_function(matrix, words, box, units)
    return matrix


def is_css_transform(text: str) -> bool:
    """Return whether CSS accepts the transform list; unlike the attribute, it requires units."""
    try:
        parse_transform(text, (1, 1), Units())
    except ValueError:
        return False
    for name, *arguments in _split_functions(text):
        if name.startswith(("translate", "skew", "rotate")) and name != "rotate3d":
            is_unitless = any(re.fullmatch(NUMBER_PATTERN, a) and float(a) for a in arguments)
            if is_unitless or (name == "rotate" and len(arguments) > 1):
                return False
    return True


def parse_view_box(text: str) -> list[float] | None:
    """Return a viewBox's x, y, width and height, or None if it has no area."""
    box = [parse_length(part, 0) for part in split_values(text)]
    if box and (len(box) != 4 or not all(map(math.isfinite, box))):
        raise ValueError
    return box if box and min(box[2:]) > 0 else None


def fit_view_box(box: list[float], size: Size, aspect_ratio: str) -> Transform:
    """Return the matrix that maps a viewBox to a viewport of `size` at the origin."""
    scales = [side / box_side for side, box_side in zip(size, box[2:])]
    if "none" not in aspect_ratio:
        scales = [(max if "slice" in aspect_ratio else min)(scales)] * 2
    offsets = []
    for i, axis in enumerate("xY"):
        alignment = (1 - (f"{axis}Min" in aspect_ratio) + (f"{axis}Max" in aspect_ratio)) / 2
        offsets.append((size[i] - box[2 + i] * scales[i]) * alignment - box[i] * scales[i])
    return Transform(scales[0], 0, 0, scales[1], *offsets)


def _split_functions(text: str) -> list[list[str]]:
    """Return the name and the arguments of each function."""
    text = text.strip().lower()
    functions = []
    position = 0
    while position < len(text) and text != "none":
        if not (match := _FUNCTION.match(text, position)):
            raise ValueError
        functions.append([match[1], *split_values(match[2])])
        position = match.end()
    return functions


def _apply_function(matrix: Transform, words: list[str], box: Size, units: Units) -> Transform:
    """Append one transform function to `matrix`. A 3D function is projected onto the page."""
    match words:
        case "matrix", *values if len(values) == 6:
            return matrix.transform(list(map(float, values)))
        case "matrix3d", *values if len(values) == 16:
            return matrix.transform([float(values[i]) for i in (0, 1, 4, 5, 12, 13)])
        case ("translate", x, y) | ("translate3d", x, y, _):
            return matrix.translate(parse_length(x, box[0], units), parse_length(y, box[1], units))
        case ("scale", x, y) | ("scale3d", x, y, _):
            return matrix.scale(parse_length(x, 1), parse_length(y, 1))
        case "skew", x, y:
            return matrix.skew(parse_angle(x), parse_angle(y))
        case "rotate", angle, x, y:
            dx, dy = parse_length(x, box[0], units), parse_length(y, box[1], units)
            return matrix.translate(dx, dy).rotate(parse_angle(angle)).translate(-dx, -dy)
        case "rotate3d", "0", "0", "1", angle:
            return matrix.rotate(parse_angle(angle))
        case "rotatex", angle:
            return matrix.scale(1, math.cos(parse_angle(angle)))
        case "rotatey", angle:
            return matrix.scale(math.cos(parse_angle(angle)), 1)
    raise ValueError
