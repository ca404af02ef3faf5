import numpy as np
import pytest
import tensorflow as tf
from scipy import stats
from scipy.special import logsumexp, softmax

from tfbezier.layers import GaussianMixtureHead
from tfbezier.ops.random import sample_uniform


def compute_covariance(scale, slope):
    factor = np.array([[scale[0], 0], [slope * scale[0], scale[1]]])
    return factor @ factor.T


def test_correlated_mixture_has_the_bivariate_normal_density(sample_floats):
    head, value = GaussianMixtureHead(3), sample_floats(1, 2)
    parameters = head(10 * sample_floats(1, 4))
    row = {name: x.numpy()[0] for name, x in parameters.items()}
    log_densities = [
        stats.multivariate_normal(mean, compute_covariance(scale, slope)).logpdf(value[0])
        for mean, scale, slope in zip(row["mean"], row["scale"], row["slope"])
    ]
    expected = logsumexp(log_densities, b=softmax(row["logits"]))
    log_prob = head.get_distribution(parameters).log_prob(value)
    assert log_prob.numpy() == pytest.approx([expected], rel=1e-4)


@pytest.mark.parametrize(("dimensions", "correlated"), [(2, True), (4, False)])
@pytest.mark.parametrize("temperature", [1.0, 0.4])
def test_exportable_sampler_follows_the_distribution(
    dimensions, correlated, temperature, sample_floats
):
    head, row_count = GaussianMixtureHead(3, dimensions, correlated), 20_000
    head.build((None, 4))
    head.dense.kernel.assign(0.4 * sample_floats(*head.dense.kernel.shape))
    features = sample_floats(1, 4)
    noise = sample_uniform(tf.range(row_count, dtype=tf.int64), 1 + dimensions)
    parameters = head(tf.repeat(features, row_count, axis=0))
    samples = head.sample(parameters, noise, tf.fill([row_count, 1], temperature)).numpy()
    distribution = head.get_distribution(head(features), temperature)
    np.testing.assert_allclose(samples.mean(0), distribution.mean()[0], atol=0.04)
    np.testing.assert_allclose(np.cov(samples.T), distribution.covariance()[0], 0.06, 0.02)
    expected = distribution.sample(row_count, seed=(1, 2)).numpy()[:, 0]
    assert stats.ks_2samp(samples.sum(1), expected.sum(1)).pvalue > 1e-3


def test_head_accepts_sequences(sample_floats):
    head = GaussianMixtureHead(3)
    distribution = head.get_distribution(head(sample_floats(2, 5, 4)))
    assert (distribution.batch_shape, distribution.event_shape) == ([2, 5], [2])
