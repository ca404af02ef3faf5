"""Replace the pretrained classifier: `python scripts/build_classifier.py RUN_DIRECTORY`.

It writes `presets/classifier.keras`, with the weights rounded to float16, and
`presets/classifier.tflite` with the same weights.
"""

import argparse
import json
import tempfile

import numpy as np
import tensorflow as tf

from tfbezier import presets
from tfbezier.export.archive import write_archive
from tfbezier.litert import append_checksum
from tfbezier.models.classifier import SketchClassifier
from tfbezier.models.storage import load_model, save_model
from tfbezier.rendering.bitmaps import BITMAP_SIZE


def convert_classifier(model: SketchClassifier) -> bytes:
    """Return a TFLite model with the signatures that `FeatureExtractor` calls."""
    categories = np.frombuffer(json.dumps(model.categories).encode(), np.uint8)
    bitmap_spec = {"bitmap": tf.TensorSpec([None, BITMAP_SIZE, BITMAP_SIZE, 1])}
    row_spec = {"row": tf.TensorSpec([None], tf.int32)}
    signatures = {
        "classify": (lambda bitmap: model({"bitmap": bitmap}), bitmap_spec),
        "describe": (lambda row: {"categories": tf.constant(categories)}, row_spec),
    }
    with tempfile.TemporaryDirectory() as directory:
        write_archive([model], signatures, directory)
        converter = tf.lite.TFLiteConverter.from_saved_model(directory, list(signatures))
        return append_checksum(converter.convert())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    model = load_model(parser.parse_args().source, SketchClassifier)
    model.set_weights([weight.astype(np.float16) for weight in model.get_weights()])
    save_model(model, presets.CLASSIFIER)
    presets.CLASSIFIER_TFLITE.write_bytes(convert_classifier(model))


if __name__ == "__main__":
    main()
