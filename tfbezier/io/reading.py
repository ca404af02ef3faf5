"""The entry point of all readers: open each source, select its reader, and name it in errors."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.io import csv_table, ndjson, quickdraw_binary
from tfbezier.io.diagnostics import Diagnostics, NoStrokesError, prefix_errors
from tfbezier.io.sources import (
    FORMATS,
    SINGLE_SKETCH_FORMATS,
    Source,
    Sources,
    decode_name,
    find_sources,
    get_format,
    split_name,
)
from tfbezier.sketch import AnySketch

_HEAD_BYTES = 1024
_SIGNATURES = {
    "npz": rb"PK\x03\x04|\x93NUMPY",
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|\0\0..ftyp|"
    rb"BM....\0\0\0\0|P[1-6]\s+[#\d]",
    "bin": rb".{7}\0[A-Z]{2}[\x00\x01]",
}


def read(sources: Sources, *, flip_y: bool = False, absolute: bool = False) -> list[AnySketch]:
    """Read sketches in any format that docs/formats.md lists.

    Args:
        sources: A file, a directory, "-" for standard input, or a list of those.
        flip_y: Negate y, for input whose y axis points up.
        absolute: The rows of .npy and .npz arrays are positions, not offsets.

    Returns:
        The sketches in input order: a `Sketch` for points, a `CurveSketch` for curves.

    Raises:
        Error: A path does not exist, or a file is malformed or over a limit.
    """
    return list(stream(sources, flip_y=flip_y, absolute=absolute))


def stream(
    sources: Sources, *, flip_y: bool = False, absolute: bool = False
) -> Iterator[AnySketch]:
    """Read sketches one at a time. A missing path raises at once, other errors on iteration.

    Args:
        sources: A file, a directory, "-" for standard input, or a list of those.
        flip_y: Negate y, for input whose y axis points up.
        absolute: The rows of .npy and .npz arrays are positions, not offsets.

    Returns:
        An iterator over the sketches that `read` returns.
    """
    return _read_sources(find_sources(sources), flip_y, absolute)


def stream_images(sources: Sources, *, flip_y: bool = False) -> Iterator[AnySketch]:
    """As `stream`, but read each file as an image, and only the images of a directory."""
    return _read_sources(find_sources(sources, images_only=True), flip_y, False, "image")


@contextmanager
def open_input(path: Path | None) -> Iterator[tuple[bytes, BinaryIO]]:
    """Yield the first bytes and the decompressed file; errors in the block get its name."""
    name = str(path or "standard input")
    if path is None and sys.stdin is None:
        raise Error(f"{name}: is closed")
    try:
        with prefix_errors(name), path.open("rb") if path else nullcontext(sys.stdin.buffer) as raw:
            head, file = _peek_head(raw)
            # Browsers decompress a download and keep its name, so the extension is not used.
            if head.startswith(b"\x1f\x8b\x08"):
                head, file = _peek_head(gzip.GzipFile(fileobj=file))
            if not head:
                raise Error("is empty")
            yield head, file
    except EOFError:
        raise Error(f"{name}: the gzip data is truncated; download or copy it again") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise Error(f"{name}: the gzip data is corrupt ({error})") from None
    except UnicodeDecodeError:
        raise Error(f"{name}: is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        error.filename = error.filename or name
        raise


def _read_sources(
    sources: list[Source], flip_y: bool, absolute: bool, forced_format: str | None = None
) -> Iterator[AnySketch]:
    diagnostics = Diagnostics()
    skipped_count = 0
    for path, label, is_in_set in sources:
        diagnostics.source_name = str(path or "standard input")
        sketch = None
        try:
            with open_input(path) as (head, file):
                file_format = _select_format(head, forced_format or get_format(path or ""))
                for sketch in _read_file(head, file, path, file_format, absolute, diagnostics):
                    if path and file_format in SINGLE_SKETCH_FORMATS:
                        sketch.fields["name"] = decode_name(split_name(path)[0])
                    if label and sketch.fields.get("word") in (None, ""):
                        sketch.fields["word"] = label
                    yield _flip_y(sketch) if flip_y else sketch
                if sketch is None:
                    raise Error("has no drawings")
        except NoStrokesError as error:
            skipped_count += 1
            if not is_in_set or skipped_count == len(sources):
                raise
            diagnostics.warn(f"{str(error).removeprefix(f'{path}: ')}; skipped")
    diagnostics.log_summary()


def _select_format(head: bytes, known_format: str | None) -> str:
    """Return `known_format`, or else the format that the first bytes of the file indicate."""
    head_text = _decode_head(head)
    if re.match(r"(?i)<(!doctype html|html|head|body)\b", head_text):
        raise Error("is an HTML page, not drawings; the download may have failed")
    if known_format:
        return known_format
    for file_format, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return file_format
    if head_text.startswith(("{", "[", "<")):
        return "xml" if head_text[0] == "<" else "json"
    if re.search(r"""(?i)\bdrawing\b(?!"?\s*:)""", head_text):
        return "csv"
    raise Error(f"is in no known format of drawings ({' '.join(FORMATS)})")


