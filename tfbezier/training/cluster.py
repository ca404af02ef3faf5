"""The devices that train together."""

import os
from functools import cache

import tensorflow as tf

from tfbezier.errors import Error
from tfbezier.graphs import trace_function


class Cluster:
    """A `tf.distribute` strategy: the machines in TF_CONFIG, else all GPUs, else one device."""

    def __init__(self) -> None:
        self.is_chief = True
        if os.environ.get("TF_CONFIG"):
            try:
                self.strategy = tf.distribute.MultiWorkerMirroredStrategy()
            except (ValueError, AttributeError, TypeError) as error:
                raise Error(f"TF_CONFIG does not describe a cluster: {error}") from error
            self.is_chief = self.strategy.extended.should_checkpoint
        elif len(tf.config.list_logical_devices("GPU")) > 1:
            self.strategy = tf.distribute.MirroredStrategy()
        else:
            self.strategy = tf.distribute.get_strategy()
        self.replica_count: int = self.strategy.num_replicas_in_sync
        self._reduce = trace_function(
            lambda x: self.strategy.reduce("MEAN", self.strategy.run(tf.identity, (x,)), None)
        )

    def all_reduce_mean(self, value: float) -> float:
        """Return the mean of every worker's `value`, so that all take the same decision."""
        if self.replica_count == 1:
            return value
        return float(self._reduce(tf.constant(value, tf.float64)))


@cache
def get_cluster() -> Cluster:
    """Return this process's cluster. With TF_CONFIG set, call it before using TensorFlow."""
    return Cluster()
