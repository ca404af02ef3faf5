import math

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.fit_checks import compute_two_way_distance
from tfbezier.geometry.bezier import (
    compute_bernstein_basis,
    compute_bernstein_terms,
    compute_bounds,
    evaluate_curve,
    flatten_stroke,
    get_elevation_matrix,
    jitter,
)
from tfbezier.layers import BernsteinRenderer
from tfbezier.sketch import CurveSketch


@pytest.mark.parametrize("degree", [0, 1, 2, 3, 9, 14])
def test_array_and_tensor_forms_agree_with_eq_3(degree):
    t, i = np.array([[0], [0.3], [0.9], [1]]), np.arange(degree + 1)
    expected = [math.comb(degree, k) for k in i] * t**i * (1 - t) ** (degree - i)
    np.testing.assert_allclose(compute_bernstein_basis(degree, t[:, 0]), expected, atol=1e-14)
    terms = compute_bernstein_terms(degree, tf.constant(t))
    np.testing.assert_allclose(np.hstack(terms), expected, atol=1e-14)
    rendered = BernsteinRenderer()(np.eye(degree + 1)[None], t.T)
    np.testing.assert_allclose(rendered[0], expected, atol=1e-6)


@pytest.mark.parametrize(("degree", "new_degree"), [(0, 2), (1, 3), (3, 3), (2, 9)])
def test_elevated_curve_is_the_same_curve(degree, new_degree):
    curve, t = np.random.default_rng(0).normal(size=(degree + 1, 2)), np.linspace(0, 1, 12)
    elevated = get_elevation_matrix(degree, new_degree) @ curve
    np.testing.assert_allclose(evaluate_curve(elevated, t), evaluate_curve(curve, t))


@given(st.integers(0, 1000), st.integers(1, 9), st.sampled_from([0.1, 1.0, 10.0]))
def test_flattened_curve_is_within_the_accuracy(seed, degree, accuracy):
    curve = np.random.default_rng(seed).uniform(0, 100, (degree + 1, 2))
    assert compute_two_way_distance(flatten_stroke([curve], accuracy), [curve], 0.1) <= accuracy


def test_bounds_enclose_the_curve_and_not_its_handles():
    sketch = CurveSketch([[np.array([[0.0, 0], [50, 100], [100, 0]])]])
    np.testing.assert_allclose(compute_bounds(sketch), [[0, 0], [100, 50]], atol=0.05)


def test_jitter_moves_a_curve_by_the_gaussian_of_property_1():
    rng, t, sigma = np.random.default_rng(0), np.array([0.3]), 4.0
    curve = rng.uniform(0, 255, (6, 2))
    curves = [jitter(CurveSketch([[curve]]), sigma, rng).strokes[0][0] for _ in range(2000)]
    offsets = np.concatenate([evaluate_curve(moved - curve, t) for moved in curves])
    offsets /= sigma * np.linalg.norm(compute_bernstein_basis(5, t))
    assert stats.kstest(offsets.ravel(), "norm").pvalue > 0.01
    assert abs(np.corrcoef(offsets.T)[0, 1]) < 0.06
