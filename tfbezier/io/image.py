"""The reader of raster images, which traces them."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from tfbezier import limits
from tfbezier.images import decode_pages
from tfbezier.io.diagnostics import Diagnostics, NoStrokesError
from tfbezier.sketch import Sketch
from tfbezier.tracing.pipeline import trace_strokes
from tfbezier.tracing.segmentation import NoDrawingError


def read_sketches(file: BinaryIO, diagnostics: Diagnostics) -> Iterator[Sketch]:
    """Yield one sketch for each page that holds a drawing."""
    data = io.BytesIO(limits.read_limited(file, limits.MAX_ARCHIVE_BYTES))
    failures = {}
    for page_number, pixels in enumerate(decode_pages(data), 1):
        try:
            yield trace_strokes(pixels)
        except NoDrawingError as error:
            failures[page_number] = str(error)
    if len(failures) == page_number:
        raise NoStrokesError(failures[1])
    for page_number, message in failures.items():
        diagnostics.warn(f"page {page_number} {message}; skipped")
