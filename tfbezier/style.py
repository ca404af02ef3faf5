"""What a generator can be conditioned on besides the category."""

from typing import Literal

AUGMENTATION_FLAGS = ("mirrored", "reordered", "shrunk", "warped")
"""Augmentations that make a drawing unnatural. The model receives a flag for each, so it learns
from all drawings, and samples natural ones while the flags are off."""

STYLE_ATTRIBUTES = ("quality", "detail")
"""Percentiles within a category's training drawings: how recognizable, and how many curves."""

UNSPECIFIED = -1.0
"""The tensor value of an attribute on which the model is not conditioned."""
MODEL_DEFAULT = -2.0
"""The tensor value that selects the model's default for an attribute."""

Percentile = float | Literal["any"] | None
"""A value from 0 to 1, "any" for unspecified, or None for the model's default."""

StyleDefaults = dict[str, list[float] | None]
"""For each attribute that a model has learned, the range [low, high] from which each sample takes
its default value, or None to leave it unspecified."""

DEFAULT_STRENGTH = 0.4
"""The fraction of a drawing that a variation redraws."""
