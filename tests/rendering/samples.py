"""Small sketches and image helpers for the tests of output."""

import numpy as np
from PIL import Image, ImageSequence

from tfbezier import Sketch
from tfbezier.io import ndjson

CURVES = [
    [
        [[0, 0], [100, 0]],
        [[100, 0], [140, 50], [100, 100]],
        [[100, 100], [60, 130], [30, 60], [0, 100]],
    ],
    [[[50, 50]]],
]
CAT = ndjson.from_record({"word": "cat", "curves": CURVES})
CROSS = Sketch([np.array([[0.0, 5], [10, 5]]), np.array([[5.0, 0], [5, 10]])])
SVG = "{http://www.w3.org/2000/svg}"
INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"


def read_pixels(path, mode=None):
    with Image.open(path) as image:
        return np.asarray(image.convert(mode or image.mode), int)


def read_frames(path, mode="L"):
    with Image.open(path) as gif:
        return np.array([frame.convert(mode) for frame in ImageSequence.Iterator(gif)], int)


def compute_mask_bounds(mask):
    """Return the left, top, right and bottom edges of the true pixels."""
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
