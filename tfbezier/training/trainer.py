"""The one training loop, for every model, on one device or many."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfbezier.errors import Error
from tfbezier.graphs import trace_function
from tfbezier.models.base import BaseModel
from tfbezier.training import schedules
from tfbezier.training.cluster import get_cluster
from tfbezier.training.options import Options
from tfbezier.training.recipe import Recipe, create_seeded_model


@dataclass
class TrainingState:
    """The progress of a run.

    Attributes:
        history: For each validation its "step", "seconds", "train" loss and "valid" loss.
        best: The entry of `history` whose weights are published.
        stale_count: The number of validations since `best`, or since the options changed.
    """

    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, float] | None = None
    stale_count: int = 0


class Trainer[Model: BaseModel]:
    """Minimizes `model.compute_loss`, as `model.fit` does, which fails on several machines.

    Attributes:
        model: The model that the optimizer updates.
        average: The moving average of its weights, which is validated.
        peak_rate: The maximum of the learning rate's schedule.
    """

    def __init__(self, recipe: Recipe[Model], options: Options) -> None:
        self.recipe, self.options, self.cluster = recipe, options, get_cluster()
        with self.cluster.strategy.scope():
            self.model = create_seeded_model(recipe.create_model, options.seed)
            self.optimizer = (recipe.create_optimizer or self.model.create_optimizer)()
            self.optimizer.build(self.model.trainable_variables)
        self.average = create_seeded_model(recipe.create_model, options.seed)
        optimizer_rate = float(f"{self.optimizer.learning_rate.numpy():.6g}")
        self.peak_rate = options.learning_rate or recipe.learning_rate or optimizer_rate
        self.state = TrainingState()

    def get_named_variables(self) -> dict[str, keras.Variable]:
        """Return the weights, their averages and the optimizer's variables, by stable names."""
        averages = {f"average/{name}": x for name, x in self.average.get_named_variables().items()}
        return self.model.get_named_variables(self.optimizer) | averages

    def get_progress(self) -> float:
        """Return the completed fraction of the run, by steps or by time."""
        steps, minutes = self.options.steps, self.options.minutes
        by_steps = self.state.step / (steps or (math.inf if minutes else self.recipe.steps))
        return min(1.0, max(by_steps, self.state.seconds / 60 / (minutes or math.inf)))

    def is_finished(self) -> bool:
        """Return whether the run is complete, or has stopped early by `options.patience`."""
        return self.get_progress() == 1 or 0 < self.options.patience <= self.state.stale_count

    def iterate_steps(self) -> Iterator[tuple[float, bool]]:
        """Train until the run is finished. Yield each step's loss, and whether it was validated.

        A step whose loss or gradients are not finite raises an `Error` instead.
        """
        state, clock, losses = self.state, self.options.clock, []
        dataset, scalar = self.recipe.create_dataset(state.step), tf.TensorSpec([])
        specs = dataset.element_spec, scalar
        run_step = trace_function(self._run_step).get_concrete_function(*specs)
        update_average = trace_function(self._update_average).get_concrete_function(scalar)
        batches, start_time = iter(dataset), clock() - state.seconds
        while not self.is_finished():
            factor = schedules.compute_learning_rate_factor(state.step, self.get_progress())
            self.optimizer.learning_rate = self.peak_rate * factor
            loss, gradient_norm = run_step(next(batches), tf.constant(self.get_progress()))
            state.step += 1
            state.seconds = self.cluster.all_reduce_mean(clock() - start_time)
            losses.append(self._check_finite("loss", float(loss)))
            self._check_finite("gradient norm", float(gradient_norm))
            update_average(tf.constant(schedules.compute_averaging_rate(state.step)))
            is_due = state.step % self.recipe.validation_interval == 0 or self.get_progress() == 1
            if is_due:
                self._record_validation(float(np.mean(losses)))
                losses.clear()
            yield float(loss), is_due

    def compute_validation_loss(self) -> float:
        """Return the mean loss of `average` over the validation examples."""
        losses, sizes = [], []
        for batch in self.recipe.validation_dataset:
            losses.append(float(self._compute_batch_loss(batch)))
            sizes.append(len(tf.nest.flatten(batch)[0]))
        return self.cluster.all_reduce_mean(float(np.average(losses, weights=sizes)))

    @cached_property
    def _compute_batch_loss(self) -> Callable[[Any], tf.Tensor]:
        return trace_function(
            lambda batch: self.average.compute_loss(batch, None, self.average(batch), None, False)
        ).get_concrete_function(self.recipe.validation_dataset.element_spec)

    def _record_validation(self, training_loss: float) -> None:
        state, loss = self.state, self._check_finite("loss", self.compute_validation_loss())
        entry = {"step": state.step, "seconds": state.seconds, "train": training_loss}
        state.history.append(entry | {"valid": loss})
        state.stale_count += 1
        keeps_last = self.recipe.keeps_last and not self.options.patience
        if keeps_last or state.best is None or loss < state.best["valid"]:
            state.best, state.stale_count = state.history[-1], 0

    def _check_finite(self, name: str, value: float) -> float:
        if not math.isfinite(value):
            raise Error(
                f"the {name} became {value} at step {self.state.step}; rerun with a lower "
                "learning rate to resume from the last checkpoint"
            )
        return value

    def _update_average(self, rate: tf.Tensor) -> None:
        for mean, weight in zip(self.average.weights, self.model.weights):
            mean.assign_add(rate * (tf.convert_to_tensor(weight.value) - mean))

    def _run_step(self, batch: Any, progress: tf.Tensor) -> list[tf.Tensor]:
        if isinstance(batch, dict) and "progress" in batch:
            batch = {**batch, "progress": tf.fill(tf.shape(batch["progress"]), progress)}
        results = self.cluster.strategy.run(self._run_replica_step, (batch,))
        return [self.cluster.strategy.reduce("SUM", result, None) for result in results]

    def _run_replica_step(self, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        context, replica_count = tf.distribute.get_replica_context(), self.cluster.replica_count
        first_row = tf.cast(context.replica_id_in_sync_group, tf.int32)
        shard = tf.nest.map_structure(lambda x: x[first_row::replica_count], batch)
        # `compute_loss` assumes shards of equal size.
        shard_size, batch_size = (tf.shape(tf.nest.flatten(x)[0])[0] for x in (shard, batch))
        sample_weight = tf.cast(shard_size * replica_count / batch_size, tf.float32)
        with tf.GradientTape() as tape:
            outputs = self.model(shard, training=True)
            loss = self.model.compute_loss(shard, None, outputs, sample_weight)
        weights = self.model.trainable_variables
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        # Keras clips before it sums over replicas, which would make one device differ from two.
        # So every replica gets an equal part of the sum, clipped here.
        gradients = context.all_reduce("SUM", [tf.convert_to_tensor(g) for g in gradients])
        norm = tf.linalg.global_norm(gradients)
        if self.optimizer.global_clipnorm:
            gradients = tf.clip_by_global_norm(gradients, self.optimizer.global_clipnorm, norm)[0]
        self.optimizer.apply([gradient / replica_count for gradient in gradients], weights)
        return loss, norm
