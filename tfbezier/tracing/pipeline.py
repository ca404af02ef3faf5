"""The steps from an image to a sketch, in order."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from tfbezier import limits
from tfbezier.images import composite_on_white, convert_to_pixels
from tfbezier.sketch import STROKE_WIDTHS, Array, Sketch
from tfbezier.tracing.background import ContrastImage, compute_contrast
from tfbezier.tracing.centering import center_edges, measure_dot
from tfbezier.tracing.corners import restore_corners
from tfbezier.tracing.fills import outline_filled_areas
from tfbezier.tracing.junctions import Stroke, assemble_strokes
from tfbezier.tracing.ordering import order_strokes
from tfbezier.tracing.polylines import compute_arc_lengths
from tfbezier.tracing.ruling import measure_ruling_contrast
from tfbezier.tracing.segmentation import segment_ink
from tfbezier.tracing.skeleton import Node, build_skeleton_graph
from tfbezier.tracing.thresholding import InkImage

_MAX_WORKING_PIXELS = 20_000_000
"""Larger images are halved first, which bounds time and memory."""


def trace_strokes(image: Image.Image | ArrayLike) -> Sketch:
    """Trace the center lines of a line drawing as polylines.

    Args:
        image: A Pillow image, or an array `[height, width]` or `[height, width, 1 to 4]`.

    Returns:
        A sketch in the pixels of the upright image, whose top left corner is (0, 0). Its fields
        are "stroke_widths", and "page": `[0, 0, width, height]`.

    Raises:
        Error: If the image is invalid, blank, or not a line drawing.
    """
    pixels = convert_to_pixels(image)
    height, width = pixels.shape[:2]
    reduction = 2 if height * width > _MAX_WORKING_PIXELS else 1
    if reduction > 1:
        reduced = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).reduce(2)
        pixels = convert_to_pixels(np.asarray(reduced))
    contrast = compute_contrast(_remove_alpha(pixels))
    strokes, ink = _extract_strokes(contrast)
    if ruling_contrast := measure_ruling_contrast(strokes, ink):
        strokes, ink = _extract_strokes(contrast, ruling_contrast)
    limits.check_size([len(stroke.points) for stroke in strokes])

    scale = reduction * ink.scale
    polylines, widths = [], []
    endpoints = np.array([stroke.points[[0, -1]] for stroke in strokes])
    lengths = np.array([compute_arc_lengths(stroke.points)[-1] for stroke in strokes])
    for index, is_reversed in order_strokes(endpoints, lengths):
        points = (strokes[index].points[:: -1 if is_reversed else 1] + ink.origin) * scale
        points += (0.5 + 0.5j) * scale
        coordinates = np.column_stack([points.real.clip(0, width), points.imag.clip(0, height)])
        polylines.append(coordinates.round(2))
        widths.append(round(max(0.5, strokes[index].width) * scale, 2))
    return Sketch(polylines, {STROKE_WIDTHS: widths, "page": [0, 0, width, height]})


def _remove_alpha(pixels: Array) -> Array:
    """Use the alpha channel as the ink if it holds the drawing; otherwise composite on white."""
    if pixels.shape[2] in (1, 3):
        return pixels
    alpha = pixels[..., -1]
    is_opaque = alpha > alpha.max() // 2
    if is_opaque.all() or not is_opaque.any():
        return composite_on_white(pixels)
    # Lines of any color, white included, and silhouettes of one color are in the alpha channel.
    boundary_length = sum(np.count_nonzero(np.diff(is_opaque, axis=axis)) for axis in (0, 1))
    is_thin = 2.5 * np.count_nonzero(is_opaque) < 0.03 * max(alpha.shape) * boundary_length
    if is_thin or all(np.ptp(pixels[..., i][is_opaque]) < 16 for i in range(pixels.shape[2] - 1)):
        return 255 - pixels[..., -1:]
    return composite_on_white(pixels)


def _extract_strokes(
    contrast: ContrastImage, min_contrast: float = 0
) -> tuple[list[Stroke], InkImage]:
    """Return the strokes of more than `min_contrast`, and the image whose coordinates they have."""
    ink = segment_ink(contrast, min_contrast)
    outline_filled_areas(ink)
    edges, dots = build_skeleton_graph(ink)
    center_edges(edges, ink)
    strokes = []
    for points, width in assemble_strokes(edges, ink):
        length = compute_arc_lengths(points)[-1]
        # No whole line is narrower than the smoothing filter; this is the fringe of another.
        if width < min(2 * ink.blur, 0.5 * ink.pen_width) and length < 3 * ink.pen_width:
            continue
        # Thinning leaves a short line in a round dot.
        if length < 0.4 * width + 1.5:
            dots.append(Node(complex(points.mean()), width / 2))
        else:
            strokes.append(Stroke(restore_corners(points, width, ink), width))
    if not strokes and not dots:
        # The ink is one cluster of short branches.
        dots = [edges[0].nodes[0]]
    for node in dots:
        center, diameter = measure_dot(ink, node)
        strokes.append(Stroke(np.array([center]), diameter))
    return strokes, ink
