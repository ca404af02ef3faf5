"""Generator batches made with the public tokenizers alone."""

import numpy as np
import tensorflow as tf

from tests.drawings import create_drawings
from tfbezier.sketch import pack_sketches


def create_batch(model, row_count=4):
    packed = {name: tf.constant(x) for name, x in pack_sketches(create_drawings(row_count)).items()}
    tokens, lengths = model.tokenizer.encode(**packed)
    rows = np.arange(row_count)
    category, seed = tf.constant(rows % 2 + 1, tf.int32), tf.constant(rows)
    return {"tokens": tokens, "lengths": lengths, "category": category, "seed": seed}
