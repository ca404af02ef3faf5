"""Fitting one curve to each span, from an initial t to near the minimum of the maximum error.

Coordinates are in tolerances from the span's first knot. Curves of different degrees are fitted
together, and returned at one `basis_degree` that is at least as high (degree elevation).

A curve is written C(t) = t chord + t (1 - t) Σ a_k s^k, with s = 2t - 1. Its *terms* a_k are the
unknowns. A lower degree only omits terms, and the normal equations are a few moments of s.
"""

import math
import operator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.polynomial import Polynomial

from tfbezier.fitting.packed import TICKS
from tfbezier.fitting.spans import Spans
from tfbezier.geometry.bezier import compute_bernstein_terms, get_elevation_matrix
from tfbezier.geometry.tensor_ops import (
    compute_dot,
    compute_norm,
    gather_columns,
    loop_while,
    rotate_vectors,
    solve_positive_definite,
    to_float,
)
from tfbezier.sketch import Array

MAX_TANGENT_ERROR = math.radians(2)
"""The maximum angle between a curve and its knot's tangent: half of the worst smooth join."""
MIN_RIDGE, RIDGE = 1e-6, 4.5e-5
"""A ridge biases the fit, but rounding needs the larger one with tangents and above degree 3."""
CONSTRAINT_WEIGHT = 200.0
MIN_WEIGHT = 0.02
MAX_SKEW, SKEW_ERROR, SKEW_GAIN = math.tan(0.9 * MAX_TANGENT_ERROR), 0.93, 400.0
"""A leg deviates from its tangent only while the error exceeds `SKEW_ERROR`."""


class Schedule(NamedTuple):
    """The hyperparameters of `fit_curves`."""

    step_count: int
    tangential_weight: float  # of error along the curve at its mean speed; a change of t removes it
    damping: float  # of the update of t, relative to the squared length of the span
    error_offset: float  # the fraction of the maximum error that is added to each when reweighting


class Fit(NamedTuple):
    """One curve for each of n spans."""

    control_points: tf.Tensor  # [2, basis_degree + 1, n]: of the elevated curve
    handles: tf.Tensor  # [2, basis_degree - 1, n]: inner control points at its own degree, padded
    legs: tf.Tensor  # [2, 2, n]: the first and the last side of its own control polygon
    t: tf.Tensor  # [S, n]: the parameter of each sample
    error: tf.Tensor  # [n]: the maximum distance of a sample


def get_power_matrix(degree: int) -> Array:
    """Return the map from control points to the coefficients of their curve in powers of s."""
    polynomials = compute_bernstein_terms(degree, Polynomial([0.5, 0.5]))
    return np.stack([polynomial.coef for polynomial in polynomials], 1)


def _get_degree_tables(basis_degree: int) -> list[Array]:
    """Return three linear maps for each degree, which is the last axis.

    They map the terms to the offsets of the handles from their uniform positions on the chord; a
    change of the two legs to that of the terms; and those offsets to the elevated control points.
    """
    size, term_count = basis_degree + 1, basis_degree - 1
    to_offsets, from_legs = (
        np.zeros([term_count, term_count, size]),
        np.zeros([term_count, 2, size]),
    )
    elevation = np.zeros([size, term_count, size])
    for degree in range(2, size):
        factors = [math.comb(degree, i + 1) / math.comb(degree - 2, i) for i in range(degree - 1)]
        to_terms, used = get_power_matrix(degree - 2) * factors, slice(degree - 1)
        to_offsets[used, used, degree] = np.linalg.inv(to_terms)
        from_legs[used, :, degree] = to_terms[:, [0, -1]] * [1, -1]
        elevation[:, used, degree] = get_elevation_matrix(degree, basis_degree)[:, 1:-1]
    return [table.astype(np.float32) for table in (to_offsets, from_legs, elevation)]


def transform_points(matrix: Array | tf.Tensor, points: tf.Tensor) -> tf.Tensor:
    """Compute the linear combinations `[2, rows, n]` of `points` `[2, columns, n]`."""
    return tf.reduce_sum(matrix * tf.expand_dims(points, 1), 2)


def evaluate_polynomial(coefficients: tf.Tensor, s: tf.Tensor) -> tf.Tensor:
    """Evaluate vector polynomials `[2, k, n]`, lowest power first, at `s` `[S, n]`."""
    *lower, value = tf.split(coefficients, coefficients.shape[1], axis=1)
    for coefficient in reversed(lower):
        value = value * s + coefficient
    return value


