"""Selecting the patches of a source that best match the canvas."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tfbezier.ranges import check_integer, check_number
from tfbezier.sketch import Array
from tfbezier.texture.matching import FourierMatcher, MatrixMatcher
from tfbezier.texture.penalties import HistogramPenalty, ReusePenalty

# Approximate times on one core. Only their ratios and order of magnitude matter.
_FFT_NS_PER_PIXEL, _NS_PER_MULTIPLY, _NS_PER_CANDIDATE = 2.5, 0.04, 1.0
_MAX_MATRIX_SIZE = 2**25  # 128 MB.
_MIN_CANDIDATE_COUNT = 1024
_MAX_CACHED_MASKS = 32


def create_rng(seed: int | None) -> np.random.Generator:
    """Validate `seed`, and return its random number generator."""
    if seed is not None:
        check_integer("seed", seed, 0)
    return np.random.default_rng(seed)


@dataclass
class PatchSearch:
    """The candidate patches of a source, and their weighted squared differences from the canvas.

    Attributes:
        source: uint8 [C, H, W]: 1 or 3 color channels, and an optional guide channel.
        valid: The mask [H - P + 1, W - P + 1] of the candidates' top-left corners.
        overlap_mask: The pixels [P, P] of a patch that can be filled before it is placed.
        overlap_weights: The weight [C] of a filled pixel, in addition to `base_weights`.
        base_weights: The weight [C] of every pixel.
        tolerance: Select at random among the costs within this fraction of the minimum.
        rng: The generator for all random selections.
        step: Search a random one in `step` of the candidates. With None, search as many as fit
            `time_budget_ns` per patch. That time is estimated, so the result is deterministic.
        reuse_penalty: The strength of a `ReusePenalty`.
        histogram_stride: If set, apply a `HistogramPenalty` with this grid stride instead.
    """

    source: Array
    valid: Array
    overlap_mask: Array
    overlap_weights: Array
    base_weights: Array
    tolerance: float
    rng: np.random.Generator
    step: int | None = None
    time_budget_ns: float = 0.0
    reuse_penalty: float = 0.0
    histogram_stride: int | None = None

    def __post_init__(self) -> None:
        check_number("tolerance", self.tolerance, 0)
        if self.step is not None:
            check_integer("step", self.step, 1)
        self.patch_size = size = len(self.overlap_mask)
        self.color_count = 1 if len(self.source) < 3 else 3
        self._mean = self.source.mean((1, 2), keepdims=True).astype(np.float32)
        self._patches = sliding_window_view(self.source, (len(self.source), size, size))[0]
        self._candidates = np.flatnonzero(self.valid)
        self._energies: dict[bytes, Array] = {}
        self._max_weights = self._compute_weights(self.overlap_mask[None])[0]
        variance = self.source[:, ::3, ::3].var((1, 2), keepdims=True)
        self._rounding_error = 2e-5 * float((self._max_weights * variance).sum())

    def select_patches(self, queries: Array, filled: Array) -> Array:
        """Return a patch for each canvas window [B, C, P, P], given its mask `filled` [B, P, P]."""
        if filled.any() or self.base_weights.any():
            indices = [self._select_index(costs) for costs in self.compute_costs(queries, filled)]
            corners = self.matcher.corners[indices]
        else:
            corners = self.rng.choice(self._candidates, len(filled))
        return self._patches[np.unravel_index(corners, self.valid.shape)]

    def compute_costs(self, queries: Array, filled: Array) -> Iterator[Array]:
        """Yield the costs [N] of `matcher.corners` for each window."""
        weights, centered = self._compute_weights(filled), queries - self._mean
        weighted = weights * centered
        query_energies = (weighted * centered).sum((1, 2, 3))
        for index, costs in enumerate(self.matcher.compute_products(-2 * weighted)):
            if (key := filled[index].tobytes()) not in self._energies:
                if len(self._energies) == _MAX_CACHED_MASKS:
                    self._energies.clear()
                self._energies[key] = self.matcher.compute_energies(weights[index])
            costs += self._energies[key]
            costs += query_energies[index]
            yield costs

    @cached_property
    def matcher(self) -> FourierMatcher | MatrixMatcher:
        """The matcher with the lower estimated time for the searched candidates."""
        support = self._max_weights > 0
        pixel_count, total = max(1, support.sum()), len(self._candidates)
        fourier_ns = _FFT_NS_PER_PIXEL * (len(self.source) + 1) * self.source[0].size
        candidate_ns = _NS_PER_MULTIPLY * pixel_count + _NS_PER_CANDIDATE
        capacity = _MAX_MATRIX_SIZE // pixel_count
        if self.step is not None:
            count = -(-total // self.step)
        elif fourier_ns <= self.time_budget_ns or capacity < _MIN_CANDIDATE_COUNT:
            count = total
        else:
            count_in_budget = max(_MIN_CANDIDATE_COUNT, int(self.time_budget_ns / candidate_ns))
            count = min(total, capacity, count_in_budget)
        valid = self.valid
        if count < total:
            valid = np.zeros_like(valid)
            valid.flat[self.rng.choice(self._candidates, count, replace=False)] = True
        use_matrix = count <= capacity and count * candidate_ns < fourier_ns
        matcher_class = MatrixMatcher if use_matrix else FourierMatcher
        return matcher_class(self.source, self._mean, valid, support)

    @cached_property
    def _penalty(self) -> HistogramPenalty | ReusePenalty | None:
        corners = self.matcher.corners
        if stride := self.histogram_stride:
            return HistogramPenalty(self.source, self.valid, corners, stride, self._rounding_error)
        return ReusePenalty(len(corners), self.reuse_penalty) if self.reuse_penalty else None

    def _compute_weights(self, filled: Array) -> Array:
        overlap, base = np.array([self.overlap_weights, self.base_weights], "f")[..., None, None]
        return filled[:, None] * overlap + base

    def _select_index(self, costs: Array) -> int:
        if self._penalty:
            self._penalty.scale_costs(costs)
        scale = minimum = float(costs.min())
        # The adjacent patch in the source has a cost of zero, and so would the margin. The
        # tolerance then applies to the best inexact match.
        if minimum <= self._rounding_error:
            scale = float(costs.min(where=costs > self._rounding_error, initial=np.inf))
        margin = self.tolerance * scale if scale < np.inf else self._rounding_error
        eligible = (costs <= min(minimum + margin, 1e30)).nonzero()[0]
        index = int(eligible[int(self.rng.random() * len(eligible))])
        if self._penalty:
            self._penalty.record_selection(index)
        return index