def _decode_head(head: bytes) -> str:
    return head.decode(json.detect_encoding(head), "replace").lstrip()


def _read_file(
    head: bytes,
    file: Any,
    path: Path | None,
    file_format: str,
    absolute: bool,
    diagnostics: Diagnostics,
) -> Iterable[AnySketch]:
    # Readers with slow imports are loaded on first use, so that other commands start quickly.
    match file_format:
        case "bin":
            return quickdraw_binary.read_sketches(file)
        case "npz":
            from tfbezier.io import npz

            return npz.read_sketches(file, absolute, diagnostics)
        case "image":
            from tfbezier.io import image

            return image.read_sketches(file, diagnostics)
        case "xml":
            return [_read_xml(file, path, diagnostics)]
        case "csv":
            text = io.TextIOWrapper(file, json.detect_encoding(head), newline="")
            return ndjson.convert_records(csv_table.parse_records(text), diagnostics)
    text = io.TextIOWrapper(file, json.detect_encoding(head))
    return ndjson.convert_records(ndjson.parse_records(text, _decode_head(head)), diagnostics)


def _read_xml(file: BinaryIO, path: Path | None, diagnostics: Diagnostics) -> AnySketch:
    """Return the one sketch of an XML file, whose root element determines the format."""
    from tfbezier.io import iam, inkml, xml_parser

    root = xml_parser.parse_xml(limits.read_limited(file, limits.MAX_RECORD_BYTES))
    sketch: AnySketch
    match root.tag:
        case "svg":
            from tfbezier.io.svg import reader

            sketch = reader.read_sketch(root, diagnostics)
        case "ink":
            sketch = inkml.read_sketch(root, diagnostics)
        case "WhiteboardCaptureSession":
            sketch = iam.read_sketch(root, path, diagnostics)
        case tag:
            raise Error(f"is XML with the root <{tag[:40]}>, not SVG, InkML or IAM-OnDB")
    if not sketch.strokes:
        raise NoStrokesError("has no strokes")
    return sketch


def _flip_y(sketch: AnySketch) -> AnySketch:
    match sketch.fields.get("page"):
        case [x, int(y) | float(y), width, int(height) | float(height)]:
            sketch.fields["page"] = [x, -y - height, width, height]
    return replace(sketch.transform([[1, 0], [0, -1]]), fields=sketch.fields)


def _peek_head(file: Any) -> tuple[bytes, BinaryIO]:
    """Return a file's first bytes, and a file that still starts with them; pipes cannot seek."""
    head = file.read(_HEAD_BYTES)
    return head, io.BufferedReader(_PrefixedStream(head, file), 1 << 16)


class _PrefixedStream(io.RawIOBase):
    def __init__(self, prefix: bytes, stream: io.BufferedIOBase) -> None:
        self._prefix, self._stream = io.BytesIO(prefix), stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._prefix.readinto(buffer) or self._stream.readinto1(buffer)