def compute_slope(values: tf.Tensor) -> tf.Tensor:
    """Differentiate along the samples' axis: central differences, one-sided at the ends."""
    index = np.arange(values.shape[-2], dtype=np.int32)
    after, before = np.minimum(index + 1, index[-1]), np.maximum(index - 1, 0)
    axis = values.shape.rank - 2
    difference = tf.gather(values, after, axis=axis) - tf.gather(values, before, axis=axis)
    return difference * (1 / (after - before))[:, None]


def check_tangents(spans: Spans, legs: tf.Tensor) -> tf.Tensor:
    """Return whether both `legs` `[2, 2, n]` follow the knots' tangents, if set."""
    tangents = tf.stack([spans.start.tangent, spans.end.tangent], 1)
    # Restoring a knot's exact coordinates moves it by up to half a tick on each axis.
    deviation = tf.abs(compute_dot(rotate_vectors(tangents), legs))
    deviation += 1.5 / TICKS * compute_dot(tangents, tangents)
    return tf.reduce_all(deviation <= math.tan(MAX_TANGENT_ERROR) * compute_dot(tangents, legs), 0)


def compute_line_error(chord: tf.Tensor, point: tf.Tensor) -> tf.Tensor:
    """Compute the maximum distance of the samples `point` `[2, S, n]` from the `chord` `[2, n]`."""
    chord = tf.expand_dims(chord, 1)
    t = compute_dot(point, chord / (compute_dot(chord, chord) + 1e-12))
    return tf.reduce_max(compute_norm(point - chord * tf.clip_by_value(t, 0.0, 1.0)), 0)


def fit_curves(
    spans: Spans,
    point: tf.Tensor,
    t: tf.Tensor,
    degree: tf.Tensor,
    basis_degree: int,
    schedule: Schedule,
) -> Fit:
    """Fit a curve of `degree` `[n]` to the samples `point` `[2, S, n]`, starting from `t`.

    Each step solves weighted least squares for the terms, projects the samples onto the curve to
    update t, and moves weight to the worst samples (Lawson's algorithm). n is at least 2, because
    reductions sum in another order over a single column.
    """
    chord, length = tf.expand_dims(spans.compute_chord(), 1), spans.compute_length()
    term_count, unknown_count = basis_degree - 1, 2 * (basis_degree - 1)
    to_offsets, from_legs, elevation = (
        gather_columns(table, degree) for table in _get_degree_tables(basis_degree)
    )
    power = np.arange(term_count, dtype=np.float32)[:, None]
    is_used = to_float(to_float(degree) > power + 1)
    # At degree 3, this limit corresponds to handles within `length` of the chord.
    max_term = length * 3**term_count * is_used
    chord_leg = chord / to_float(degree)
    to_legs = np.stack([(-1) ** power, -np.ones_like(power)]) * is_used / to_float(degree)
    # The derivative of t (1 - t) s^k is (k s^(k - 1) - (k + 2) s^(k + 1)) / 2.
    shape = basis_degree, term_count
    derivative = (np.eye(*shape, 1) * power.T - np.eye(*shape, -1) * (power.T + 2))[..., None] / 2
    chord_derivative = chord * np.eye(basis_degree, 1, dtype=np.float32)

    # A tangent adds one heavily weighted equation: its leg's component across it is the skew.
    tangents = tf.stack([spans.start.tangent, spans.end.tangent], 1)
    normals, has_tangent = rotate_vectors(tangents), compute_dot(tangents, tangents)
    rows = tf.expand_dims(normals, 1) * tf.transpose(to_legs, [1, 0, 2])
    rows = tf.reshape(rows, [unknown_count, 2, -1])
    equations = tf.concat([rows, [-compute_dot(normals, chord_leg)]], 0)
    rows *= CONSTRAINT_WEIGHT
    ridge = MIN_RIDGE + RIDGE * (tf.reduce_max(has_tangent, 0) if basis_degree <= 3 else 1)
    # A large ridge keeps the terms above a curve's degree out of its solution.
    ridge += 1e12 * (1 - tf.concat([is_used, is_used], 0))
    identity = np.eye(unknown_count + 1, dtype=np.float32)[:, :, None]
    prior = transform_points(equations, rows) + tf.expand_dims(ridge, 1) * identity[:-1]
    min_leg = tf.maximum(tf.clip_by_value(length / 10, 0.1, 1.0), length / 1000)
    squared_length = length * length + 1e-12
    min_squared_speed = schedule.tangential_weight * squared_length
    # The first and the last sample keep their t, and are moved to the knots.
    is_inner = np.pad(np.ones([t.shape[0] - 2, 1], np.float32), [(1, 1), (0, 0)])
    damping = schedule.damping * squared_length + (1 - is_inner) * 1e30

    def run_step(state: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, ...]:
        step, direction, weight, t, skew, best_terms, best_error = state
        s, envelope, target = 2 * t - 1, t * (1 - t), point - chord * t
        system = prior + _build_normal_equations(s, envelope, target, direction, weight, term_count)
        system += tf.reduce_sum(rows * skew, 1, keepdims=True) * identity[-1]
        terms = tf.reshape(solve_positive_definite(system, MIN_RIDGE / 2), [2, term_count, -1])
        terms = tf.minimum(tf.maximum(terms, -max_term), max_term)
        legs = chord_leg + transform_points(to_legs, terms)
        leg_length = tf.maximum(tf.minimum(compute_dot(legs, tangents), length), min_leg)
        max_skew = MAX_SKEW * leg_length
        skew = tf.minimum(tf.maximum(skew, -max_skew), max_skew)
        correction = tangents * leg_length + normals * skew - legs * has_tangent
        terms += transform_points(from_legs, correction)

        residual = target - evaluate_polynomial(terms, s) * envelope
        velocity = evaluate_polynomial(chord_derivative + transform_points(derivative, terms), s)
        squared_speed = compute_dot(velocity, velocity)
        new_t = t + compute_dot(residual, velocity) / (squared_speed + damping)
        new_t = tf.clip_by_value(new_t, 0, 1)
        error = compute_norm(residual - velocity * (new_t - t))
        max_error = tf.reduce_max(error, 0)
        weight *= error + (schedule.error_offset * max_error + 1e-6)
        weight = weight / tf.reduce_max(weight, 0) + MIN_WEIGHT
        # Where the curve is slow, as at a cusp, a change of t removes no error in any direction.
        direction = velocity * tf.math.rsqrt(squared_speed + min_squared_speed)
        best_terms += (terms - best_terms) * to_float(max_error <= best_error)
        best_error = tf.minimum(max_error, best_error)
        # The residual of a tangent's equation is proportional to the error's gradient at its leg.
        gain = SKEW_GAIN * to_float(best_error > SKEW_ERROR)
        skew -= compute_dot(normals, correction) * gain
        skew = tf.minimum(tf.maximum(skew, -max_skew), max_skew)
        return step + 1, direction, weight, new_t, skew, best_terms, best_error

    velocity = compute_slope(point) / tf.maximum(compute_slope(t), 1e-3)
    direction = velocity * tf.math.rsqrt(compute_dot(velocity, velocity) + min_squared_speed)
    point = point * is_inner + chord * np.eye(t.shape[0], dtype=np.float32)[:, -1:]
    # The state keeps its shapes, so that TFLite plans the loop's memory only once.
    skew, terms = tf.zeros_like(has_tangent), tf.zeros_like(chord * max_term)
    state = 0, direction, tf.maximum(t, 1), t, skew, terms, length + 1e30
    *_, t, _, terms, error = loop_while(
        lambda state: state[0] < schedule.step_count, run_step, state
    )
    offsets = transform_points(to_offsets, terms)
    chord_points = chord * np.linspace(0, 1, basis_degree + 1, dtype=np.float32)[:, None]
    control_points = chord_points + transform_points(elevation, offsets)
    legs = chord_leg + transform_points(to_legs, terms)
    return Fit(control_points, chord_leg * (power + 1) + offsets, legs, t, error)


