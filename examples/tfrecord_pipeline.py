"""Feed `model.fit` from your own TFRecord pipeline: `tfrecord_pipeline.py DATA [EPOCHS]`."""

import sys

import keras
import tensorflow as tf

import tfbezier
from tfbezier.geometry.bezier import normalize_sketch
from tfbezier.sketch import get_control_points

sketches = tfbezier.read(sys.argv[1])
categories = sorted({sketch.fields["word"] for sketch in sketches})

# Once: scale each drawing to the 255 canvas, fit it, and store its control points.
with tf.io.TFRecordWriter("curves.tfrecord") as writer:
    for curves in tfbezier.fit_stream(map(normalize_sketch, sketches), tolerance=3):
        points, roles = get_control_points(curves)
        example = tf.train.Example()
        features = example.features.feature
        features["points"].float_list.value.extend(points.ravel())
        features["roles"].int64_list.value.extend(roles)
        features["category"].int64_list.value.append(1 + categories.index(curves.fields["word"]))
        writer.write(example.SerializeToString())

tokenizer = tfbezier.tokenizers.CurveTokenizer()
FEATURES = {
    "points": tf.io.FixedLenSequenceFeature([2], tf.float32, allow_missing=True),
    "roles": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
    "category": tf.io.FixedLenFeature([], tf.int64),
}


def parse_batch(records: tf.Tensor) -> dict[str, tf.Tensor]:
    parsed = tf.io.parse_example(records, FEATURES)
    roles = tf.cast(parsed["roles"], tf.int32)
    point_counts = tf.math.count_nonzero(roles, axis=1, dtype=tf.int32)  # The padding role is 0.
    tokens, lengths = tokenizer.encode(parsed["points"], roles, point_counts)
    return {"tokens": tokens, "lengths": lengths, "category": tf.cast(parsed["category"], tf.int32)}


batches = tf.data.TFRecordDataset("curves.tfrecord").shuffle(10_000).repeat().batch(32)
# These batches have no quality or detail, and always a category.
model = tfbezier.CurveGenerator(categories, width=64, guidance=0, style_defaults={})
model.compile(keras.optimizers.Adam(2e-3, global_clipnorm=1))
history = model.fit(
    batches.map(parse_batch).prefetch(2),
    steps_per_epoch=len(sketches) // 32 + 1,
    epochs=int(sys.argv[2]) if sys.argv[2:] else 50,
).history
model.save("model.keras")
