"""Saving and loading Keras models."""

import json
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfbezier.errors import Error
from tfbezier.files import PathLike, write_atomically
from tfbezier.litert import LiteRTModel
from tfbezier.presets import resolve_model_file

WEIGHTS_SIGNATURE = "weights"
type _SavedModel = tuple[dict[str, Any], Callable[[Any], None]]
"""A serialized model, and a function that loads the weights into it."""


def load_model[Model: keras.Model](path: PathLike, *model_classes: type[Model]) -> Model:
    """Load a model of one of `model_classes` from a `.keras` file, run directory or preset file.

    Unlike `keras.saving.load_model`, it builds no other class and verifies the checksums.
    """
    file = resolve_model_file(path)
    try:
        saved, load_weights = (_open_preset if file.suffix == ".tflite" else _open_archive)(file)
        saved_class: Any = keras.saving.get_registered_object(saved["registered_name"])
        if any(base in model_classes for base in getattr(saved_class, "__mro__", ())):
            model: Model = saved_class.from_config(saved["config"])
            load_weights(model)
            if not all(np.isfinite(weight).all() for weight in model.get_weights()):
                raise ValueError("its weights are not finite")
            return model
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, OSError) as error:
        cause = str(error).strip().removeprefix(f"{file}: ").split("\n")[0][:200]
        raise Error(f"{file}: is not a readable tfbezier model ({cause})") from error
    expected = " or ".join(model_class.__name__ for model_class in model_classes)
    raise Error(f"{file}: holds a {saved.get('class_name')}, not a {expected}")


def save_model(model: keras.Model, path: PathLike) -> None:
    """Write a `.keras` file atomically."""
    with write_atomically(path) as temporary_path:
        model.save(temporary_path)


def get_weight_outputs(model: Any) -> dict[str, tf.Tensor]:
    """Return the outputs of a preset's `WEIGHTS_SIGNATURE`: the configuration and the weights."""
    config = json.dumps(keras.saving.serialize_keras_object(model)).encode()
    outputs = {"config": tf.constant(np.frombuffer(config, np.uint8))}
    for name, weight in model.get_named_variables().items():
        # TFLite stores a kernel transposed, and equal constants share one buffer.
        is_kernel = name.endswith("/kernel")
        outputs[name.replace("/", ".")] = (tf.transpose if is_kernel else tf.identity)(weight.value)
    return outputs


def _open_archive(file: Path) -> _SavedModel:
    with zipfile.ZipFile(file) as archive:
        if member := archive.testzip():
            raise ValueError(f"{member} is damaged")
        return json.loads(archive.read("config.json")), lambda model: model.load_weights(file)


def _open_preset(file: Path) -> _SavedModel:
    litert_model = LiteRTModel(file)
    if WEIGHTS_SIGNATURE not in litert_model.signatures:
        raise ValueError("a TFLite export has no Keras model; use the .keras file")
    outputs = litert_model.call(WEIGHTS_SIGNATURE, row=np.zeros(1, np.int32))

    def load_weights(model: Any) -> None:
        for name, weight in model.get_named_variables().items():
            value = outputs[name.replace("/", ".")]
            weight.assign(value.T if name.endswith("/kernel") else value)

    return json.loads(outputs["config"].tobytes()), load_weights
