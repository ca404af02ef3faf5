"""The generator classes by mode."""

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.models.curve_generator import CurveGenerator
from tfbezier.models.generator import Generator
from tfbezier.models.lstm_generators import (
    ControlPointGenerator,
    StrokeGenerator,
    WaypointGenerator,
)
from tfbezier.models.storage import load_model
from tfbezier.presets import resolve_generator_file

MODES: dict[str, type[Generator]] = {
    model_class.mode: model_class
    for model_class in (CurveGenerator, ControlPointGenerator, StrokeGenerator, WaypointGenerator)
}


def get_generator_class(mode: str) -> type[Generator]:
    """Return the model class of `mode`."""
    if mode not in MODES:
        raise Error(f"unknown mode {mode!r}; the modes are {', '.join(MODES)}")
    return MODES[mode]


def load_generator(path: PathLike | None = None) -> Generator:
    """Load a generator as a Keras model.

    Args:
        path: A preset ("base", the default, or "small"), a run directory or a `.keras` file.
    """
    return load_model(resolve_generator_file(path), Generator)
