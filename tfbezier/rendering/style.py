"""The style and page options that all picture formats share."""

import re
from typing import NamedTuple

from tfbezier.errors import Error
from tfbezier.ranges import check_integer

MAX_SIZE = 32_768
CSS_DPI = 96.0
MM_PER_INCH = 25.4
MAX_PAGE_INCHES = 200  # The largest page of a PDF.

PAGE_SIZES = {
    "a0": "841x1189mm",
    "a1": "594x841mm",
    "a2": "420x594mm",
    "a3": "297x420mm",
    "a4": "210x297mm",
    "a5": "148x210mm",
    "a6": "105x148mm",
    "letter": "8.5x11in",
    "legal": "8.5x14in",
    "tabloid": "11x17in",
}
_UNITS_PER_INCH = {"mm": MM_PER_INCH, "cm": 2.54, "in": 1.0, "pt": 72.0, "px": CSS_DPI}
_LENGTH = r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?(mm|cm|in|pt|px|)"


class Color(NamedTuple):
    """An sRGB color: `rgb` from 0 to 255, and `alpha` from 0 (transparent) to 1."""

    rgb: tuple[int, ...]
    alpha: float = 1.0

    def to_hex(self) -> str:
        """Return `#rrggbb`, without alpha."""
        return f"#{bytes(self.rgb).hex()}"


BLACK, WHITE = Color((0, 0, 0)), Color((255, 255, 255))
TRANSPARENT = Color(WHITE.rgb, 0.0)


class Length(NamedTuple):
    """A number and its unit, which is "" where the context determines it."""

    value: float
    unit: str

    def to_pixels(self, dpi: float, is_physical: bool) -> float:
        """Convert to output pixels. A number without a unit is mm on a physical page, else px."""
        unit = self.unit or ("mm" if is_physical else "px")
        if unit == "px" and not is_physical:
            return self.value
        return self.value / _UNITS_PER_INCH[unit] * dpi


class Style(NamedTuple):
    """How the strokes of a sketch are rendered. None selects the default."""

    color: Color | None
    stroke_width: Length | None


class PictureOptions:
    """The parsed and validated picture options. `tfbezier.write` documents the arguments."""

    def __init__(
        self,
        *,
        size: int | None = None,
        columns: int | None = None,
        stroke_width: float | str | None = None,
        color: str | None = None,
        background: str | None = None,
        page_size: str | None = None,
        margin: float | str | None = None,
        animate: bool = False,
        control_points: bool = False,
    ) -> None:
        if size is not None:
            check_integer("size", size, 1, MAX_SIZE)
        if columns is not None:
            check_integer("columns", columns, 1)
        self.size, self.columns = size, columns
        self.animate, self.control_points = animate, control_points
        self.style = parse_style(color, stroke_width)
        self.background = None if background is None else _parse_background(background)
        self.page_size = None if page_size is None else _parse_page_size(page_size)
        self.margin = None if margin is None else _parse_length(margin, "margin")

    @property
    def is_physical(self) -> bool:
        """Whether the page size is in a physical unit, and not in px."""
        return self.page_size is not None and self.page_size[0].unit != "px"

    @property
    def has_style(self) -> bool:
        """Whether any of the style and page options is set."""
        return any((*self.style, self.background, self.page_size, self.margin))


def parse_style(color: str | None, stroke_width: float | str | None) -> Style:
    """Parse a CSS color and a positive length, either of which may be None."""
    width = None if stroke_width is None else _parse_length(stroke_width, "stroke width")
    if width is not None and width.value < 1e-15:
        raise Error(f"stroke width must be greater than 0, not {stroke_width!r}")
    return Style(None if color is None else parse_color(color), width)


def parse_color(text: str, name: str = "color") -> Color:
    """Parse a CSS color in sRGB. `name` identifies the option in the error message."""
    from tinycss2 import color4  # Default pictures do not pay for this import.

    color = color4.parse_color(text) if isinstance(text, str) else None
    if not isinstance(color, color4.Color) or color.space not in ("srgb", "hsl", "hwb"):
        raise Error(f"{name} must be a CSS name, #rrggbb, rgb(...) or hsl(...), not {text!r}")
    channels = color.to("srgb").coordinates
    return Color(tuple(round(min(max(c or 0, 0), 1) * 255) for c in channels), color.alpha)


def _parse_background(text: str) -> Color:
    color = TRANSPARENT if str(text).lower() == "none" else parse_color(text, "background")
    if 0 < color.alpha < 1:
        raise Error(f"background must be an opaque color or none, not {text!r}")
    return color if color.alpha else TRANSPARENT


def _parse_length(value: float | str, name: str) -> Length:
    match = re.fullmatch(_LENGTH, str(value).strip().lower())
    if not match or float(match[1]) > 1e15:
        raise Error(
            f"{name} must be a non-negative number, optionally with mm, cm, in, pt or px, "
            f"not {value!r}"
        )
    return Length(float(match[1]), match[2])


def _parse_page_size(text: str) -> tuple[Length, Length]:
    lowercase = str(text).strip().lower()
    name = lowercase.removesuffix("-landscape")
    match = re.fullmatch(f"{_LENGTH} ?[x×] ?{_LENGTH}", PAGE_SIZES.get(name, lowercase))
    if not match or not match[4] or match[2] not in ("", match[4]):
        raise Error(
            f"page size must be one of {', '.join(PAGE_SIZES)}, optionally with -landscape, "
            f"or WxH with one unit, such as 200x150mm, not {text!r}"
        )
    width, height = Length(float(match[1]), match[4]), Length(float(match[3]), match[4])
    max_pixels = MAX_SIZE if width.unit == "px" else MAX_PAGE_INCHES * CSS_DPI
    if not all(1 <= side.to_pixels(CSS_DPI, True) <= max_pixels for side in (width, height)):
        raise Error(
            f"page size must be from 1 px to {MAX_PAGE_INCHES} in or {MAX_SIZE:,} px a side, "
            f"not {text!r}"
        )
    return (width, height) if name == lowercase else (height, width)
