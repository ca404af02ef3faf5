"""Lets `keras.saving.load_model` find tfbezier's classes, without importing Keras or them."""

import importlib
from typing import Any

import wrapt

_CLASS_NAMES = {
    "tfbezier.layers": "BernsteinRenderer GaussianMixtureHead THead Transformer",
    "tfbezier.models.classifier": "SketchClassifier",
    "tfbezier.models.curve_generator": "CurveGenerator",
    "tfbezier.models.encoder": "BezierEncoder",
    "tfbezier.models.lstm_generators": "ControlPointGenerator StrokeGenerator WaypointGenerator",
}


class _LazyClass:
    """Imports a class when Keras deserializes it. The import then registers the class itself."""

    def __init__(self, module_name: str, class_name: str) -> None:
        self.module_name, self.class_name = module_name, class_name

    def from_config(self, config: dict[str, Any]) -> Any:
        module = importlib.import_module(self.module_name)
        return getattr(module, self.class_name).from_config(config)


def register_on_keras_import() -> None:
    """Register the classes as soon as Keras is imported, or now if it has been."""
    wrapt.register_post_import_hook(_register_classes, "keras")


def _register_classes(keras: Any) -> None:
    for module_name, names in _CLASS_NAMES.items():
        for name in names.split():
            registry = keras.saving.get_custom_objects()
            registry.setdefault(f"tfbezier>{name}", _LazyClass(module_name, name))
