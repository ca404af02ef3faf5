"""Running a SavedModel in TensorFlow's C++ loader, which TF Serving uses."""

import subprocess
import tempfile
from pathlib import Path

import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfbezier.export.warm_up import WARM_UP_FILE


def build_loader(output_directory):
    """Compile loader.cc, and return the program's path."""
    program = Path(output_directory, "loader")
    flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags(), "-DNDEBUG", "-w"]
    flags += ["-Wl,--no-as-needed", "-l:libtensorflow_cc.so.2"]
    flags += [f"-Wl,-rpath,{tf.sysconfig.get_lib()}", "-o", program]
    subprocess.run(["g++", Path(__file__).with_name("loader.cc"), *flags], check=True)
    return program


def run_requests(program, export, requests):
    """Return the outputs, or the error status, for each (signature, inputs) pair."""
    with tempfile.TemporaryDirectory() as root:
        directories = [Path(root, str(index)) for index in range(len(requests))]
        for directory, (signature, inputs) in zip(directories, requests):
            directory.mkdir()
            (directory / "signature").write_text(signature)
            for name, value in inputs.items():
                content = tf.make_tensor_proto(value).SerializeToString()
                (directory / f"{name}.in").write_bytes(content)
        subprocess.run([program, export, *directories], check=True)
        return list(map(_read_response, directories))


def read_warm_up_requests(export):
    """Return the (signature, inputs) pairs that the server runs before it opens its ports."""
    records = tf.data.TFRecordDataset(str(Path(export, WARM_UP_FILE)))
    requests = [PredictionLog.FromString(record.numpy()).predict_log.request for record in records]
    return [
        (
            request.model_spec.signature_name,
            {k: tf.make_ndarray(v) for k, v in request.inputs.items()},
        )
        for request in requests
    ]


def _read_response(directory):
    tensors = {f.stem: TensorProto.FromString(f.read_bytes()) for f in directory.glob("*.out")}
    outputs = {name: tf.make_ndarray(tensor) for name, tensor in tensors.items()}
    return outputs or (directory / "error").read_text()
