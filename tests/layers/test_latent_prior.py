import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from tfbezier.layers.latent_prior import LatentPrior


def test_samples_follow_the_density(sample_floats):
    prior, row_count = LatentPrior(10, 16), 4000
    prior.build((None, 3))
    for weight in prior.weights:
        weight.assign(0.05 * sample_floats(*weight.shape))
    conditioning = tf.repeat(sample_floats(1, 3), row_count, axis=0)
    seeds = tf.range(row_count, dtype=tf.int64)
    z = prior.sample(conditioning, seeds, tf.ones([row_count, 1])).numpy()
    # Over samples of p, the mean of q / p is 1 for any density q.
    log_q = stats.multivariate_normal(z.mean(0), 0.7 * np.cov(z.T)).logpdf(z)
    assert np.exp(log_q - prior(conditioning, z)).mean() == pytest.approx(1, abs=0.1)
