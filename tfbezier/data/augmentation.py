"""Random changes to a training sketch, on its packed points [n, 2] and roles [n]."""

from dataclasses import dataclass

import numpy as np

from tfbezier.sketch import CANVAS, END, HANDLE, START, Array

_LINEAR_WARP_STDDEV = 0.1
_SINE_WARP_STDDEV = 7.0
_MIN_SHRINK_FACTOR = 0.55


@dataclass(frozen=True)
class Augmentation:
    """The probability or strength of each change. The defaults change nothing.

    Attributes:
        mirror_probability: Of swapping left and right.
        reorder_probability: Of drawing the strokes in a random order and direction.
        shrink_probability: Of shrinking the sketch and shifting it on the canvas, as an unfinished
            drawing may be.
        warp_probability: Of a random linear map and two sine displacements.
        aspect_jitter: The maximum relative change of the aspect ratio.
        scale_jitter: The maximum relative change of each axis's scale, which may exceed the canvas.
        noise_stddev: Of the Gaussian noise on each point, in canvas units (Property 1).
        point_dropout: The probability of dropping each inner point of a polyline.
        is_warp_flagged: If false, a warped sketch is presented as a natural one.
    """

    mirror_probability: float = 0.0
    reorder_probability: float = 0.0
    shrink_probability: float = 0.0
    warp_probability: float = 0.0
    aspect_jitter: float = 0.0
    scale_jitter: float = 0.0
    noise_stddev: float = 0.0
    point_dropout: float = 0.0
    is_warp_flagged: bool = True

    def __call__(
        self, points: Array, roles: Array, rng: np.random.Generator
    ) -> tuple[Array, Array, Array]:
        """Return the changed points and roles, and the value of each of `AUGMENTATION_FLAGS`."""
        flags = is_mirrored, is_reordered, is_shrunk, is_warped = rng.random(4) < (
            self.mirror_probability,
            self.reorder_probability,
            self.shrink_probability,
            self.warp_probability,
        )
        if is_reordered:
            points, roles = _reorder_strokes(points, roles, rng)
        if self.point_dropout:
            is_inner = (roles == END) & (np.append(roles[1:], START) == END)
            is_kept = ~is_inner | (rng.random(len(roles)) >= self.point_dropout)
            points, roles = points[is_kept], roles[is_kept]
        if is_mirrored:
            points = points * (-1, 1)
        if is_warped:
            points = _warp_points(points, rng)
        if is_mirrored or is_warped:
            low, high = _estimate_bounds(points, roles)
            points = (points - low) * (CANVAS / ((high - low).max() or CANVAS))
        if self.aspect_jitter:
            scale = np.array([1 + rng.uniform(-1, 1) * self.aspect_jitter, 1])
            # The longer side keeps its length.
            high = np.maximum(_estimate_bounds(points, roles)[1], 1)
            points = points * (scale * high.max() / (scale * high).max())
        if is_shrunk:
            points = points * rng.uniform(_MIN_SHRINK_FACTOR, 1)
            points += rng.random(2) * np.maximum(CANVAS - points.max(axis=0), 0)
        if self.scale_jitter:
            points = points * (1 + rng.uniform(-1, 1, 2) * self.scale_jitter)
        if self.noise_stddev:
            points = points + rng.normal(0, self.noise_stddev, points.shape)
        return points, roles, flags & (True, True, True, self.is_warp_flagged)


def _reorder_strokes(points: Array, roles: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    strokes = np.split(np.arange(len(roles)), np.flatnonzero(roles == START)[1:])
    strokes = [
        strokes[i][:: 1 if rng.random() < 0.5 else -1] for i in rng.permutation(len(strokes))
    ]
    order = np.concatenate(strokes)
    roles = np.where(roles == START, END, roles)[order]
    roles[np.cumsum([0] + [len(stroke) for stroke in strokes[:-1]])] = START
    return points[order], roles


def _warp_points(points: Array, rng: np.random.Generator) -> Array:
    # The wavelengths are about twice the canvas, so that neighboring points move together.
    phases = points @ rng.normal(0, np.pi / CANVAS, (2, 2)) + rng.uniform(0, 2 * np.pi, 2)
    matrix = np.eye(2) + rng.normal(0, _LINEAR_WARP_STDDEV, (2, 2))
    return points @ matrix + np.sin(phases) @ rng.normal(0, _SINE_WARP_STDDEV, (2, 2))


def _estimate_bounds(points: Array, roles: Array) -> tuple[Array, Array]:
    """Return the bounds of the corner-cut control polygon, which lies close to the curves."""
    polygon, handles = points.copy(), np.flatnonzero(roles == HANDLE)
    polygon[handles] = (points[handles - 1] + 2 * points[handles] + points[handles + 1]) / 4
    return polygon.min(axis=0), polygon.max(axis=0)
