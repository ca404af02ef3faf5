"""The requests that a server runs before it opens its ports."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfbezier.inference.endpoints import Endpoint
from tfbezier.inference.grpc_messages import serialize_request
from tfbezier.sketch import Sketch, pack_sketches

WARM_UP_FILE = "assets.extra/tf_serving_warmup_requests"


def write_warm_up_requests(directory: Path, signatures: dict[str, Endpoint], name: str) -> None:
    """Write one request for each signature of the SavedModel in `directory`."""
    angles = np.linspace(0, 5, 16)
    arc = Sketch([128 + 80 * np.column_stack([np.cos(angles), np.sin(angles)])])
    values = {**pack_sketches([arc]), "category": [b""], "temperature": [0.5], "max_degree": [3]}
    path = directory / WARM_UP_FILE
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature, (_, spec) in signatures.items():
            inputs = {
                key: np.array(
                    values[key] if key in values else np.zeros([1, *tensor.shape[1:]]),
                    tensor.dtype.as_numpy_dtype,
                )
                for key, tensor in spec.items()
            }
            log = PredictionLog()
            request = serialize_request(name, None, signature, inputs)
            log.predict_log.request.ParseFromString(request)
            writer.write(log.SerializeToString())
