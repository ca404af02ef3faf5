"""Starting, resuming and extending a run in its directory."""

import logging
import sys
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

import tensorflow as tf
from tqdm import tqdm

from tfbezier.errors import Error
from tfbezier.models.base import BaseModel
from tfbezier.models.storage import load_model
from tfbezier.training import migration
from tfbezier.training.cluster import get_cluster
from tfbezier.training.options import Options
from tfbezier.training.recipe import Recipe
from tfbezier.training.run_directory import RunDirectory
from tfbezier.training.trainer import Trainer, TrainingState

CHECKPOINT_INTERVAL_SECONDS = 60

_logger = logging.getLogger(__name__)


def train_model[Model: BaseModel](
    recipe: Recipe[Model], run: RunDirectory, options: Options
) -> Model:
    """Train in `run`, from its checkpoint if it has one, and return the best model.

    Call `get_cluster()` before preparing `recipe`: workers must connect before TensorFlow runs.
    """
    cluster = get_cluster()
    with run.acquire_lock() if cluster.is_chief else nullcontext():
        trainer = Trainer(recipe, options)
        if saved := run.read_metadata():
            _restore_checkpoint(trainer, run, saved)
        elif recipe.initialize_model:
            recipe.initialize_model(trainer.average)
            trainer.model.set_weights(trainer.average.get_weights())
        if cluster.all_reduce_mean(trainer.state.step) != trainer.state.step:
            raise Error(f"{run.path}: workers see different checkpoints; share this directory")
        if saved and trainer.is_finished():
            _report_finished_run(trainer, run, saved)
        elif cluster.is_chief:
            _train_and_write_files(trainer, run)
        else:
            for _ in trainer.iterate_steps():
                pass
        return load_model(run.model, type(trainer.model)) if cluster.is_chief else trainer.average


def _train_and_write_files(trainer: Trainer, run: RunDirectory) -> None:
    """Write the checkpoint every minute, and all of the run's files after each validation."""
    if not run.checkpoint.exists():
        # The checkpoint marks the directory as a run, which readers of sketches then skip.
        _write_checkpoint(trainer, run)
    state, checkpoint_time = trainer.state, time.monotonic()
    with tqdm(
        total=1.0,
        initial=trainer.get_progress(),
        bar_format="training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        disable=None if _logger.isEnabledFor(logging.INFO) else True,
    ) as bar:
        for loss, is_validated in trainer.iterate_steps():
            bar.set_postfix_str(f"step {state.step}, loss {loss:.4g}", refresh=False)
            bar.update(trainer.get_progress() - bar.n)
            if is_validated:
                _write_validation(trainer, run)
            elif time.monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS:
                _write_checkpoint(trainer, run)
                checkpoint_time = time.monotonic()
    if state.best and state.best["step"] < state.step:
        message = "%s: has the weights of step %d of %d, whose validation loss is the lowest"
        _logger.info(message, run.model, state.best["step"], state.step)


def _write_validation(trainer: Trainer, run: RunDirectory) -> None:
    entry = trainer.state.history[-1]
    is_best = entry is trainer.state.best
    message = "step {step}: loss {train:.4g}, validation {valid:.4g}".format(**entry)
    with tqdm.external_write_mode(sys.stderr):
        _logger.info("%s%s", message, " (saved)" if is_best else "")
    if is_best:
        run.write_model(trainer.average)
    run.write_history(trainer.state.history)
    _write_checkpoint(trainer, run)
    if is_best and trainer.recipe.write_preview:
        trainer.recipe.write_preview(trainer.average, run.samples)
    if trainer.options.tensorboard:
        with tf.summary.create_file_writer(str(run.path / "tensorboard")).as_default(entry["step"]):
            for name in ("train", "valid"):
                tf.summary.scalar(f"loss/{name}", entry[name])


def _get_settings(trainer: Trainer) -> dict[str, Any]:
    """Return what a checkpoint records of the recipe and options, to compare with a rerun's."""
    recipe, options, model_name = trainer.recipe, trainer.options, type(trainer.model).__name__
    return {
        "identity": {"model": model_name, **recipe.identity, "seed": options.seed},
        "optimization": {"learning_rate": trainer.peak_rate, "batch_size": recipe.batch_size},
        "duration": [options.steps, options.minutes, options.patience],
    }


def _write_checkpoint(trainer: Trainer, run: RunDirectory) -> None:
    arrays = {name: variable.numpy() for name, variable in trainer.get_named_variables().items()}
    arrays["fingerprints"] = trainer.recipe.fingerprints
    run.write_checkpoint(_get_settings(trainer) | {"state": asdict(trainer.state)}, arrays)


def _restore_checkpoint(trainer: Trainer, run: RunDirectory, saved: Mapping[str, Any]) -> None:
    settings = _get_settings(trainer)
    with run.open_checkpoint() as arrays:
        if saved["format"] == 1:
            trainer.state = migration.read_format1_state(run, saved, trainer)
            arrays = migration.read_format1_variables(arrays, trainer)
        elif difference := _describe_difference(saved["identity"], settings["identity"]):
            advice = "restore that, or choose another directory"
            raise Error(f"{run.path}: holds a run with {difference}; {advice}")
        else:
            trainer.state = TrainingState(**saved["state"])
        for name, variable in trainer.get_named_variables().items():
            variable.assign(arrays[name])
    if saved.get("duration") != settings["duration"]:
        trainer.state.stale_count = 0
    if not run.model.exists():
        trainer.state.best = None


def _report_finished_run(trainer: Trainer, run: RunDirectory, saved: Mapping[str, Any]) -> None:
    outcome = "stopped early" if trainer.get_progress() < 1 else "finished"
    status = f"{run.path}: the run {outcome} at step {trainer.state.step}"
    requested = _get_settings(trainer)["optimization"]
    if difference := _describe_difference(saved.get("optimization", {}), requested):
        raise Error(f"{status} with {difference}; add steps, or choose another directory")
    _logger.warning("%s; more steps or minutes extend it", status)
    if trainer.cluster.is_chief and not run.model.exists():
        run.write_model(trainer.average)


def _describe_difference(saved: Mapping[str, Any], requested: Mapping[str, Any]) -> str | None:
    for name, value in saved.items():
        if value != requested.get(name):
            return f"{name}={value}, not {requested.get(name)}"
    return None
