"""Reading format 1, which stored weights by attribute name and position.

Its curve models have 3 style inputs. The other 11 get zero weights, so samples do not change.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tfbezier.ops.style import STYLE_SIZE
from tfbezier.sketch import Array

_FORMAT1_STYLE_SIZE = 3
ADAM_LAYER_PATTERN = "/(input|output)"
"""Matches the paths of the kernels that Adam optimizes instead of Muon."""

type _Layers = Iterator[tuple[str, str]]


def migrate_format1_config(model_class: type, config: dict[str, Any]) -> dict[str, Any]:
    """Return the constructor arguments for a format 1 configuration."""
    if model_class.__name__ == "SketchClassifier":
        return {"architecture": "sketch-a-net", **config}
    if getattr(model_class, "mode", None) != "curve":
        return config
    added = {"stages": 1, "key_value_heads": 1, "encoder_stages": 0, "prior_width": 128}
    return {**added, "latent_probability": 0.75, "guidance": 0.5, "style_defaults": {}, **config}


def migrate_format1_optimizer(optimizer: Any) -> None:
    """Update the layer names by which an unbuilt Muon optimizer of format 1 selects Adam."""
    if list(optimizer.exclude_layers) == ["entry", "output"]:
        optimizer.exclude_layers = [ADAM_LAYER_PATTERN]


def list_format1_weights(model: Any) -> dict[str, str]:
    """Return each weight's stable name and its format 1 HDF5 path, in format 1's order."""
    names = list(model.get_named_variables())
    paths: dict[str, str] = {}
    for layer_name, group in _list_layers(model):
        own_names = [name for name in names if name.rpartition("/")[0] == layer_name]
        paths |= {name: f"{group}/vars/{i}".lstrip("/") for i, name in enumerate(own_names)}
    return paths


def list_format1_optimizer_variables(model: Any, names: Iterable[str]) -> list[str]:
    """Return those of the stable `names` that belong to the optimizer, in format 1's order."""
    positions = {f"optimizer/{name}": i for i, name in enumerate(list_format1_weights(model))}
    own_names = [name for name in names if name.startswith("optimizer/")]
    return sorted(own_names, key=lambda name: positions.get(name.rpartition("/")[0], -1))


def migrate_format1_values(
    model: Any, names: Iterable[str], values: Sequence[Array]
) -> dict[str, Array]:
    """Pair format 1 `values` with their stable `names`, and add the rows of new style inputs."""
    named_values = dict(zip(names, values, strict=True))
    for name, value in named_values.items():
        if "backbone/condition/kernel" in name:
            index = _FORMAT1_STYLE_SIZE
        elif "latent_model/prior/hidden" in name and value.ndim == 2:
            index = model.width + _FORMAT1_STYLE_SIZE
        else:
            continue
        named_values[name] = np.insert(value, [index] * (STYLE_SIZE - _FORMAT1_STYLE_SIZE), 0, 0)
    return named_values


def read_format1_weights(model: Any, store: Any, variables: Mapping[str, Any]) -> dict[str, Array]:
    """Return the values of `variables` from Keras's weight `store` of a format 1 file."""
    paths = list_format1_weights(model)
    optimizer_names = list_format1_optimizer_variables(model, variables)
    if len(store.get("optimizer")) == len(optimizer_names):
        paths |= {name: f"optimizer/vars/{i}" for i, name in enumerate(optimizer_names)}
    parts = (path.rpartition("vars/") for path in paths.values())
    values = [store.get(group.rstrip("/"))[index] for group, _, index in parts]
    return migrate_format1_values(model, paths, values)


def _list_layers(model: Any) -> _Layers:
    """Yield each layer's stable name and format 1 HDF5 group, in the order of its weights."""
    match getattr(model, "mode", None):
        case "curve":
            yield from _list_curve_layers(model)
        case str(mode):
            yield from _list_lstm_layers(mode)
        case None if hasattr(model, "degrees"):
            for direction in ("forward", "backward"):
                group = f"layers/bidirectional/{direction}_layer/cell"
                yield f"rnn/{direction}_lstm/lstm_cell", group
            yield "t_head", "layers/t_head"
            for i, degree in enumerate(model.degrees):
                yield f"control_head_{degree}", _number_group("control_heads/dense", i)
        case None:
            for kind, name, count in (("conv2d", "conv", 4), ("dense", "dense", 2)):
                for i in range(count):
                    yield f"trunk/{name}_{i}", _number_group(f"layers/sequential/layers/{kind}", i)
            yield "logits", "layers/dense"


def _list_curve_layers(model: Any) -> _Layers:
    yield "category_embedding", "labels"
    yield "backbone/condition", "condition"
    yield "backbone/token_projection", "entry"
    yield "backbone/raster_projection", "layers/dense_2"
    stage = "backbone/transformer/stage_0"
    yield f"{stage}/key_value", "decoder/remember"
    groups = {"query": "ask", "attention_output": "merge", "ffn_up": "widen", "ffn_down": "narrow"}
    for name, group in groups.items():
        for i in range(model.depth + 1):
            yield f"{stage}/{name}_{i}", _number_group(f"decoder/{group}/dense", i)
    yield "head/output_kind", "head/kind"
    for part, group in (("end", "end"), ("handle1", "shape"), ("handle2", "bend")):
        yield f"head/{part}_hidden", f"head/{group}_hidden"
        yield f"head/{part}/output", f"head/{part}/project"
    for i, name in enumerate(("token_projection", "hidden", "posterior", "output_layout"), 3):
        yield f"latent_model/{name}", f"layers/dense_{i}"
    prior, indices = "layers/code_prior", range(len(model.latent_model.prior.mixtures))
    for i in indices:
        yield f"latent_model/prior/hidden_{i}", _number_group(f"{prior}/hidden/dense", i)
    for i in indices:
        group = _number_group(f"{prior}/parts/mixture", i)
        yield f"latent_model/prior/mixture_{i}/output", f"{group}/project"


def _list_lstm_layers(mode: str) -> _Layers:
    yield "latent_model", ""
    for name, group in (
        ("latent_model/forward", "forward"),
        ("latent_model/backward", "backward"),
        ("backbone/lstm", "decoder"),
    ):
        yield name, group
        yield f"{name}/input", f"{group}/entry"
    yield "latent_model/posterior", "layers/dense"
    yield "category_embedding", "labels"
    yield "backbone/input_state", "layers/dense_1"
    yield "backbone/input_gates", "layers/dense_2"
    yield "head/output_stop" if mode == "stroke" else "head/output_pen", "layers/dense_3"
    yield "head/mixture/output", "curve/project" if mode == "stroke" else "layers/mixture/project"


def _number_group(group: str, index: int) -> str:
    return f"{group}_{index}" if index else group
