import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from tfbezier.ops.random import sample_categorical, sample_normal, sample_uniform


@pytest.mark.parametrize("seeds", [np.arange(2000), np.arange(2000) << 32, -np.arange(2000)])
def test_noise_is_uniform_and_independent_for_adjacent_seeds(seeds):
    noise = sample_uniform(tf.constant(seeds), 50).numpy()
    assert 0 < noise.min() < noise.max() < 1
    assert stats.kstest(noise.ravel(), "uniform").pvalue > 1e-3
    for first, second in ((noise[1:], noise[:-1]), (noise[:, 1:], noise[:, :-1])):
        counts = np.histogram2d(first.ravel(), second.ravel(), 16, [(0, 1)] * 2)[0]
        assert stats.chisquare(counts.ravel()).pvalue > 1e-3


def test_normal_noise_is_standard_normal():
    values = sample_normal(tf.range(1000, dtype=tf.int64), 8).numpy()
    assert values.shape == (1000, 8)
    assert stats.kstest(values.ravel(), "norm").pvalue > 1e-3


def test_categorical_samples_follow_the_logits_and_exclude_masked_classes():
    noise = np.linspace(2.0**-24, 1 - 2.0**-24, 1000, dtype=np.float32)[:, None]
    logits = np.tile(np.float32([-1e9, np.log(0.3), np.log(0.7), -1e9]), (1000, 1))
    np.testing.assert_array_equal(np.sum(sample_categorical(logits, noise), 0), [0, 300, 700, 0])
