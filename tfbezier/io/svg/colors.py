"""CSS colors, as sRGB and alpha from 0 to 1."""

import math
from contextlib import suppress
from functools import lru_cache
from typing import Any

import tinycss2
from tinycss2 import color4

Color = tuple[float, float, float, float]

WHITE: Color = (1.0, 1.0, 1.0, 1.0)
UNKNOWN: Color = (math.nan, math.nan, math.nan, 0.5)
"""A pattern, an image or an unresolved color. It differs from every color, and hides nothing."""
OPAQUE_UNKNOWN: Color = (math.nan, math.nan, math.nan, 1.0)
"""A gradient of opaque colors."""

_DARK_CANVAS: Color = (18 / 255, 18 / 255, 18 / 255, 1.0)
_MAX_CHARACTERS = 1000
_MIN_DIFFERENCE = 1.5 / 255


@lru_cache(maxsize=256)
def parse_color(text: str, current_color: str, is_dark: bool) -> Color:
    """Return the color `text`, or `UNKNOWN`. `is_dark` selects the half of `light-dark()`."""
    if text.lower() == "none":
        return 0, 0, 0, 0
    token = tinycss2.parse_one_component_value(text[:_MAX_CHARACTERS], skip_comments=True)
    if token.type == "function" and token.lower_name == "light-dark":
        halves = [item for item in token.arguments if item.type not in ("whitespace", "literal")]
        if len(halves) == 2:
            return parse_color(halves[is_dark].serialize(), current_color, is_dark)
    with suppress(ValueError, ArithmeticError):
        if (color := color4.parse_color(token)) == "currentcolor":
            return parse_color(current_color, "black", is_dark)
        if color is not None:
            red, green, blue = (min(max(value, 0), 1) for value in _convert_to_srgb(color, text))
            return red, green, blue, color.alpha
    return UNKNOWN


def compute_page_color(background: str, current_color: str, is_dark: bool) -> Color:
    """Return the opaque color of a page whose root element has the CSS `background`."""
    page_color = _DARK_CANVAS if is_dark else WHITE
    for token in tinycss2.parse_component_value_list(background[:_MAX_CHARACTERS]):
        color = parse_color(token.serialize(), current_color, is_dark)
        if color is not UNKNOWN or token.type in ("function", "url"):
            page_color = blend_colors(color, page_color)
    return page_color


def blend_colors(color: Color, backdrop: Color) -> Color:
    """Return `color` painted over the opaque `backdrop`."""
    if color[3] == 1:
        return color
    red, green, blue = (a * color[3] + b * (1 - color[3]) for a, b in zip(color[:3], backdrop))
    return red, green, blue, 1.0


def has_contrast(color: Any, backdrop: Any) -> Any:
    """Return whether `color` visibly changes `backdrop`, whose channels may be arrays."""
    red, green, blue = (abs(color[i] - backdrop[i]) * color[3] < _MIN_DIFFERENCE for i in range(3))
    return (red & green & blue) ^ True


def _convert_to_srgb(color: Any, text: str) -> Any:
    if color.space in ("srgb", "hsl", "hwb"):
        return color.to("srgb").coordinates
    # tinycss2 converts no other space, and this import takes longer than reading most files.
    import coloraide

    return coloraide.Color(text).convert("srgb").coords(nans=False)
