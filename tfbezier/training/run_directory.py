"""The files of a training run. Each is written whole or not at all."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock, Timeout

from tfbezier.errors import Error
from tfbezier.files import PathLike, save_figure, write_atomically
from tfbezier.presets import MODEL_FILE
from tfbezier.sketch import Array

if TYPE_CHECKING:
    import keras

CHECKPOINT_FORMAT = 2


class RunDirectory:
    """A checkpoint, the best model, and the losses and samples so far."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.checkpoint = self.path / "checkpoint.npz"
        self.model = self.path / MODEL_FILE
        self.tflite = self.model.with_suffix(".tflite")
        self.history = self.path / "history.json"
        self.plot = self.path / "loss.png"
        self.samples = self.path / "samples.png"

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Create the directory, exclude other runs from it, and delete a killed run's leftovers."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / ".lock", timeout=0):
                for partial_file in self.path.glob(".partial-*"):
                    partial_file.unlink()
                yield
        except Timeout as error:
            raise Error(f"{self.path}: another process is training in this directory") from error

    @contextmanager
    def open_checkpoint(self) -> Iterator[Mapping[str, Array]]:
        """Yield the checkpoint's arrays. A missing or malformed one raises an `Error`."""
        try:
            with np.load(self.checkpoint) as arrays:
                if arrays["format"] > CHECKPOINT_FORMAT:
                    raise ValueError("a later release of tfbezier wrote it")
                yield arrays
        except Error:
            raise
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError) as error:
            cause = str(error).split("\n")[0][:200]
            raise Error(f"{self.checkpoint}: is not a readable checkpoint ({cause})") from error

    def read_metadata(self) -> dict[str, Any] | None:
        """Return the checkpoint's "format" and metadata, or None if a new run can start here."""
        if self.path.is_file():
            raise Error(f"{self.path}: is a file, not a run directory")
        if self.checkpoint.exists():
            with self.open_checkpoint() as arrays:
                key = "progress" if arrays["format"] == 1 else "metadata"
                return {**json.loads(str(arrays[key])), "format": int(arrays["format"])}
        for file in (self.model, self.tflite, self.history, self.plot, self.samples):
            if file.exists():
                raise Error(f"{file}: a new run would replace it; choose another directory")
        return None

    def read_training_fingerprints(self) -> set[int]:
        """Return the fingerprints of the run's training drawings, if its checkpoint has them."""
        if not self.checkpoint.is_file():
            return set()
        with self.open_checkpoint() as arrays:
            return set(np.asarray(arrays.get("fingerprints", [])).tolist())

    def write_checkpoint(self, metadata: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        """Write JSON `metadata` and named `arrays`, all of which must be finite."""
        for name, value in arrays.items():
            if not np.isfinite(value).all():
                raise Error(f"{name} is not finite; rerun with a lower learning rate to resume")
        text = json.dumps(metadata, default=lambda scalar: scalar.item())
        with write_atomically(self.checkpoint) as temporary_path:
            np.savez(temporary_path, format=CHECKPOINT_FORMAT, metadata=text, **arrays)

    def write_model(self, model: keras.Model) -> None:
        """Write `model.keras`, and delete the TFLite file of the previous weights."""
        from tfbezier.models.storage import save_model

        self.tflite.unlink(missing_ok=True)
        save_model(model, self.model)

    def write_history(self, history: Sequence[Mapping[str, float]]) -> None:
        """Write the losses as history.json and loss.png."""
        from matplotlib.figure import Figure

        with write_atomically(self.history) as temporary_path:
            temporary_path.write_text(json.dumps(history, indent=1))
        figure = Figure(figsize=(6, 4), layout="constrained")
        axes, steps = figure.subplots(), [entry["step"] for entry in history]
        for name in ("train", "valid"):
            axes.plot(steps, [entry[name] for entry in history], ".-", label=name)
        axes.set(xlabel="step", ylabel="loss")
        axes.legend()
        save_figure(figure, self.plot)
