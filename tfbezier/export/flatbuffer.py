"""Editing a converted TFLite model, and serializing it compactly."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tfbezier.litert import append_checksum
from tfbezier.sketch import Array

_BUFFER_ALIGNMENT = 16


class _AlignedBuffer(schema.BufferT):
    """A constant that LiteRT can use in place. The generated class ignores the alignment."""

    def Pack(self, builder: flatbuffers.Builder) -> int:
        if self.data is not None:
            builder.Prep(_BUFFER_ALIGNMENT, len(self.data))
        return super().Pack(builder)


def parse_model(content: bytes) -> schema.ModelT:
    """Return an editable model."""
    return schema.ModelT.InitFromPackedBuf(content, 0)


def add_operator_code(model: schema.ModelT, builtin_code: int, version: int = 1) -> int:
    """Declare a builtin op, and return its index."""
    deprecated_code = min(builtin_code, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES)
    model.operatorCodes.append(schema.OperatorCodeT(deprecated_code, None, version, builtin_code))
    return len(model.operatorCodes) - 1


def add_constant(model: schema.ModelT, subgraph: schema.SubGraphT, value: Array) -> int:
    """Add a constant tensor to `subgraph`, and return its index."""
    model.buffers.append(schema.BufferT(value.view(np.uint8).ravel()))
    tensor_type = getattr(schema.TensorType, value.dtype.name.upper())
    subgraph.tensors.append(schema.TensorT(value.shape, tensor_type, len(model.buffers) - 1))
    return len(subgraph.tensors) - 1


def serialize_model(model: schema.ModelT) -> bytes:
    """Return the model with each constant once and aligned, no tensor names, and a checksum."""
    # Buffer 0 is the empty one, which all tensors that are not constant refer to.
    indices = {b"": 0}
    tensors = [tensor for subgraph in model.subgraphs for tensor in subgraph.tensors]
    for owner in (*tensors, *(model.metadata or ())):
        data = model.buffers[owner.buffer].data
        owner.buffer = indices.setdefault(b"" if data is None else data.tobytes(), len(indices))
    for tensor in tensors:
        # Signatures have names of their own.
        tensor.name = ""
    model.buffers = [
        _AlignedBuffer(np.frombuffer(data, np.uint8) if data else None) for data in indices
    ]
    builder = flatbuffers.Builder(sum(map(len, indices)) + (2 << 20))
    builder.Finish(model.Pack(builder), b"TFL3")
    return append_checksum(bytes(builder.Output()))
