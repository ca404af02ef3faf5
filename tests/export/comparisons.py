"""Inputs and assertions for comparing runtimes."""

import re
from itertools import batched

import numpy as np

from tests.drawings import create_drawings
from tfbezier.sketch import Sketch, get_control_points


def assert_path_has_points(text, sketch, tolerance=0.05):
    """Assert that the "x,y" pairs in `text` are the control points of `sketch`."""
    actual = np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", text), float)
    np.testing.assert_allclose(actual, get_control_points(sketch)[0], atol=tolerance, rtol=0)


def create_polygons(count):
    """Drawings of straight lines. Every runtime fits them alike, however it rounds."""
    boxes = create_drawings(4 * count)[::2]
    return [
        Sketch([a.strokes[0], b.strokes[0] / 2 + 64]) for a, b in batched(boxes, 2, strict=True)
    ]
