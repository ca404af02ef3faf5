"""The shipped weights, and the files that model names and paths refer to.

docs/model-card.md says how each preset was made, and credits the data.
"""

from collections.abc import Mapping
from pathlib import Path

from tfbezier.errors import Error
from tfbezier.files import PathLike

DIRECTORY = Path(__file__).parent
ENCODER = DIRECTORY / "encoder.keras"
FITTER = DIRECTORY / "fitter.tflite"
CLASSIFIER = DIRECTORY / "classifier.keras"
CLASSIFIER_TFLITE = DIRECTORY / "classifier.tflite"
GENERATORS = {"base": "base.tflite", "small": "small.tflite", "pretrained": "base.tflite"}
"""Each file also gives the Keras model its weights, so they are shipped once."""

MODEL_FILE = "model.keras"
"""The name of the best model in a run directory."""


def resolve_preset(name: str, presets: Mapping[str, str]) -> Path:
    """Return the file of the preset `name`, given the file name of each of `presets`."""
    if name not in presets:
        raise Error(f"unknown preset {name!r}; the presets are: {', '.join(presets) or 'none'}")
    return DIRECTORY / presets[name]


def resolve_model_file(path: PathLike) -> Path:
    """Return `path` if it is a file, or the Keras model in it if it is a run directory."""
    file = Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise Error(f"{file}: no such model")
    return file


def resolve_generator_file(model: PathLike | None, prefer_tflite: bool = False) -> Path:
    """Return the file of a generator preset (by default "base"), run directory or file.

    A run directory that has a preset's name takes precedence, except for "pretrained". With
    `prefer_tflite`, a run directory gives its `.tflite` file unless that is outdated.
    """
    name = "pretrained" if model is None else model
    if name in GENERATORS and (name == "pretrained" or not Path(name, MODEL_FILE).is_file()):
        return resolve_preset(str(name), GENERATORS)
    file = resolve_model_file(name)
    tflite_file = file.with_suffix(".tflite")
    is_current = tflite_file.is_file() and tflite_file.stat().st_mtime >= file.stat().st_mtime
    return tflite_file if prefer_tflite and Path(name).is_dir() and is_current else file
