"""The settings of a training run."""

import importlib.util
import time
from collections.abc import Callable
from dataclasses import dataclass

from tfbezier.errors import Error
from tfbezier.ranges import check_integer, check_number


@dataclass(frozen=True)
class Options:
    """How long and how to train.

    Attributes:
        steps: The number of optimizer steps. Without this or `minutes`, it follows from the size
            of the data.
        minutes: The training time. With `steps` too, the run ends at the first of the two.
        batch_size: The number of examples in a step, over all devices. None is the model's default.
        learning_rate: The peak of the schedule. None is the model's default.
        patience: Stop after this many validations without a new lowest loss; 0 never stops early.
        seed: Determines the initial weights and every batch.
        tensorboard: Also log the losses for TensorBoard, in the run directory.
        clock: Returns the seconds that `minutes` counts; `time.process_time` counts CPU time.
        tflite: At the end of a generator's run, also write `model.tflite`, which loads faster.
    """

    steps: int | None = None
    minutes: float | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    patience: int = 0
    seed: int = 0
    tensorboard: bool = False
    clock: Callable[[], float] = time.monotonic
    tflite: bool = True

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size"):
            if (value := getattr(self, name)) is not None:
                check_integer(name, value, 1)
        for name in ("minutes", "learning_rate"):
            if (value := getattr(self, name)) is not None:
                check_number(name, value, 1e-12)
        check_integer("patience", self.patience, 0)
        check_integer("seed", self.seed, 0)
        if self.tensorboard and not importlib.util.find_spec("tensorboard"):
            raise Error("TensorBoard is not installed; run `pip install tensorboard`")
