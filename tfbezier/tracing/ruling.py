"""Detect the printed lines of ruled or squared paper."""

import numpy as np

from tfbezier.sketch import Array
from tfbezier.tracing.junctions import Stroke
from tfbezier.tracing.thresholding import InkImage

_MIN_RULE_COUNT = 5
_MIN_RULE_LENGTH = 0.5
"""As a fraction of the image's shorter side."""
_MAX_RULE_DEVIATION = 0.02
"""The maximum distance of a rule from its chord, as a fraction of the chord's length."""


def measure_ruling_contrast(strokes: list[Stroke], ink: InkImage) -> float:
    """Return a contrast between that of the paper's rules and that of the drawing on them.

    The result is 0 unless several long, straight `strokes` are clearly fainter than the rest.
    """
    rules: list[Array] = []
    others: list[Array] = []
    for points, _ in strokes:
        chord = points[-1] - points[0]
        is_rule = (
            abs(chord) > _MIN_RULE_LENGTH * min(ink.image_shape)
            and np.abs(((points - points[0]) / chord).imag).max() < _MAX_RULE_DEVIATION
        )
        (rules if is_rule else others).append(points)
    if len(rules) < _MIN_RULE_COUNT or not others:
        return 0.0
    rule_level = np.median([np.quantile(ink.sample_contrast(points), 0.75) for points in rules])
    # Two rules are darker where they cross.
    threshold = 1.5 * float(rule_level)
    samples = ink.sample_contrast(np.concatenate(others))
    drawing = samples[samples > threshold]
    has_drawing = len(drawing) > 0.15 * len(samples) and np.median(drawing) > 1.25 * threshold
    return threshold if has_drawing else 0.0
