"""Rewriting a SavedModel's graph so that a server warms up quickly.

For each signature, a session copies the function library many times, inlines every call and loop,
and runs Grappler on the result. This rewrite shrinks the library and prevents the inlining.
"""

from collections.abc import Iterable
from pathlib import Path

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

_DEVICE = "/device:CPU:0"
_PURE_OPS = {"Const", "ExpandDims", "Pack", "Shape", "StridedSlice"}
"""The stateless ops that tracing repeats most."""


def simplify_saved_model(directory: Path) -> None:
    """Make the functions of the SavedModel in `directory` small, and opaque to the optimizers."""
    path = directory / "saved_model.pb"
    saved_model = SavedModel.FromString(path.read_bytes())
    (meta_graph,) = saved_model.meta_graphs
    # There are no tables to initialize, and running the empty op costs as much as a signature.
    del meta_graph.signature_def["__saved_model_init_op"]
    functions = {f.signature.name: f for f in meta_graph.graph_def.library.function}
    for node in _find_calls(meta_graph.graph_def.node):
        node.op, node.device = node.attr["f"].func.name, _DEVICE
        node.ClearField("attr")
        functions[node.op].attr["_noinline"].b = True
    for function in functions.values():
        _merge_equal_nodes(function)
        _prevent_inlining(function)
        _remove_annotations(function)
        # Grappler skips functions with this attribute.
        function.attr["_tf_data_function"].b = True
    path.write_bytes(saved_model.SerializeToString(deterministic=True))


def _find_calls(nodes: Iterable[NodeDef]) -> list[NodeDef]:
    """Return the function calls, except those that save and restore the variables."""
    calls = (node for node in nodes if node.op.endswith("PartitionedCall"))
    return [node for node in calls if "_traced_" not in node.attr["f"].func.name]


def _prevent_inlining(function: FunctionDef) -> None:
    """Make each call a RemoteCall to the same device, which no optimizer looks into.

    A function's name as the op, as in the main graph, would fail in `tf.saved_model.load`.
    """
    calls = _find_calls(function.node_def)
    for node in calls:
        node.op = "RemoteCall"
        node.input.insert(0, "call_target:output:0")
        for name in set(node.attr) - {"f", "Tin", "Tout"}:
            del node.attr[name]
    if calls:
        target = tf.make_tensor_proto(_DEVICE)
        attributes = {"dtype": {"type": target.dtype}, "value": {"tensor": target}}
        function.node_def.add(name="call_target", op="Const", attr=attributes)


def _merge_equal_nodes(function: FunctionDef) -> None:
    """Eliminate common subexpressions of `_PURE_OPS`. The nodes are in topological order."""
    outputs = {
        x.partition(":")[0] for x in (*function.ret.values(), *function.control_ret.values())
    }
    first_names: dict[tuple[object, ...], str] = {}
    renames: dict[str, str] = {}
    for node in function.node_def:
        for index, reference in enumerate(node.input):
            name = reference.removeprefix("^").partition(":")[0]
            node.input[index] = reference.replace(name, renames.get(name, name), 1)
        if node.op in _PURE_OPS and node.name not in outputs:
            attributes = sorted((key, x.SerializeToString()) for key, x in node.attr.items())
            key = node.op, *node.input, *attributes
            renames[node.name] = first_names.setdefault(key, node.name)
    kept_nodes = [x for x in function.node_def if renames.get(x.name, x.name) == x.name]
    function.ClearField("node_def")
    function.node_def.extend(kept_nodes)


def _remove_annotations(function: FunctionDef) -> None:
    """Remove inferred shapes, debugging information, and the requests to inline loops."""
    function.attr.pop("_input_shapes", None)
    function.ClearField("arg_attr")
    for node in function.node_def:
        node.attr.pop("_output_shapes", None)
        node.attr.pop("_lower_using_switch_merge", None)
        node.ClearField("experimental_debug_info")
