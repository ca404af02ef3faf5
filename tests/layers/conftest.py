import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture
def sample_floats():
    """A function from a shape to a seeded, standard normal tensor."""
    rng = np.random.default_rng(0)
    return lambda *shape: tf.constant(rng.normal(size=shape), tf.float32)
