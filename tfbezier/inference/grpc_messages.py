"""The wire format of TF Serving's Predict call.

The generated classes in `tensorflow_serving.apis` import all of TensorFlow, so the fields that the
client uses are declared here. The tests compare both.
"""

import math
from typing import Any

import numpy as np
from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from tfbezier.sketch import Array

DEFAULT_MODEL_NAME = "tfbezier"
SERVICE_NAME = "tensorflow.serving.PredictionService"

# The number and type of each field. A type in a list is repeated, which also covers maps.
_SCHEMA: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Int64": {"value": (1, "int64")},
    "Shape": {"dim": (2, ["Int64"])},
    "Tensor": {
        "dtype": (1, "int32"),
        "shape": (2, "Shape"),
        "content": (4, "bytes"),
        "float32": (5, ["float"]),
        "float64": (6, ["double"]),
        "int32": (7, ["int32"]),
        "object": (8, ["bytes"]),
        "int64": (10, ["int64"]),
    },
    "NamedTensor": {"name": (1, "string"), "tensor": (2, "Tensor")},
    "ModelSpec": {"name": (1, "string"), "version": (2, "Int64"), "signature": (3, "string")},
    "Request": {"model_spec": (1, "ModelSpec"), "inputs": (2, ["NamedTensor"])},
    "Response": {"outputs": (1, ["NamedTensor"]), "model_spec": (2, "ModelSpec")},
}
_DTYPE_NUMBERS = {"float32": 1, "float64": 2, "int32": 3, "object": 7, "int64": 9}
_DTYPE_NAMES = {number: name for name, number in _DTYPE_NUMBERS.items()}


def _create_message_classes() -> dict[str, Any]:
    file = FileDescriptorProto(name="predict.proto", syntax="proto3")
    for message_name, fields in _SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for name, (number, field_type) in fields.items():
            field = message.field.add(name=name, number=number, label="LABEL_OPTIONAL")
            if isinstance(field_type, list):
                field.label, field_type = field.LABEL_REPEATED, field_type[0]
            if field_type in _SCHEMA:
                field.type, field.type_name = field.TYPE_MESSAGE, field_type
            else:
                field.type = field.Type.Value(f"TYPE_{field_type.upper()}")
    return message_factory.GetMessages([file])


_MESSAGES = _create_message_classes()


def serialize_request(
    model_name: str, version: int | None, signature: str, inputs: dict[str, Array]
) -> bytes:
    """Return a `PredictRequest`. Strings are object arrays of bytes; no `version` is the latest."""
    spec = {"name": model_name, "signature": signature}
    request = _MESSAGES["Request"](model_spec=spec)
    if version is not None:
        request.model_spec.version.value = version
    for name, array in inputs.items():
        values = {"object": array.flat} if array.dtype == object else {"content": array.tobytes()}
        shape = {"dim": [{"value": size} for size in array.shape]}
        tensor = {"dtype": _DTYPE_NUMBERS[array.dtype.name], "shape": shape, **values}
        request.inputs.add(name=name, tensor=tensor)
    return request.SerializeToString()


def parse_response(content: bytes) -> tuple[dict[str, Array], int | None]:
    """Return the outputs of a `PredictResponse`, and the model's version if it is stated."""
    response = _MESSAGES["Response"].FromString(content)
    spec = response.model_spec
    outputs = {output.name: _parse_tensor(output.tensor) for output in response.outputs}
    return outputs, spec.version.value if spec.HasField("version") else None


def _parse_tensor(tensor: Any) -> Array:
    dtype, shape = _DTYPE_NAMES[tensor.dtype], [dim.value for dim in tensor.shape.dim]
    if content := tensor.content:
        return np.frombuffer(content, dtype).reshape(shape).copy()
    return np.fromiter(getattr(tensor, dtype), dtype, math.prod(shape)).reshape(shape)
