"""Writing a page as SVG: a group for each sketch, and a path for each stroke."""

import html
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tfbezier.rendering import animation
from tfbezier.rendering.layout import lay_out_page
from tfbezier.rendering.outline import CURVE3, CURVE4, LINE_TO, MOVE_TO, Outline
from tfbezier.rendering.page import Page, PageItem
from tfbezier.rendering.style import MM_PER_INCH, PictureOptions
from tfbezier.sketch import Array

_POINT = "%.12g %.12g"
_COMMANDS = {
    bytes([CURVE4] * 3): f"C{_POINT} {_POINT} {_POINT}",
    bytes([CURVE3] * 2): f"Q{_POINT} {_POINT}",
    bytes([LINE_TO]): f"L{_POINT}",
    bytes([MOVE_TO]): f"\nM{_POINT}",
}
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_INKSCAPE_NAMESPACE = "http://www.inkscape.org/namespaces/inkscape"
_LOOP_SECONDS = animation.DRAWING_SECONDS + animation.PAUSE_SECONDS


class _UserSpace(NamedTuple):
    """The coordinate system of the path data: `points * scale + offset` are px on the page."""

    scale: float
    offset: Array | float = 0.0
    is_item_space: bool = False

    def convert_box(self, x: float, y: float, width: float, height: float) -> list[str]:
        box = np.array([*np.subtract((x, y), self.offset), width, height]) / self.scale + 0.0
        return [f"{value:.9g}" for value in box]

    def format_rectangle(self, *box: float) -> str:
        return 'x="{}" y="{}" width="{}" height="{}"'.format(*self.convert_box(*box))


def render_svg(sketches: Iterable[Any], **options: Any) -> str:
    """Return sketches or a `Scene` as SVG text, with the picture options of `tfbezier.write`."""
    picture_options = PictureOptions(**options)
    page = lay_out_page(sketches, picture_options, "svg")
    return "".join(generate_svg(page, picture_options.animate))


def generate_svg(page: Page, animate: bool) -> Iterator[str]:
    """Yield the document in chunks. If `animate`, it draws its strokes or plays its frames."""
    space = _select_user_space(page)
    yield _format_header(page, space)
    clip = ""
    if page.clip_box:
        box = space.format_rectangle(*page.clip_box)
        # Pictures in one HTML page share their ids, so the id depends on the box.
        clip_id = f"view-box-{zlib.crc32(box.encode()):x}"
        clip = f' clip-path="url(#{clip_id})"'
        yield f'<defs><clipPath id="{clip_id}"><rect {box}/></clipPath></defs>\n'
    # Plotter software assigns a pen to each top-level group.
    has_single_layer = page.dpi is not None and page.arrangement != "scene"
    if has_single_layer:
        yield f"<g {_format_layer_attributes(1, '1 sketches')}>\n"
    is_morph = page.arrangement == "morph"
    timelines = animation.compute_timelines(page) if animate and not is_morph else None
    frame_tags = _format_frame_tags(len(page.items)) if is_morph else None
    for index, item in enumerate(page.items):
        group = _format_item(item, space, timelines[index] if timelines else None)
        if frame_tags:
            group = f"{frame_tags[index]}\n{group}</g>\n"
        elif page.arrangement == "scene":
            attributes = _format_layer_attributes(index + 1, item.layer_name)
            group = f"<g {attributes}{clip}>\n{group}</g>\n"
        yield group
    yield "</g>\n" * has_single_layer + "</svg>\n"


def format_path_data(outline: Outline, decimals: int) -> list[str]:
    """Return the `d` attribute of each stroke, with coordinates rounded to `decimals`."""
    template = outline.codes.tobytes()
    for codes, command in _COMMANDS.items():
        template = template.replace(codes, command.encode())
    numbers = (outline.points.round(decimals) + 0.0).ravel().tolist()  # Adding 0 turns -0 into 0.
    return (template.decode() % tuple(numbers)).split("\n")[1:]


def _select_user_space(page: Page) -> _UserSpace:
    """Select mm on a physical page, else the sketches' own units if they share them, else px."""
    if page.dpi:
        return _UserSpace(page.dpi / MM_PER_INCH)
    if len(page.items) == 1 or (page.items and page.arrangement == "scene"):
        item = page.items[0]
        # Viewers compute in float32.
        if np.abs(item.offset).max() < 1e5 and 1e-3 < item.scale < 1e3:
            return _UserSpace(item.scale, item.offset, is_item_space=True)
    return _UserSpace(1.0)


