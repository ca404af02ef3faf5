"""The one division of a data set into training, validation and test drawings."""

import hashlib
from collections.abc import Container

import numpy as np

from tfbezier.categories import normalize_split
from tfbezier.geometry.bezier import normalize_sketch
from tfbezier.sketch import AnySketch, Array, Sketch

SPLITS = UNMARKED, TRAIN, VALID, TEST = "", "train", "valid", "test"
MAX_VALIDATION_COUNT = 1000


def get_split(sketch: AnySketch, training_fingerprints: Container[int] = ()) -> str:
    """Return the sketch's split, one of `SPLITS`.

    That is `TRAIN` if its fingerprint is in `training_fingerprints`, and otherwise its "split"
    field, in any letter case and any usual spelling. Another value counts as `UNMARKED`.
    """
    fingerprint = compute_fingerprint(normalize_sketch(sketch)) if training_fingerprints else None
    if fingerprint in training_fingerprints:
        return TRAIN
    return normalize_split(sketch.fields.get("split"))


def compute_fingerprint(normalized: Sketch) -> int:
    """Return a 63-bit hash of the points of a `normalize_sketch` result, to 0.01 canvas units."""
    data = b"|".join((100 * stroke + 0.5).astype("<i4").tobytes() for stroke in normalized.strokes)
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest()) >> 1


def split_dataset(splits: Array, labels: Array, fingerprints: Array) -> tuple[Array, Array]:
    """Return the shuffled indices of the training drawings and of the validation drawings.

    Drawings marked `VALID` validate. If there are none, a tenth is held out, up to
    `MAX_VALIDATION_COUNT`. No fingerprint is in both results, every label of a validation drawing
    has a training drawing, and `TEST` drawings are in neither. Either result can be empty.

    Args:
        splits: Each drawing's index into `SPLITS`.
        labels: Each drawing's label, as an integer.
        fingerprints: Each drawing's `compute_fingerprint`.
    """
    # The stream of RandomState never changes, so a resumed run keeps its split.
    indices = np.random.RandomState(0).permutation(np.flatnonzero(splits != SPLITS.index(TEST)))
    is_marked = splits[indices] == SPLITS.index(VALID)
    if is_marked.any():
        training, candidates = indices[~is_marked], indices[is_marked]
        is_new = ~np.isin(fingerprints[candidates], fingerprints[training])
        return training, candidates[is_new & np.isin(labels[candidates], labels[training])]
    last_of_label = indices[::-1][np.unique(labels[indices[::-1]], return_index=True)[1]]
    candidates = indices[~np.isin(fingerprints[indices], fingerprints[last_of_label])]
    validation = candidates[: min(len(indices) // 10, MAX_VALIDATION_COUNT)]
    return indices[~np.isin(fingerprints[indices], fingerprints[validation])], validation
