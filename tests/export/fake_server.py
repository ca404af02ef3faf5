"""A fake `tensorflow_model_server`, with the rules and status codes of the real one's source."""

import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import tensorflow as tf
from tensorflow_serving.apis import prediction_service_pb2_grpc
from tensorflow_serving.apis.predict_pb2 import PredictResponse

MAX_CONCURRENT_CALLS = 7
"""With 2 CPUs the server has 8 threads, one of which polls."""
_VALUE_FIELDS = {
    tf.float32: "float_val",
    tf.float64: "double_val",
    tf.int32: "int_val",
    tf.string: "string_val",
}


class FakePredictor:
    """Serves the model "tfbezier", whose `versions` map each number to its signatures."""

    def __init__(self, versions):
        self.versions, self.requested_signatures = versions, []

    def __call__(self, request, context):
        spec, codes = request.model_spec, grpc.StatusCode
        self.requested_signatures.append(spec.signature_name)
        version = spec.version.value if spec.HasField("version") else max(self.versions)
        if spec.name != "tfbezier" or version not in self.versions:
            context.abort(codes.NOT_FOUND, "Servable not found for request")
        function = self.versions[version].get(spec.signature_name or "serving_default")
        if function is None:
            context.abort(codes.FAILED_PRECONDITION, "Serving signature key not found")
        dtypes = {name: tf.as_dtype(tensor.dtype) for name, tensor in request.inputs.items()}
        if dtypes != {name: s.dtype for name, s in function.structured_input_signature[1].items()}:
            context.abort(codes.INVALID_ARGUMENT, "inputs do not match the signature")
        inputs = {name: tf.constant(tf.make_ndarray(x)) for name, x in request.inputs.items()}
        try:
            outputs = function(**inputs)
        except tf.errors.InvalidArgumentError as error:
            context.abort(codes.INVALID_ARGUMENT, error.message[:1024])
        response = PredictResponse(model_spec={"name": spec.name, "version": {"value": version}})
        for name, output in outputs.items():
            # By default the server fills the repeated fields, not `tensor_content`.
            tensor = response.outputs[name]
            tensor.dtype = output.dtype.as_datatype_enum
            tensor.tensor_shape.CopyFrom(output.shape.as_proto())
            getattr(tensor, _VALUE_FIELDS[output.dtype]).extend(output.numpy().ravel().tolist())
        return response


@contextmanager
def serve_predictor(predict, credentials=None, port=0):
    """Yield the loopback address of a server that answers Predict with `predict`, up to 4 MiB.

    It rejects calls beyond `MAX_CONCURRENT_CALLS` with RESOURCE_EXHAUSTED.
    """
    servicer = prediction_service_pb2_grpc.PredictionServiceServicer()
    servicer.Predict = predict
    executor = ThreadPoolExecutor(MAX_CONCURRENT_CALLS)
    server = grpc.server(executor, maximum_concurrent_rpcs=MAX_CONCURRENT_CALLS)
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(servicer, server)
    if credentials:
        port = server.add_secure_port(f"127.0.0.1:{port}", credentials)
    else:
        port = server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve_export(directory, signatures):
    """Yield the address of the real server if it is on PATH, or else of the fake one."""
    program = shutil.which("tensorflow_model_server")
    if not program:
        with serve_predictor(FakePredictor({1: signatures})) as address:
            yield address
        return
    port, config = find_free_port(), directory / "local.config"
    text = (directory / "models.config").read_text()
    config.write_text(text.replace("/models/tfbezier", str(directory)))
    process = subprocess.Popen([program, f"--port={port}", f"--model_config_file={config}"])
    try:
        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            grpc.channel_ready_future(channel).result(timeout=300)
        yield f"127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
