"""IAM-OnDB: one XML file for each written line, with its text in a parallel directory."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.io.diagnostics import EXTRA_CHANNELS, Diagnostics
from tfbezier.io.xml_parser import format_location
from tfbezier.sketch import HANDWRITING, Sketch


def read_sketch(root: Element, path: Path | None, diagnostics: Diagnostics) -> Sketch:
    """Return the line in a `WhiteboardCaptureSession`, with its "text" if that is found."""
    coordinates, lengths = [], []
    for stroke in root.iter("Stroke"):
        points = stroke.findall("Point")
        try:
            coordinates += [float(point.attrib[axis]) for point in points for axis in "xy"]
        except KeyError, ValueError:
            location = format_location(stroke)
            raise Error(f"{location}: a point's x or y is missing or is not a number") from None
        lengths.append(len(points))
    diagnostics.omitted[EXTRA_CHANNELS] += root.find(".//Point[@time]") is not None
    fields = {"word": HANDWRITING}
    if path and (text := _find_transcription(path.resolve())):
        fields["text"] = text
    all_points = np.array(coordinates).reshape(-1, 2)
    return Sketch(limits.validate_and_split_strokes(all_points, lengths), fields)


def _find_transcription(path: Path) -> str | None:
    """For lineStrokes/a01/a01-000/a01-000u-02.xml, read line 2 of ascii/.../a01-000u.txt."""
    name = re.match(r"(.+)-(\d{1,4})\.", path.name)
    if not name:
        return None
    # Each of the two archives may have been extracted into a directory of the same name.
    form = "/".join(path.parts[-3:-1])
    for directory in (".", f"../../../ascii/{form}", f"../../../../ascii-all/ascii/{form}"):
        if (file := path.parent / directory / f"{name[1]}.txt").is_file():
            with file.open("rb") as opened:
                text = limits.read_limited(opened, limits.MAX_RECORD_BYTES).decode("latin1")
            lines = filter(None, map(str.strip, text.partition("CSR:")[2].split("\n")))
            return dict(enumerate(lines, 1)).get(int(name[2]))
    return None