def _build_normal_equations(
    s: tf.Tensor,
    envelope: tf.Tensor,
    target: tf.Tensor,
    direction: tf.Tensor,
    weight: tf.Tensor,
    term_count: int,
) -> tf.Tensor:
    """Build the augmented systems `[2h, 2h + 1, n]` that fit h terms to `target` `[2, S, n]`.

    Term k has the basis function `envelope` s^k. A sample's metric is `weight` times
    (I - `direction` `direction`^T).
    """
    (x, y), (direction_x, direction_y) = tf.split(target, 2), tf.split(direction, 2)
    weight *= envelope
    negative_x = -weight * direction_x
    xx, xy = weight + negative_x * direction_x, negative_x * direction_y
    yy = weight - weight * direction_y * direction_y

    def compute_moments(values: tf.Tensor, count: int) -> list[tf.Tensor]:
        return [tf.reduce_sum(x, 1) for x in accumulate([values, *[s] * (count - 1)], operator.mul)]

    moment_count = 2 * term_count - 1
    moments = [m for entry in (xx, xy, yy) for m in compute_moments(entry * envelope, moment_count)]
    moments += compute_moments(xx * x + xy * y, term_count)
    moments += compute_moments(xy * x + yy * y, term_count)
    axis, power = np.divmod(np.arange(2 * term_count, dtype=np.int32), term_count)
    start = axis * moment_count + power
    matrix, vector = np.add.outer(start, start), 3 * moment_count + axis * term_count + power
    return tf.gather(tf.concat(moments, 0), np.column_stack([matrix, vector]))
