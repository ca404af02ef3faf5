"""TFLite exports of builtin ops only."""

import tempfile
from functools import partial

import tensorflow as tf
from ai_edge_litert.schema_py_generated import ModelT

from tfbezier import presets
from tfbezier.errors import Error
from tfbezier.export import float16, linking
from tfbezier.export.archive import write_archive
from tfbezier.export.comparison import measure_conversion_error
from tfbezier.export.flatbuffer import parse_model, serialize_model
from tfbezier.export.tflite_signatures import create_dynamic_signatures, create_static_signatures
from tfbezier.files import PathLike, open_output, write_atomically
from tfbezier.fitting.graph import STROKE_SPEC, fit_strokes
from tfbezier.fitting.runtime import FITTER_SIGNATURE
from tfbezier.inference.endpoints import Endpoint, GeneratorEndpoints, trace_endpoint
from tfbezier.litert import LiteRTModel
from tfbezier.models.encoder import BezierEncoder
from tfbezier.models.generator import Generator
from tfbezier.models.storage import WEIGHTS_SIGNATURE, get_weight_outputs

MAX_ERRORS = {"float32": 0.02, "float16": 0.5, "int8": 8.0}
"""For each precision, the maximum `measure_conversion_error` of an export, in canvas units."""


def export_tflite(
    model: Generator | BezierEncoder,
    path: PathLike,
    precision: str = "float32",
    *,
    static: bool = False,
) -> float:
    """Export a model as a `.tflite` file, which is written only if it agrees with Keras.

    Args:
        model: A Keras generator or stroke encoder.
        path: The output file.
        precision: Of the weights: "float32", "float16" or "int8".
        static: Give a generator one row and constant shapes, for LiteRT.js and `CompiledModel`.

    Returns:
        The median distance between the outputs of the file and of Keras, in canvas units.
    """
    if precision not in MAX_ERRORS:
        raise Error(f"unknown precision {precision!r}; choose from {', '.join(MAX_ERRORS)}")
    with write_atomically(path) as temporary_path:
        if isinstance(model, Generator):
            content = _convert_generator(model, precision, static)
        elif isinstance(model, BezierEncoder) and not static:
            content = _convert_encoder(model, precision)
        else:
            expected = "a Keras generator" + (" for a static export" if static else " or encoder")
            raise Error(f"the model must be {expected}, not a {type(model).__name__}")
        temporary_path.write_bytes(content)
        error = measure_conversion_error(model, LiteRTModel(temporary_path))
        if not error <= MAX_ERRORS[precision]:
            raise Error(f"in {precision} the model differs from Keras by {error:.3g} canvas units")
    return error


def export_preset(model: Generator, path: PathLike) -> None:
    """Write a float32 export from which `load_generator` also loads the Keras model."""
    signature = lambda row: get_weight_outputs(model), {"row": tf.TensorSpec([None], tf.int32)}
    with open_output(path) as file:
        file.write(_convert_generator(model, "float32", False, **{WEIGHTS_SIGNATURE: signature}))


def export_fitter(encoder: BezierEncoder, path: PathLike) -> None:
    """Write the fitter with `encoder` as a `.tflite` file, which `fit` accepts as its encoder."""
    with open_output(path) as file:
        file.write(_convert_signatures([encoder], _create_fitter_signatures(encoder), "float32"))


def _convert_encoder(encoder: BezierEncoder, precision: str) -> bytes:
    signatures = {"infer": (encoder.infer, {"points": tf.TensorSpec([None, encoder.samples, 2])})}
    # Quantization would break the fitter's error bound.
    if precision == "float32":
        signatures |= _create_fitter_signatures(encoder)
    return _convert_signatures([encoder], signatures, precision)


def _create_fitter_signatures(encoder: BezierEncoder) -> dict[str, Endpoint]:
    return {FITTER_SIGNATURE: (partial(fit_strokes, encoder), STROKE_SPEC)}


def _convert_generator(
    model: Generator, precision: str, static: bool, **signatures: Endpoint
) -> bytes:
    endpoints, library = GeneratorEndpoints(model), None
    if model.mode == "curve":
        # The shipped fitter is already converted, and quantization would break its error bound.
        library = parse_model(presets.FITTER.read_bytes())
        output_spec = linking.get_output_spec(library, FITTER_SIGNATURE)
        endpoints.fit_strokes = linking.create_placeholder(FITTER_SIGNATURE, output_spec)
    for name, (function, spec) in endpoints.functions.items():
        traced = trace_endpoint(function, spec)
        signatures[f"shared_{name}"] = traced, spec
        placeholder = linking.create_placeholder(f"shared_{name}", traced.structured_outputs)
        endpoints.functions[name] = placeholder, spec
    signatures |= (create_static_signatures if static else create_dynamic_signatures)(endpoints)
    return _convert_signatures([model, endpoints.encoder], signatures, precision, library)


def _convert_signatures(
    models: list[Generator | BezierEncoder],
    signatures: dict[str, Endpoint],
    precision: str,
    library: ModelT | None = None,
) -> bytes:
    """Return a TFLite file. `signatures` may call those of `library`, which keeps its precision."""
    with tempfile.TemporaryDirectory() as directory:
        write_archive(models, signatures, directory)
        converter = tf.lite.TFLiteConverter.from_saved_model(directory, list(signatures))
        # `link_functions` replaces the placeholder op, and rejects any other.
        converter.allow_custom_ops = True
        if precision == "int8":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converted = parse_model(converter.convert())
    converted_subgraphs = list(converted.subgraphs)
    if library:
        linking.append_library(converted, library)
    linking.link_functions(converted)
    if precision == "float16":
        float16.convert_weights(converted, converted_subgraphs)
    return serialize_model(converted)
