"""Writing graph functions as a SavedModel that TensorFlow's C++ loader can run."""

from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from tfbezier.files import PathLike
from tfbezier.graphs import trace_function
from tfbezier.inference.endpoints import Endpoint, Tensors, trace_endpoint


def write_archive(
    models: Sequence[keras.Model], signatures: dict[str, Endpoint], output_directory: PathLike
) -> None:
    """Save `signatures`, which use the weights of `models`.

    `tf.saved_model.save` on Keras 3 objects gives files whose variables only Python can find.
    """
    archive = keras.export.ExportArchive()
    for model in models:
        archive.track(model)
    for name, signature in signatures.items():
        archive.add_endpoint(name, _trace_signature(*signature))
    archive.write_out(str(output_directory), verbose=False)


def _trace_signature(
    function: Callable[..., Tensors], spec: dict[str, tf.TensorSpec]
) -> Callable[..., object]:
    named_spec = {name: tf.TensorSpec(s.shape, s.dtype, name) for name, s in spec.items()}
    # Saving traces a `tf.function` again, but not the concrete functions that it calls.
    concrete_function = trace_endpoint(function, spec)
    traced = trace_function(
        lambda inputs: concrete_function(**inputs), input_signature=[named_spec]
    )
    traced.get_concrete_function()
    return traced
