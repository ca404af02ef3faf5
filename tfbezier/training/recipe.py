"""What the trainer needs to know about one model and its data."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from tfbezier.models.base import BaseModel
from tfbezier.sketch import Array


@dataclass
class Recipe[Model: BaseModel]:
    """A model, its data and its default schedule.

    Attributes:
        create_model: Returns a new, built model.
        create_dataset: Returns endless training batches from a given step on, the same on every
            worker. The trainer sets a batch's entry "progress" to the completed fraction.
        validation_dataset: The validation batches.
        batch_size: The size of a training batch.
        steps: The length of a run whose options give none.
        identity: JSON values by name, all of which must be equal for a run to resume.
        validation_interval: The number of steps between validations.
        learning_rate: The default peak rate. None is that of the optimizer.
        create_optimizer: Replaces `model.create_optimizer`.
        keeps_last: Without early stopping, publish the last weights instead of those with the
            lowest validation loss.
        initialize_model: Sets the weights of a new run's model, where they are not random.
        write_preview: Writes a PNG file of the model's output.
        fingerprints: Those of the training drawings, which evaluation then omits.
        format1_digest: The data's hash in a format 1 checkpoint, where it is reproducible.
    """

    create_model: Callable[[], Model]
    create_dataset: Callable[[int], tf.data.Dataset]
    validation_dataset: tf.data.Dataset
    batch_size: int
    steps: int
    identity: dict[str, Any] = field(default_factory=dict)
    validation_interval: int = 250
    learning_rate: float | None = None
    create_optimizer: Callable[[], keras.Optimizer] | None = None
    keeps_last: bool = False
    initialize_model: Callable[[Model], None] | None = None
    write_preview: Callable[[Model, Path], None] | None = None
    fingerprints: Array | tuple[int, ...] = ()
    format1_digest: str | None = None


def create_seeded_model[Model](create_model: Callable[[], Model], seed: int) -> Model:
    """Return `create_model()` with initial weights that depend on `seed` alone.

    Keras initializers take their seeds from Python's `random`, whose state is restored afterwards.
    """
    state = random.getstate()
    random.setstate(random.Random(int(seed)).getstate())
    try:
        return create_model()
    finally:
        random.setstate(state)
