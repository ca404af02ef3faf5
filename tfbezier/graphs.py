"""Tracing TensorFlow graphs."""

from functools import partial

import tensorflow as tf

trace_function = partial(tf.function, autograph=False)
"""`tf.function` without AutoGraph, which doubles tracing time. No graph code here needs it."""
