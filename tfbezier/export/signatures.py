"""The SavedModel's signatures: the generator's endpoints with validated inputs."""

from collections.abc import Callable, Sequence
from functools import partial

import tensorflow as tf

from tfbezier.export.validation import (
    assert_all,
    look_up_categories,
    validate_inputs,
    with_dependencies,
)
from tfbezier.fitting import graph
from tfbezier.fitting.packed import fit_packed
from tfbezier.geometry.polyline_batch import PACKED_SPEC
from tfbezier.inference import limits
from tfbezier.inference.endpoints import (
    STYLE_SPEC,
    Endpoint,
    GeneratorEndpoints,
    Tensors,
    trace_endpoint,
)
from tfbezier.models.encoder import BezierEncoder
from tfbezier.sketch import HANDLE
from tfbezier.style import MODEL_DEFAULT

_MAX_HANDLE_COUNT = 10_000


def _create_fit_signature(fit_strokes: Callable[..., Tensors]) -> Endpoint:
    """Return points to curves, as `tfbezier fit`. A tolerance of 0 is the default for its row."""
    options = {"tolerance": tf.TensorSpec([None]), "max_degree": tf.TensorSpec([None], tf.int32)}
    fit = partial(fit_packed, graph.TENSORFLOW_OPS, fit_strokes)
    return lambda **inputs: fit(**validate_inputs(inputs)), PACKED_SPEC | options


def create_encoder_signatures(encoder: BezierEncoder) -> dict[str, Endpoint]:
    """Return each signature of a stroke encoder's SavedModel by name."""
    return dict.fromkeys(["serving_default", "fit"], _create_fit_signature(_trace_fitter(encoder)))


def _trace_fitter(encoder: BezierEncoder) -> Callable[..., Tensors]:
    return trace_endpoint(partial(graph.fit_strokes, encoder), graph.STROKE_SPEC)


def create_generator_signatures(generator: GeneratorEndpoints) -> dict[str, Endpoint]:
    """Return each signature of a generator's SavedModel by name."""
    generator.fit_strokes = _trace_fitter(generator.encoder)
    for name, (function, spec) in generator.functions.items():
        generator.functions[name] = trace_endpoint(function, spec), spec
    metadata = generator.metadata
    endpoints = {name: (trace_endpoint(*x), x[1]) for name, x in generator.get_endpoints().items()}
    token_limits = {"complete": metadata.max_prompt_length, "encode": limits.MAX_ENCODED_TOKENS}

    def wrap_endpoint(name: str, has_style: bool = False) -> Endpoint:
        function, spec = endpoints[name]
        spec = dict(spec)
        if not has_style and STYLE_SPEC.keys() <= spec.keys():
            function = partial(_call_with_default_style, function)
            spec = {key: value for key, value in spec.items() if key not in STYLE_SPEC}
        if "category" in spec:
            spec["category"] = tf.TensorSpec([None], tf.string)
        return _add_validation(function, metadata.categories, token_limits.get(name)), spec

    def describe_model(row: tf.Tensor) -> Tensors:
        row = validate_inputs({"row": row})["row"]
        return {"description": tf.fill(tf.shape(row)[:1], metadata.to_json())}

    return {
        "serving_default": wrap_endpoint("sample"),
        "sample_with_style": wrap_endpoint("sample", has_style=True),
        "decode": wrap_endpoint("decode"),
        "complete": wrap_endpoint("complete"),
        "complete_with_style": wrap_endpoint("complete", has_style=True),
        "encode": wrap_endpoint("encode"),
        "describe": (describe_model, {"row": tf.TensorSpec([None], tf.int32)}),
        "fit": _create_fit_signature(generator.fit_strokes),
    }


def _call_with_default_style(function: Callable[..., Tensors], **inputs: tf.Tensor) -> Tensors:
    default = tf.fill(tf.shape(inputs["seed"]), MODEL_DEFAULT)
    return function(**inputs, **dict.fromkeys(STYLE_SPEC, default))


def _add_validation(
    function: Callable[..., Tensors],
    categories: Sequence[str],
    max_token_count: int | None,
) -> Callable[..., Tensors]:
    def call_validated(**inputs: tf.Tensor) -> Tensors:
        inputs = validate_inputs(inputs, allow_handles=True)
        if "category" in inputs:
            inputs["category"] = look_up_categories(inputs["category"], categories)
        if max_token_count is None:
            return function(**inputs)
        lengths, limit = inputs["lengths"], limits.MAX_PROMPT_POINTS
        message = limits.format_length_error(max_token_count)
        # Each handle becomes many points, so a drawing that has far too many is not flattened.
        is_handle = tf.sequence_mask(lengths, tf.shape(inputs["roles"])[1]) & (
            inputs["roles"] == HANDLE
        )
        checks = [
            assert_all(lengths <= limit, f"lengths must be at most {limit} in this signature"),
            assert_all(tf.math.count_nonzero(is_handle, 1) <= _MAX_HANDLE_COUNT, message),
        ]
        if "seed" not in inputs:
            checks.append(assert_all(lengths > 0, "a blank drawing has no latent vector"))
        outputs = function(**with_dependencies(checks, inputs))
        check = assert_all(outputs["token_count"] <= max_token_count, message)
        return with_dependencies([check], outputs)

    return call_validated
