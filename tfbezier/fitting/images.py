"""Images to curves: trace the strokes, and fit them within the lines' own width."""

import os
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.fitting.stream import fit
from tfbezier.io.reading import stream_images
from tfbezier.sketch import STROKE_WIDTHS, AnySketch, CurveSketch
from tfbezier.tracing import trace_strokes

if TYPE_CHECKING:
    from PIL import Image

_TOLERANCE_PER_WIDTH = 0.35
"""Below one half, so that the curves stay on the ink."""
_MIN_TOLERANCE = 0.75
"""In pixels. A lower tolerance would fit the noise of the trace."""


def trace(image: PathLike | Image.Image | ArrayLike, tolerance: float | None = None) -> CurveSketch:
    """Trace a scan or a photo of a line drawing into pen strokes of Bézier curves.

    Args:
        image: The path of an image file, a Pillow image, or an array `[height, width]` or
            `[height, width, 1 to 4]` of integers, of floats from 0 to 1, or of booleans.
        tolerance: The maximum distance between the curves and the traced center lines, both
            ways, in pixels. The default is about a third of the lines' width.

    Returns:
        The strokes in pixel coordinates, with their widths in `fields["stroke_widths"]`.

    Raises:
        Error: If the image is invalid, blank, or not a line drawing.
    """
    if not isinstance(image, str | os.PathLike):
        return fit_traced_sketch(trace_strokes(image), tolerance)
    sketches = stream_images(image)
    sketch = next(sketches)
    if next(sketches, None):
        raise Error(f"{image}: holds more than one image; use tfbezier.read, then tfbezier.fit")
    return fit_traced_sketch(sketch, tolerance)


def fit_traced_sketch(sketch: AnySketch, tolerance: float | None = None) -> CurveSketch:
    """Fit curves to a result of `trace_strokes`, with the default tolerance of `trace`."""
    if tolerance is None:
        point_counts = [len(stroke) for stroke in sketch.strokes]
        width = np.median(np.repeat(sketch.fields[STROKE_WIDTHS], point_counts))
        size = np.ptp(np.concatenate(sketch.strokes), 0).max()
        # A broad marker keeps the drawing's details, and a hairline in a large scan is fitted no
        # more finely than a hand can draw.
        scaled = np.clip(_TOLERANCE_PER_WIDTH * width, size / 1000, size / 300)
        tolerance = max(_MIN_TOLERANCE, float(scaled))
    return fit(sketch, tolerance)
