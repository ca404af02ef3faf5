"""Function calls in TFLite models.

The converter inlines every function. A function that several signatures use would be converted,
stored and prepared once for each, so they call it through a placeholder op instead, which
`link_functions` replaces after conversion.
"""

from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tfbezier.errors import Error
from tfbezier.export.flatbuffer import add_constant, add_operator_code
from tfbezier.inference.endpoints import Tensors

_PLACEHOLDER_OP = b"PyFuncStateless"
_SUBGRAPH_FIELDS = (
    "condSubgraphIndex",
    "bodySubgraphIndex",
    "thenSubgraphIndex",
    "elseSubgraphIndex",
)


def create_placeholder(
    signature: str, output_spec: Mapping[str, tf.TensorSpec]
) -> Callable[..., Tensors]:
    """Return a graph function that is a placeholder for a call to `signature`."""
    names = sorted(output_spec)

    def call_signature(**inputs: tf.Tensor) -> Tensors:
        outputs = tf.raw_ops.PyFuncStateless(
            input=[inputs[name] for name in sorted(inputs)],
            token=signature,
            Tout=[output_spec[name].dtype for name in names],
        )
        return {name: _declare_shape(x, output_spec[name].shape) for name, x in zip(names, outputs)}

    return call_signature


def _declare_shape(value: tf.Tensor, shape: tf.TensorShape) -> tf.Tensor:
    """The converter ignores `set_shape`, but infers shapes from a reshape."""
    return tf.reshape(value, [size or tf.shape(value)[axis] for axis, size in enumerate(shape)])


def get_output_spec(model: schema.ModelT, signature: str) -> dict[str, tf.TensorSpec]:
    """Return the shapes and dtypes of the outputs of a signature."""
    (definition,) = (d for d in model.signatureDefs if d.signatureKey.decode() == signature)
    dtypes = {getattr(schema.TensorType, x.upper()): x for x in ("float32", "int32", "int64")}
    spec = {}
    for output in definition.outputs:
        tensor = model.subgraphs[definition.subgraphIndex].tensors[output.tensorIndex]
        sizes = tensor.shape if tensor.shapeSignature is None else tensor.shapeSignature
        shape = [None if size < 0 else size for size in sizes]
        spec[output.name.decode()] = tf.TensorSpec(shape, dtypes[tensor.type])
    return spec


def append_library(model: schema.ModelT, library: schema.ModelT) -> None:
    """Move the signatures of `library`, with all that they refer to, into `model`."""
    subgraph_offset = len(model.subgraphs)
    for subgraph in library.subgraphs:
        for tensor in subgraph.tensors:
            tensor.buffer += len(model.buffers)
        for operator in subgraph.operators or ():
            operator.opcodeIndex += len(model.operatorCodes)
            options = operator.builtinOptions
            for field in _SUBGRAPH_FIELDS:
                if hasattr(options, field):
                    setattr(options, field, getattr(options, field) + subgraph_offset)
    for definition in library.signatureDefs:
        definition.subgraphIndex += subgraph_offset
    model.buffers += library.buffers
    model.operatorCodes += library.operatorCodes
    model.subgraphs += library.subgraphs
    model.signatureDefs += library.signatureDefs


def link_functions(model: schema.ModelT) -> None:
    """Replace each placeholder with a call, and remove the signatures that are called.

    TFLite has no call op, so a call is an IF with the same subgraph in both branches.
    """
    definitions = {d.signatureKey.decode(): d for d in model.signatureDefs}
    if_index, called = add_operator_code(model, schema.BuiltinOperator.IF), set()
    for subgraph in model.subgraphs:
        for operator in subgraph.operators or ():
            custom_code = model.operatorCodes[operator.opcodeIndex].customCode
            if custom_code is None:
                continue
            if custom_code != _PLACEHOLDER_OP:
                raise Error(f"TFLite has no builtin op for {custom_code.decode()}")
            definition = definitions[flexbuffers.Loads(bytes(operator.customOptions))["token"]]
            called.add(definition)
            condition = add_constant(model, subgraph, np.array([True]))
            operator.inputs, operator.customOptions = [condition, *operator.inputs], None
            operator.opcodeIndex = if_index
            operator.builtinOptionsType = schema.BuiltinOptions.IfOptions
            operator.builtinOptions = schema.IfOptionsT(*[definition.subgraphIndex] * 2)
    for definition in called:
        model.signatureDefs.remove(definition)
        subgraph = model.subgraphs[definition.subgraphIndex]
        subgraph.inputs, subgraph.outputs = (
            [entry.tensorIndex for entry in sorted(entries, key=lambda entry: entry.name)]
            for entries in (definition.inputs, definition.outputs)
        )
    model.operatorCodes = [
        model.operatorCodes[if_index] if code.customCode else code for code in model.operatorCodes
    ]
