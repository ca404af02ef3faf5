"""Reading a drawing file or a scanned image that the user opens."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

from tfbezier.errors import Error
from tfbezier.inference.canvas import CanvasMap
from tfbezier.inference.pipeline import SketchPipeline
from tfbezier.io import stream
from tfbezier.io.sources import get_format
from tfbezier.rendering.style import parse_color
from tfbezier.sketch import AnySketch, CurveSketch, Sketch
from tfbezier.studio import messages
from tfbezier.studio.download import BACKGROUND, STROKE_COLORS
from tfbezier.studio.messages import Message

MAX_SKETCH_COUNT = 12
"""The number of sketches that are read from the start of a data set."""
MAX_CURVE_COUNT = 50_000
MAX_POINT_COUNT = 200_000

_UNSAFE_CHARACTERS = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.*$')
_MAX_NAME_LENGTH = 60


def read_upload(pipeline: SketchPipeline, file: IO[bytes], name: str) -> Message:
    """Read a file in any input format.

    Args:
        pipeline: Fits the drawings of points.
        file: The content.
        name: The file's name, which determines its format and the default label.

    Returns:
        `{"sketches"}`, each scaled to the canvas. An ndjson download of the studio keeps its
        coordinates and colors, and also gives "page".
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        path = Path(directory, _UNSAFE_CHARACTERS.sub("_", name[-_MAX_NAME_LENGTH:]))
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            sketches = _read_sketches(stream(path))
        except Error as error:
            raise Error(str(error).replace(f"{directory}{os.sep}", "")) from None
    fitted = [_fit_sketch(pipeline, sketch, get_format(path) == "image") for sketch in sketches]
    if all(map(_has_scene_fields, sketches)):
        return _serialize_scene(fitted)
    on_canvas = [CanvasMap.fill_square(sketch).to_canvas(sketch) for sketch in fitted]
    return {"sketches": [messages.serialize_sketch(sketch) for sketch in on_canvas]}


def _read_sketches(reader: Iterator[AnySketch]) -> list[AnySketch]:
    """Return a whole scene, or the first sketches of another file."""
    nonblank = (sketch for sketch in reader if sketch.strokes)
    first = next(nonblank, None)
    if first is None:
        raise Error("the file has no strokes")
    sketches: list[AnySketch] = []
    counts = {CurveSketch: 0, Sketch: 0}
    max_count = None if _has_scene_fields(first) else MAX_SKETCH_COUNT
    for sketch in islice(chain([first], nonblank), max_count):
        counts[type(sketch)] += sum(map(len, sketch.strokes))
        if counts[CurveSketch] > MAX_CURVE_COUNT or counts[Sketch] > MAX_POINT_COUNT:
            if sketches and max_count:
                break
            limit = f"{MAX_CURVE_COUNT:,} curves or {MAX_POINT_COUNT:,} points"
            raise Error(f"the studio opens at most {limit} from one file")
        sketches.append(sketch)
    return sketches


def _has_scene_fields(sketch: AnySketch) -> bool:
    match sketch.fields:
        case {"page": [0, 0, _, _], "stroke_colors": list(colors), "background": str()}:
            return len(colors) == len(sketch.strokes)
    return False


def _fit_sketch(pipeline: SketchPipeline, sketch: AnySketch, is_traced: bool) -> CurveSketch:
    if isinstance(sketch, CurveSketch):
        return sketch
    if not is_traced:
        return pipeline.fit(sketch)[0]
    from tfbezier.fitting.images import fit_traced_sketch

    return fit_traced_sketch(sketch)


def _serialize_scene(sketches: list[CurveSketch]) -> Message:
    fields = sketches[0].fields
    width, height = messages.parse_box(fields["page"], "page")[1].tolist()
    background = parse_color(fields[BACKGROUND], BACKGROUND).to_hex()
    serialized = [messages.serialize_sketch(sketch) for sketch in sketches]
    for message, sketch in zip(serialized, sketches):
        for stroke, color in zip(message["strokes"], sketch.fields[STROKE_COLORS]):
            stroke["color"] = parse_color(color).to_hex()
    page = {"width": width, "height": height, "background": background}
    return {"sketches": serialized, "page": page}
