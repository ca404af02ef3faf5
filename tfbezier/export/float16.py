"""Storing the weights of a converted TFLite model as float16."""

from collections.abc import Collection

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tfbezier.export.flatbuffer import add_constant, add_operator_code

_MIN_WEIGHT_COUNT = 1024
"""Smaller constants keep their precision, as in the converter's int8 quantization."""


def convert_weights(model: schema.ModelT, subgraphs: Collection[schema.SubGraphT]) -> None:
    """Replace each large float32 matrix in `subgraphs` with a float16 one and a DEQUANTIZE op.

    The converter's own option also rounds epsilons and limits, which float16 cannot hold.
    No subgraph or operator may be added afterwards, because the metadata refers to them by index.
    """
    opcode_index = add_operator_code(model, schema.BuiltinOperator.DEQUANTIZE, version=3)
    # LiteRT's format is a list of varints: its version, then a list of edges for each subgraph.
    values = [1, len(model.subgraphs)]
    for subgraph in model.subgraphs:
        edges = (
            _insert_dequantization(model, subgraph, opcode_index) if subgraph in subgraphs else []
        )
        # Operator indices are zigzag-encoded, which doubles those that are not negative.
        values += [len(edges), *(2 * index for edge in edges for index in edge)]
    model.buffers.append(schema.BufferT(np.frombuffer(b"".join(map(_encode_varint, values)), "B")))
    model.metadata.append(schema.MetadataT("model_control_dependencies", len(model.buffers) - 1))


def _insert_dequantization(
    model: schema.ModelT, subgraph: schema.SubGraphT, opcode_index: int
) -> list[tuple[int, int]]:
    """Convert the weights of `subgraph`, and return control edges between its operators.

    XNNPACK dequantizes once, at load time. But it would put every DEQUANTIZE op in its first
    partition, and LiteRT would then reserve a float32 output for each, and copy them all whenever
    the attention cache grows. The edges delay each op until its consumer's other inputs are ready,
    which keeps both in one partition.
    """
    operators: list[schema.OperatorT] = []
    producers: dict[int, int] = {}
    edges = []
    for operator in subgraph.operators or ():
        predecessors = [producers[index] for index in operator.inputs if index in producers]
        for index in operator.inputs:
            # An optional input that is absent has the index -1.
            if index >= 0 and _is_weight(model, tensor := subgraph.tensors[index]):
                value = model.buffers[tensor.buffer].data.view(np.float32).reshape(tensor.shape)
                inputs, tensor.buffer = [add_constant(model, subgraph, value.astype(np.float16))], 0
                edges += [(predecessor, len(operators)) for predecessor in predecessors]
                operators.append(schema.OperatorT(opcode_index, inputs, [index]))
        producers |= dict.fromkeys(operator.outputs, len(operators))
        operators.append(operator)
    subgraph.operators = operators
    return edges


def _is_weight(model: schema.ModelT, tensor: schema.TensorT) -> bool:
    data = model.buffers[tensor.buffer].data
    is_float = tensor.type == schema.TensorType.FLOAT32 and data is not None
    return is_float and len(tensor.shape) == 2 and len(data) >= 4 * _MIN_WEIGHT_COUNT


def _encode_varint(value: int) -> bytes:
    return (
        bytes([value]) if value < 128 else bytes([value % 128 + 128]) + _encode_varint(value >> 7)
    )
