"""Preconditioned L-BFGS for images in 0..1. benchmarks/texture_style.py compares it with SciPy."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from scipy import ndimage

from tfbezier.sketch import Array

type Loss = Callable[[Array], tuple[float, Array]]
type _History = deque[tuple[Array, Array, float]]

_HISTORY_LENGTH = 20
_FIRST_STEP_RMS = 0.02
_BLUR_SIGMA = (1.5, 1.5, 0)
_LOW_FREQUENCY_GAIN = 8
_CHROMA_GAIN = 0.4


def minimize_lbfgs(loss: Loss, image: Array) -> Iterator[tuple[float, Array]]:
    """Yield the lowest loss so far and its image after each evaluation of `loss`, indefinitely.

    `loss` returns the value and gradient at a float32 image [H, W, C]. There is no line search,
    because the full step nearly always succeeds; a failed step is retried at half the step size.
    """
    value, gradient = loss(image)
    history: _History = deque(maxlen=_HISTORY_LENGTH)
    hessian_diagonal, step_size = _compute_relative_energy(gradient), 1.0
    while True:
        yield value, image
        is_free = ~((image <= 0) & (gradient > 0) | (image >= 1) & (gradient < 0))
        scale = is_free * (ndimage.gaussian_filter(hessian_diagonal, _BLUR_SIGMA) + 0.05) ** -0.25
        direction = is_free * _compute_direction(is_free * gradient, history, scale)
        trial = (image - step_size * direction).clip(0, 1)
        trial_value, trial_gradient = loss(trial)
        step, change = trial - image, trial_gradient - gradient
        if (curvature := float(np.vdot(step, change))) > 1e-12:
            history.append((step, change, curvature))
            hessian_diagonal = 0.7 * hessian_diagonal + 0.3 * _compute_relative_energy(change)
        if trial_value < value:
            image, value, gradient, step_size = trial, trial_value, trial_gradient, 1.0
        else:
            step_size /= 2


def _compute_direction(gradient: Array, history: _History, scale: Array) -> Array:
    """Run the two-loop recursion (Nocedal and Wright, Algorithm 7.4)."""
    alphas = []
    for step, change, curvature in reversed(history):
        alphas.append(float(np.vdot(step, gradient)) / curvature)
        gradient = gradient - alphas[-1] * change
    direction = _apply_preconditioner(gradient, scale)
    if history:
        _, change, curvature = history[-1]
        squared_norm = float(np.vdot(change, _apply_preconditioner(change, scale)))
        direction *= curvature / max(squared_norm, 1e-30)
    else:
        direction *= _FIRST_STEP_RMS / max(float(np.sqrt(np.mean(direction**2))), 1e-30)
    for (step, change, curvature), alpha in zip(history, reversed(alphas)):
        direction += (alpha - float(np.vdot(change, direction)) / curvature) * step
    return direction


def _apply_preconditioner(gradient: Array, scale: Array) -> Array:
    """Compensate for VGG's higher sensitivity to high frequencies, chroma and some regions."""
    scaled = scale * gradient
    scaled += (1 - _CHROMA_GAIN) * (scaled.mean(2, keepdims=True) - scaled)
    return scale * (scaled + _LOW_FREQUENCY_GAIN * ndimage.gaussian_filter(scaled, _BLUR_SIGMA))


def _compute_relative_energy(gradient: Array) -> Array:
    """Return the squared gradient at each pixel [H, W, 1], divided by its mean."""
    squares = np.square(gradient).mean(2, keepdims=True)
    return squares / max(float(squares.mean()), 1e-30)
