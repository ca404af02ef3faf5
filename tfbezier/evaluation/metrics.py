"""Measures of how two sets of feature vectors [n, D] differ."""

from collections.abc import Callable

import numpy as np

from tfbezier.parallel import map_parallel
from tfbezier.sketch import Array

_BLOCK_ELEMENT_COUNT = 2**21
_NEIGHBOR_RANK = 3
_RELATIVE_ROUNDING_ERROR = 1e-5


def compute_fid(real: Array, generated: Array) -> float:
    """Return ‖μ_r - μ_g‖² + Tr(Σ_r + Σ_g - 2 (Σ_r Σ_g)^½), the Fréchet distance of section 4.2."""
    means = [x.mean(axis=0, dtype=float) for x in (real, generated)]
    # With Σ = RᵀR, the trace of the root is the sum of the singular values of R_r R_gᵀ. That
    # needs no matrix square root, and holds for singular covariances too.
    first, second = (
        np.asarray(np.linalg.qr((x - mean) / np.sqrt(len(x) - 1), mode="r"))
        for x, mean in zip((real, generated), means)
    )
    trace = (first**2).sum() + (second**2).sum() - 2 * np.linalg.norm(first @ second.T, "nuc")
    return max(float(((means[0] - means[1]) ** 2).sum() + trace), 0.0)


def compute_variance(features: Array) -> float:
    """Return the trace of the unbiased covariance of `features`."""
    return float(features.var(axis=0, ddof=1, dtype=float).sum())


def compute_nearness(features: Array, training: Array) -> float:
    """Return the median distance from a row of `features` to the nearest row of `training`."""
    indices = _reduce_distances(features, training, lambda squares, _: squares.argmin(axis=1))
    # Recomputed by subtraction, so that a copy is at a distance of exactly 0.
    return float(np.median(np.linalg.norm(features - training[np.concatenate(indices)], axis=1)))


class Manifold:
    """The union of a ball around each feature vector that reaches its third nearest neighbor.

    It estimates the support of a distribution (Kynkäänniemi et al., 2019).
    """

    def __init__(self, features: Array) -> None:
        def select_neighbor(squares: Array, _: slice) -> Array:
            squares.partition(_NEIGHBOR_RANK)
            return squares[:, _NEIGHBOR_RANK].copy()

        self.features = features
        self.squared_radii = np.concatenate(_reduce_distances(features, features, select_neighbor))
        # Equal vectors must cover each other although their computed distance is not exactly 0.
        self.squared_radii += _RELATIVE_ROUNDING_ERROR * compute_variance(features)


def compute_precision_recall(real: Manifold, generated: Manifold) -> tuple[float, float]:
    """Return the fraction of `generated` that lies inside `real`, and the reverse."""

    def find_covered(squares: Array, rows: slice) -> tuple[Array, Array]:
        is_precise = (squares <= real.squared_radii).any(axis=1)
        return is_precise, (squares <= generated.squared_radii[rows, None]).any(axis=0)

    is_precise, is_recalled = zip(
        *_reduce_distances(generated.features, real.features, find_covered)
    )
    return float(np.concatenate(is_precise).mean()), float(np.any(is_recalled, axis=0).mean())


def _reduce_distances[Result](
    rows: Array, columns: Array, reduce: Callable[[Array, slice], Result]
) -> list[Result]:
    """Return `reduce(squared_distances, row_slice)` for each block of `rows` to all `columns`."""
    center = columns.mean(axis=0)
    a, b = rows - center, columns - center
    # [a, |a|², 1] · [-2b, 1, |b|²] = |a - b|², so one matrix product gives a whole block.
    left = np.column_stack([a, (a * a).sum(axis=1), np.ones(len(a), a.dtype)])
    right = np.column_stack([-2 * b, np.ones(len(b), b.dtype), (b * b).sum(axis=1)]).T
    size = max(_BLOCK_ELEMENT_COUNT // len(b), 1)
    blocks = (slice(start, start + size) for start in range(0, len(a), size))
    return list(map_parallel(lambda block: reduce(left[block] @ right, block), blocks))
