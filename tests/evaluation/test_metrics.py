import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from scipy.spatial.distance import cdist

from tfbezier.evaluation import metrics
from tfbezier.evaluation.metrics import Manifold


@given(st.integers(0, 999), st.integers(1, 6))
def test_fid_is_the_frechet_distance(seed, size):
    rng = np.random.default_rng(seed)
    real, other = (rng.normal(size=(40, size)) @ rng.normal(size=(size, size)) for _ in range(2))
    first, second = (np.atleast_2d(np.cov(x.T)) for x in (real, other))
    shift = ((real.mean(0) - other.mean(0)) ** 2).sum()
    expected = shift + np.trace(first + second - 2 * sqrtm(first @ second).real)
    assert metrics.compute_fid(real, other) == pytest.approx(expected, abs=1e-4)
    assert metrics.compute_variance(real) == pytest.approx(np.trace(first))


def test_fid_of_a_shift_is_its_squared_norm_with_a_singular_covariance():
    features = np.random.default_rng(0).normal(size=(5, 16))
    assert metrics.compute_fid(features, features + 0.5) == pytest.approx(4)


def test_a_missing_mode_lowers_recall_and_not_precision():
    half = np.arange(50.0)[:, None]
    real = np.vstack([half, half + 200])
    assert metrics.compute_precision_recall(Manifold(real), Manifold(half + 0.1)) == (1, 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_blocked_float32_distances_agree_with_direct_ones(seed):
    rng = np.random.default_rng(seed)
    real = (100 + rng.normal(size=(1700, 8))).astype(np.float32)
    generated = (100.5 + rng.normal(size=(1600, 8))).astype(np.float32)
    distances = cdist(generated, real)
    real_radii, generated_radii = (np.sort(cdist(x, x))[:, 3] for x in (real, generated))
    expected = (
        (distances <= real_radii).any(axis=1).mean(),
        (distances <= generated_radii[:, None]).any(axis=0).mean(),
    )
    actual = metrics.compute_precision_recall(Manifold(real), Manifold(generated))
    assert actual == pytest.approx(expected, abs=0.002)
    assert metrics.compute_nearness(generated, real) == pytest.approx(np.median(distances.min(1)))


def test_copies_have_nearness_0_and_cover_each_other():
    features = np.random.default_rng(0).normal(50, 9, (6, 128)).astype(np.float32).repeat(5, 0)
    assert metrics.compute_nearness(features, features) == 0
    assert metrics.compute_precision_recall(Manifold(features), Manifold(features[::-1])) == (1, 1)
