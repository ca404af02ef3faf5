"""Splitting lines of handwriting into words, as the paper does for IAM-OnDB (Fig. 8)."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfbezier.data.validation import validate_sketches
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.sketch import HANDWRITING, AnySketch, Array

# Lengths, as multiples of the height of a small letter.
_MAX_DOT_SIZE = 0.2
_SPACE_THRESHOLD_RANGE = 0.6, 1.1


def words(sketches: Iterable[AnySketch]) -> Iterator[AnySketch]:
    """Split lines of handwriting into words.

    A line with a "text" field is split at its widest gaps, as many as the text has spaces, and each
    word gets its own text. Otherwise it is split at every wide gap. Strokes are assigned by
    position, so an i-dot or a t-bar that was added last goes to its word.

    Args:
        sketches: One line each, written left to right.

    Yields:
        One sketch for each word. Its strokes keep their order and coordinates.
    """
    for line in validate_sketches(sketches):
        if not line.strokes:
            continue
        texts = _split_transcription(str(line.fields.get("text") or ""))
        word_indices = _assign_strokes(flatten_sketch(line).strokes, len(texts))
        groups: list[list[Any]] = [[] for _ in range(word_indices.max() + 1)]
        for stroke, index in zip(line.strokes, word_indices):
            groups[index].append(stroke)
        fields = {key: value for key, value in line.fields.items() if key != "text"}
        for index, strokes in enumerate(groups):
            text = {"text": texts[index]} if len(groups) == len(texts) else {}
            yield type(line)(strokes, fields | {"word": HANDWRITING} | text)


def _split_transcription(text: str) -> list[str]:
    """Return the words of `text`. Separate punctuation, as in IAM, joins a neighboring word."""
    texts: list[str] = []
    for token in text.split():
        if texts and not (any(map(str.isalnum, token)) and any(map(str.isalnum, texts[-1]))):
            texts[-1] += token
        else:
            texts.append(token)
    return texts


def _assign_strokes(strokes: list[Array], word_count: int) -> Array:
    """Return the index of each stroke's word. `word_count` is 0 if it is unknown."""
    lengths = np.array([len(stroke) for stroke in strokes])
    starts = lengths.cumsum() - lengths
    points = np.concatenate(strokes)
    slant, height = _estimate_slant_and_height(points, starts)
    upright = np.stack([points[:, 0] - slant * points[:, 1], points[:, 1]], axis=1)
    low, high = np.minimum.reduceat(upright, starts), np.maximum.reduceat(upright, starts)

    # Dots can lie in the spaces, so only the larger strokes define the word boundaries.
    sizes = (high - low).max(axis=1)
    is_large = sizes >= min(_MAX_DOT_SIZE * height, sizes.max())
    order = np.flatnonzero(is_large)[np.argsort(low[is_large, 0], kind="stable")]
    right_edges = np.maximum.accumulate(high[order, 0])[:-1]
    gaps = low[order[1:], 0] - right_edges
    if 0 < word_count <= np.count_nonzero(gaps > 0) + 1:
        spaces = np.sort(np.argsort(-gaps, kind="stable")[: word_count - 1])
    else:
        spaces = np.flatnonzero(gaps > _find_space_threshold(gaps, height))
    return np.searchsorted(right_edges[spaces] + gaps[spaces] / 2, (low + high)[:, 0] / 2)


def _estimate_slant_and_height(points: Array, starts: Array) -> tuple[float, float]:
    """Return the slant dx/dy and the height of a small letter, weighted by arc length."""
    steps = np.diff(points, axis=0, prepend=points[:1])
    steps[starts] = 0
    weights = np.hypot(*steps.T)
    if not weights.any():
        return 0.0, 0.0
    # Downward and upward steps have equal weight, which grows with their steepness.
    steepness = (steps[:, 1] / np.where(weights, weights, 1)) ** 3
    slant = steepness @ steps[:, 0] / (steepness @ steps[:, 1] or 1.0)

    weights = weights + np.roll(weights, -1)  # A step counts at both its ends.
    x, y = (points - np.average(points, axis=0, weights=weights)).T
    # A line on a whiteboard has a slope, which is removed before the height is measured.
    y = y - x * np.clip((weights * x * y).sum() / ((weights * x * x).sum() or 1.0), -0.2, 0.2)
    bottom, top = np.quantile(y, [0.1, 0.9], weights=weights, method="inverted_cdf")
    return float(np.clip(slant, -1, 1)), float(top - bottom)


def _find_space_threshold(gaps: Array, height: float) -> float:
    """Return the midpoint of the largest interval between gap sizes, within the allowed range."""
    low, high = (factor * height for factor in _SPACE_THRESHOLD_RANGE)
    sizes = np.sort(np.clip([low, high, *gaps], low, high))
    widest = np.diff(sizes).argmax()
    return float(sizes[widest : widest + 2].mean())
