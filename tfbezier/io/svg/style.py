"""Computed styles: inheritance, `var()` and font sizes."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import tinycss2

from tfbezier.errors import Error
from tfbezier.io.svg.lengths import Units, parse_length

Properties = dict[str, str]

MARKER_PROPERTIES = ("marker-start", "marker-mid", "marker-end")
_INHERITED: Properties = {
    "fill": "black",
    "stroke": "none",
    "color": "black",
    "color-scheme": "normal",
    "fill-opacity": "1",
    "fill-rule": "nonzero",
    "clip-rule": "nonzero",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "stroke-linecap": "butt",
    "stroke-dasharray": "none",
    "visibility": "visible",
    "text-anchor": "start",
    **dict.fromkeys(("font-family", "font-weight", "font-style"), "normal"),
    **dict.fromkeys(MARKER_PROPERTIES, "none"),
}
ATTRIBUTES = {
    *_INHERITED,
    *("display", "opacity", "overflow", "clip-path", "mask", "mask-type", "filter", "font-size"),
    *("transform", "transform-origin", "vector-effect", "stop-color", "stop-opacity"),
    *("d", "x", "y", "width", "height", "cx", "cy", "r", "rx", "ry"),
} - {"color-scheme"}
"""The properties that an attribute of the same name also sets."""
CSS_PROPERTIES = ATTRIBUTES | {
    *("transform-box", "translate", "rotate", "scale", "font"),
    *("background", "color-scheme", "mix-blend-mode", "animation"),
}
_FONT_SIZES = {"xx-small": "9", "x-small": "10", "small": "13", "medium": "16", "large": "18"}
_FONT_SIZES |= {"x-large": "24", "xx-large": "32", "smaller": "83.33%", "larger": "120%"}
_FONT = re.compile(r"(?<![\d.])([\d.]++(?:[a-z]+|%))(?:\s*/\s*\S+)?(.*)")
_MAX_SUBSTITUTIONS = 100
_MAX_VARIABLE_CHARACTERS = 100_000


class Style(NamedTuple):
    """An element's computed style.

    Attributes:
        properties: Every inherited property, and the others that the element specifies.
        variables: The custom properties in scope.
        units: The sizes of relative units.
    """

    properties: Properties = _INHERITED
    variables: ChainMap[str, str] = ChainMap()
    units: Units = Units()

    def create_child(self, specified: Properties) -> Style:
        """Return the style of a child element that has the `specified` properties."""
        variables, units = self.variables, self.units
        if custom := {name: value for name, value in specified.items() if name[:2] == "--"}:
            variables = variables.new_child(custom)
        properties = {name: self.properties[name] for name in _INHERITED}
        for name, value in specified.items():
            if name in custom:
                continue
            if "var(" in value:
                # An undefined color may come from the page that embeds the file.
                default = "unresolved" if name in ("fill", "stroke", "color") else "unset"
                value = _substitute_variables(value, variables) or default
            keyword = value[:20].lower()
            if keyword == "initial":
                value = _INHERITED.get(name, "")
            elif keyword in ("unset", "revert") or (name, keyword) == ("color", "currentcolor"):
                continue
            elif keyword == "inherit":
                value = self.properties.get(name, "")
            if value:
                properties[name] = value
        if "font" in properties:
            longhands = _expand_font(properties["font"][:200].lower())
            properties |= {name: longhands[name] for name in longhands.keys() - specified.keys()}
        if size := properties.get("font-size"):
            with suppress(ValueError):
                font_size = parse_length(_FONT_SIZES.get(size, size), units.font_size, units)
                units = units._replace(font_size=font_size)
        return Style(properties, variables, units)

    def get_keyword(self, name: str, default: str = "") -> str:
        """Return the property `name` in lower case."""
        return self.properties.get(name, default).lower()

    def get_opacity(self, name: str) -> float:
        """Return the opacity property `name`, from 0 to 1; 1 if it is invalid."""
        with suppress(ValueError):
            if (text := self.properties.get(name, "1")) != "1":
                return min(max(parse_length(text, 1), 0), 1)
        return 1.0

    def get_reference(self, name: str) -> str | None:
        """Return the `#id` in the property `name`, if that has the form `url(#id)`."""
        match = re.match(r"""(?i)url\(\s*["']?(#[^"')]*[^"')\s])""", self.properties.get(name, ""))
        return match and match[1]

    def get_color_context(self) -> tuple[str, bool]:
        """Return the current color, and whether `color-scheme` excludes the light scheme."""
        scheme = self.get_keyword("color-scheme")
        return self.properties["color"], "dark" in scheme and "light" not in scheme


def _expand_font(font: str) -> Properties:
    if not (match := _FONT.search(font)):
        return {}
    slant = "italic" if re.search("italic|oblique", font) else "normal"
    weight = font[: match.start()]
    return {
        "font-size": match[1],
        "font-family": match[2],
        "font-style": slant,
        "font-weight": weight,
    }


def _substitute_variables(text: str, variables: Mapping[str, str]) -> str | None:
    """Return `text` with each `var()` replaced, or None if one is undefined or cyclic."""
    substitutions = count()

    def expand_tokens(tokens: Sequence[Any]) -> str:
        return "".join(map(expand_token, tokens))

    def expand_token(token: Any) -> str:
        if token.type != "function":
            return str(token.serialize())
        if token.lower_name != "var":
            return f"{token.name}({expand_tokens(token.arguments)})"
        if next(substitutions) > _MAX_SUBSTITUTIONS:
            raise LookupError
        name, has_fallback, fallback = tinycss2.serialize(token.arguments).partition(",")
        value = variables.get(name.strip(), fallback) if has_fallback else variables[name.strip()]
        if len(value) > _MAX_VARIABLE_CHARACTERS:
            raise Error(f"a CSS variable is over the limit of {_MAX_VARIABLE_CHARACTERS:,} bytes")
        return expand_tokens(tinycss2.parse_component_value_list(value))

    try:
        return expand_tokens(tinycss2.parse_component_value_list(text)).strip()
    except LookupError:
        return None