def _format_header(page: Page, space: _UserSpace) -> str:
    view_box = space.convert_box(0, 0, page.width, page.height)
    # The reader joins paths that continue each other, unless this attribute is present.
    attributes = ['xmlns="http://www.w3.org/2000/svg"', 'data-strokes="separate"']
    if page.dpi or page.arrangement == "scene":
        attributes.append(f'xmlns:inkscape="{_INKSCAPE_NAMESPACE}"')
    if page.dpi:
        attributes.append(f'width="{view_box[2]}mm" height="{view_box[3]}mm"')
    else:
        attributes.append(f'width="{page.width:g}" height="{page.height:g}"')
    attributes.append(f'viewBox="{" ".join(view_box)}"')
    children = []
    if page.background is None:
        attributes.append('style="background:#fff"')
    elif page.background.alpha:
        # The edges lie off the page, where plotter software crops them instead of plotting them.
        x = y = -0.005 * max(page.width, page.height)
        box = space.format_rectangle(x, y, page.width - 2 * x, page.height - 2 * y)
        # vpype takes a layer number from the id, and would otherwise merge this into layer 1.
        layer_count = len(page.items) if page.arrangement == "scene" else int(bool(page.dpi))
        rectangle = f'<rect {box} fill="{page.background.to_hex()}"/>'
        children.append(f'<g id="background{layer_count + 1}">{rectangle}</g>')
    attributes.append('fill="none" stroke-linecap="round" stroke-linejoin="round"')
    return "\n".join([f"<svg {' '.join(attributes)}>", *children, ""])


def _format_layer_attributes(number: int, name: str) -> str:
    return f'id="layer{number}" inkscape:groupmode="layer" inkscape:label="{_escape_text(name)}"'


def _format_item(item: PageItem, space: _UserSpace, timeline: tuple[Outline, Array] | None) -> str:
    lines = []
    # Rounding moves a point by at most 1/400 of the stroke width, and 1/20 of a px.
    width = item.width.min(initial=20) if isinstance(item.width, np.ndarray) else item.width
    decimals = math.ceil(-math.log10(min(max(width, 1e-6), 20) / space.scale / 200))
    for outline, widths, color in item.list_outlines():
        is_strokes = outline is item.outline
        if not space.is_item_space:
            outline = Outline(item.map_to_page(outline).points / space.scale, outline.codes)
        path_data = format_path_data(outline, decimals)
        paths = [f'<path d="{d}"' for d in (path_data if is_strokes else ["".join(path_data)])]
        style = f'stroke="{color.to_hex()}"' + f' opacity="{color.alpha:.3g}"' * (color.alpha < 1)
        if isinstance(widths, np.ndarray):
            paths = [f'{p} stroke-width="{w:.4g}"' for p, w in zip(paths, widths / space.scale)]
        else:
            style += f' stroke-width="{widths / space.scale:.4g}"'
        lines.append(f"<g {style}>")
        if is_strokes and item.label:
            lines.append(f"<title>{_escape_text(item.label)}</title>")
        if is_strokes and timeline:
            lines += map(str.__add__, paths, _format_stroke_animations(*timeline))
        else:
            lines += [f"{path}/>" for path in paths]
        lines.append("</g>\n")
    return "\n".join(lines)


def _format_stroke_animations(polyline: Outline, times: Array) -> list[str]:
    """Return the end of each `path` element. A viewer without animation shows whole strokes."""
    times = times * animation.DRAWING_SECONDS / _LOOP_SECONDS
    starts = np.flatnonzero(polyline.codes == MOVE_TO)
    loop = f'dur="{_LOOP_SECONDS}s" repeatCount="indefinite"'
    return [
        ' pathLength="1">'
        f'<animate attributeName="visibility" values="hidden;visible" keyTimes="0;{start:.4f}" '
        f'calcMode="discrete" {loop}/>'
        f'<animate attributeName="stroke-dasharray" values="0 2;0 2;1 2;1 0" '
        f'keyTimes="0;{start:.4f};{end:.4f};1" {loop}/></path>'
        for start, end in zip(times[starts], times[np.roll(starts, -1) - 1])
    ]


def _format_frame_tags(frame_count: int) -> list[str]:
    """Return the start of each frame's group. A viewer without animation shows the first."""
    times = np.cumsum([0, *animation.compute_frame_durations(frame_count)])
    return [
        f'<g display="{"none" if start else "inline"}"><animate attributeName="display" '
        f'values="none;inline;none" keyTimes="0;{start:.5f};{end:.5f}" calcMode="discrete" '
        f'dur="{times[-1]:.2f}s" repeatCount="indefinite"/>'
        for start, end in zip(times[:-1] / times[-1], times[1:] / times[-1])
    ]


def _escape_text(text: str) -> str:
    return html.escape(_INVALID_XML_CHARACTERS.sub(" ", text))
