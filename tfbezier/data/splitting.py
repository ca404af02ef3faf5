"""The encoder's tf.data pipeline, from sketches to pieces of strokes."""

from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from tfbezier.data.validation import validate_sketches
from tfbezier.fitting.paper import split_strokes
from tfbezier.geometry.bezier import normalize_sketch
from tfbezier.geometry.polyline_batch import PACKED_SPEC
from tfbezier.sketch import AnySketch, Array, iterate_batches, pack_sketches


def piece_dataset(sketches: Iterable[AnySketch], samples: int) -> tf.data.Dataset:
    """Create the encoder's training data, by the paper's stroke splitting (section 4.1).

    Args:
        sketches: Drawings in any units. Each is scaled to the 255 canvas.
        samples: The number of points in a piece, which must be the encoder's `samples`.

    Returns:
        An unbatched dataset of float32 pieces `[samples, 2]`, in order and without dots.
    """
    normalized = map(normalize_sketch, validate_sketches(sketches))
    batches = [pack_sketches(batch) for batch in iterate_batches(normalized)]

    def split_batch(batch: dict[str, tf.Tensor]) -> tf.Tensor:
        pieces = split_strokes(**batch, sample_count=samples)
        return tf.boolean_mask(pieces.points, pieces.end > pieces.start)

    source = tf.data.Dataset.from_generator(lambda: iter(batches), output_signature=PACKED_SPEC)
    return source.map(split_batch).unbatch()


def extract_pieces(sketches: Iterable[AnySketch], samples: int) -> Array:
    """Return all of `piece_dataset` as one array `[n, samples, 2]`."""
    chunks = piece_dataset(sketches, samples).batch(8192).as_numpy_iterator()
    return np.concatenate([np.empty((0, samples, 2), np.float32), *chunks])
