"""Resuming format 1 checkpoints, which stored variables by position and settings as one hash."""

import hashlib
import json
import logging
from collections.abc import Mapping
from typing import Any

from tfbezier.categories import normalize_category
from tfbezier.errors import Error
from tfbezier.models import migration
from tfbezier.sketch import Array
from tfbezier.training.run_directory import RunDirectory
from tfbezier.training.trainer import Trainer, TrainingState

_logger = logging.getLogger(__name__)


def read_format1_state(
    run: RunDirectory, metadata: Mapping[str, Any], trainer: Trainer
) -> TrainingState:
    """Verify that the checkpoint has the trainer's model and data, and return its state."""
    if trainer.recipe.format1_digest is None:
        _logger.warning("%s: its format 1 hash of the data cannot be verified", run.checkpoint)
    elif metadata["identity"] != _compute_identity(trainer.model, trainer.recipe.format1_digest):
        raise Error(f"{run.path}: holds a run with other data or sizes; choose another directory")
    state = TrainingState(metadata["step"], metadata["seconds"], metadata["history"])
    if state.history and run.model.exists():
        # Fitted curves differ between releases, so the best model's loss is measured again.
        trainer.average.load_weights(run.model)
        best = min(state.history, key=lambda entry: entry["valid"])
        state.best = best | {"valid": trainer.compute_validation_loss()}
    return state


def read_format1_variables(arrays: Mapping[str, Array], trainer: Trainer) -> dict[str, Array]:
    """Return the values of `trainer.get_named_variables()` in a format 1 checkpoint."""
    weights = list(migration.list_format1_weights(trainer.model))
    names = weights + [f"average/{name}" for name in weights]
    names += migration.list_format1_optimizer_variables(
        trainer.model, trainer.get_named_variables()
    )
    values = [arrays[name] for name in arrays if name.startswith("arr_")]
    return migration.migrate_format1_values(trainer.model, names, values)


def _compute_identity(model: Any, data_digest: str) -> str:
    config: dict[str, Any] = {"categories": list(map(normalize_category, model.categories))}
    if hyperparameters := getattr(model, "hyperparameters", None):
        # Arguments that format 1 did not have enter the hash only where their values differ.
        implied = migration.migrate_format1_config(type(model), {}).items()
        config |= dict(item for item in hyperparameters.items() if item not in implied)
        config["format"] = 1
    identity = json.dumps([type(model).__name__, config, data_digest], sort_keys=True)
    return hashlib.sha256(identity.encode()).hexdigest()
