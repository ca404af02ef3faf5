"""The signatures of a generator's TFLite file."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tfbezier.inference.decoding import clip_value
from tfbezier.inference.endpoints import (
    SAMPLING_SPEC,
    Endpoint,
    GeneratorEndpoints,
    Tensors,
    create_token_spec,
)
from tfbezier.limits import MAX_COORDINATE

STATIC_POINT_COUNT = 4096
"""The width of "points" and "roles", as inputs and outputs, in a static export."""
_MAX_TOKEN_VALUE = 1e4


def create_dynamic_signatures(endpoints: GeneratorEndpoints) -> dict[str, Endpoint]:
    """Return signatures for batches of any size: the endpoints, and those of format 1."""
    model = endpoints.model

    def generate_curves(informed: tf.Tensor, **inputs: tf.Tensor) -> Tensors:
        return endpoints.generate_curves(**inputs, has_latent=informed)

    token_spec = create_token_spec(model)
    generate_spec = {
        **SAMPLING_SPEC,
        "z": tf.TensorSpec([None, model.latent]),
        "informed": tf.TensorSpec([None]),
        "prompt": token_spec["tokens"],
        "prompt_lengths": token_spec["lengths"],
    }
    signatures: dict[str, Endpoint] = {
        "generate": (generate_curves, generate_spec),
        "posterior": (endpoints.encode_tokens, token_spec),
    }
    return _create_signatures(endpoints) | {k: _sanitize_inputs(*v) for k, v in signatures.items()}


def create_static_signatures(endpoints: GeneratorEndpoints) -> dict[str, Endpoint]:
    """Return signatures for one row, with constant shapes and no int64 input.

    LiteRT.js and `CompiledModel` require both.
    """
    return {name: _fix_shapes(*x) for name, x in _create_signatures(endpoints).items()}


def _create_signatures(endpoints: GeneratorEndpoints) -> dict[str, Endpoint]:
    text = np.frombuffer(endpoints.metadata.to_json(), np.uint8).astype(np.int32)

    def describe_model(row: tf.Tensor) -> Tensors:
        return {"description": tf.tile(text[None], [tf.shape(row)[0], 1])}

    signatures = {name: _sanitize_inputs(*x) for name, x in endpoints.get_endpoints().items()}
    return signatures | {"describe": (describe_model, {"row": tf.TensorSpec([None], tf.int32)})}


def _sanitize_inputs(function: Callable[..., Tensors], spec: dict[str, tf.TensorSpec]) -> Endpoint:
    """Clip coordinates, since TFLite has no assertions. A wrong shape fails in a reshape."""

    def call_sanitized(**inputs: tf.Tensor) -> Tensors:
        batch_size = tf.shape(inputs["seed" if "seed" in inputs else "lengths"])[0]
        for name, value in inputs.items():
            width = tf.shape(inputs["roles"] if name == "points" else value)[1:2]
            sizes = [size or width[0] for size in value.shape[1:]]
            value = tf.reshape(value, [batch_size, *sizes])
            if name in ("points", "prompt", "tokens"):
                limit = MAX_COORDINATE if name == "points" else _MAX_TOKEN_VALUE
                value = clip_value(value, -limit, limit)
            inputs[name] = value
        return function(**inputs)

    if "points" in spec:
        spec = spec | {"points": tf.TensorSpec(spec["points"].shape, tf.float32)}
    return call_sanitized, spec


def _fix_shapes(function: Callable[..., Tensors], spec: dict[str, tf.TensorSpec]) -> Endpoint:
    def get_static_shape(shape: tf.TensorShape) -> list[int]:
        return [1, *(size or STATIC_POINT_COUNT for size in shape[1:])]

    def call_padded(**inputs: tf.Tensor) -> Tensors:
        outputs = function(**{name: tf.cast(x, spec[name].dtype) for name, x in inputs.items()})
        for name, value in outputs.items():
            shape = get_static_shape(value.shape)
            if name.endswith(("points", "roles")):
                paddings = [[0, 0], [0, STATIC_POINT_COUNT], [0, 0]][: len(shape)]
                value = tf.gather(tf.pad(value, paddings), range(STATIC_POINT_COUNT), axis=1)
            elif name.endswith("lengths"):
                value = tf.minimum(value, STATIC_POINT_COUNT)
            outputs[name] = tf.reshape(value, shape)
        return outputs

    static_spec = {
        name: tf.TensorSpec(get_static_shape(s.shape), tf.int32 if s.dtype.is_integer else s.dtype)
        for name, s in spec.items()
    }
    return call_padded, static_spec
