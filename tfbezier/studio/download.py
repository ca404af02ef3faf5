"""Writing the page's scene as a file."""

import tempfile
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tfbezier.errors import Error
from tfbezier.io.writing import SketchWriter
from tfbezier.rendering.scene import Scene
from tfbezier.rendering.style import PictureOptions, parse_color
from tfbezier.sketch import STROKE_WIDTHS, AnySketch, Array
from tfbezier.studio import messages
from tfbezier.studio.messages import Message, get_field

STROKE_COLORS, BACKGROUND = "stroke_colors", "background"
"""The fields that, with "page" and "stroke_widths", let an ndjson download restore the scene."""

MAX_SIZE = 8192
_FORMATS = ("svg", "png", "jpg", "pdf", "gif", "ndjson")


def create_download(request: Message) -> bytes:
    """Return the content of a file that shows "sketches" on "pageBox".

    Args:
        request: Also has "format", "background", and for a picture "size" and the optional
            "animate" and "pencil".
    """
    file_format = get_field(request, "format", str)
    if file_format not in _FORMATS:
        raise Error(f'"format" must be one of {", ".join(_FORMATS)}')
    page = messages.serialize_box(messages.parse_box(request.get("pageBox"), "pageBox"))
    background = get_field(request, "background", str)
    sketches = [_parse_styled_sketch(message) for message in get_field(request, "sketches", list)]
    with tempfile.TemporaryDirectory() as output_directory:
        path = Path(output_directory, f"scene.{file_format}")
        if file_format == "ndjson":
            for sketch in sketches:
                sketch.fields |= {"page": page, BACKGROUND: background}
            SketchWriter(path, PictureOptions()).write(sketches)
        else:
            _write_picture(sketches, page, background, request, path)
        return path.read_bytes()


def _parse_styled_sketch(message: Any) -> AnySketch:
    sketch, strokes = messages.parse_transformed_sketch(message), message["strokes"]
    sketch.fields[STROKE_WIDTHS] = [get_field(stroke, "width", float, int) for stroke in strokes]
    sketch.fields[STROKE_COLORS] = [parse_color(s.get("color")).to_hex() for s in strokes]
    return sketch


def _write_picture(
    sketches: list[AnySketch], page: list[float], background: str, request: Message, path: Path
) -> None:
    size, is_pencil = get_field(request, "size", int), request.get("pencil") is True
    if size > MAX_SIZE:
        raise Error(f"size must be at most {MAX_SIZE:,} px, not {size:,}")
    scene = Scene(view_box=page)
    for sketch in sketches:
        # A layer has one color, so each run of strokes of equal color is a layer.
        styled = zip(sketch.strokes, sketch.fields[STROKE_WIDTHS], sketch.fields[STROKE_COLORS])
        for color, run in groupby(styled, key=lambda stroke: stroke[2]):
            strokes, widths, _ = map(list, zip(*run))
            layer = replace(sketch, strokes=strokes, fields=sketch.fields | {STROKE_WIDTHS: widths})
            scene.add(layer, color=None if is_pencil else color)
    options = PictureOptions(
        size=size,
        background=None if is_pencil else background,
        animate=request.get("animate") is True,
    )
    SketchWriter(path, options, effect=_apply_pencil if is_pencil else None).write(scene)


def _apply_pencil(pixels: Array) -> Array:
    from tfbezier import texture

    return texture.finish(pixels, "pencil")
