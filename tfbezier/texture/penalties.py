"""Cost multipliers that depend on earlier selections, and so keep a patch search diverse."""

import math
from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tfbezier.sketch import Array

_HISTORY_LENGTH = 1024
_MAX_DRIFT, _DRIFT_MARGIN = 0.15, 6  # In standard deviations: per selection, and in total.
_PENALTY_BASE, _MAX_EXPONENT = 1.5, 40


class ReusePenalty:
    """Adds `strength` to the cost multiplier of a candidate for each recent use of it."""

    def __init__(self, candidate_count: int, strength: float) -> None:
        self.multipliers, self.strength = np.ones(candidate_count, np.float32), strength
        self.history: deque[int] = deque()

    def scale_costs(self, costs: Array) -> None:
        costs *= self.multipliers

    def record_selection(self, index: int) -> None:
        self.multipliers[index] += self.strength
        self.history.append(index)
        if len(self.history) > _HISTORY_LENGTH:
            self.multipliers[self.history.popleft()] -= self.strength


class HistogramPenalty:
    """Keeps the output's histogram of patch color and contrast close to the texture's.

    Low-contrast patches have the lowest squared differences, so an unpenalized search stays in the
    flattest region of a texture. While the selections' mean features drift from the texture's, the
    costs in each overrepresented bin grow exponentially. Features are means over the `stride` px
    that a patch adds to the output, so a correctly continued regular pattern has no drift. Costs
    up to `exact_cost` are exempt. The other arguments are those of a matcher.
    """

    def __init__(
        self, source: Array, valid: Array, corners: Array, stride: int, exact_cost: float
    ) -> None:
        step = max(1, stride // 10, math.isqrt(source[0].size // 2**20))
        pixels, is_valid = source[:, ::step, ::step].astype("f"), valid[::step, ::step]
        padded = np.pad(pixels, [(0, 0), (0, 1), (0, 1)], "edge")
        contrast = abs(padded[:, 1:, :-1] - pixels) + abs(padded[:, :-1, 1:] - pixels)
        features = np.concatenate([pixels, [contrast.mean(0)]]) / max(float(pixels.std()), 1)
        for axis in (1, 2):
            features = sliding_window_view(features, max(1, stride // step), axis).mean(-1)
        features = features[:, : is_valid.shape[0], : is_valid.shape[1]]
        features -= features[:, is_valid].mean(1)[:, None, None]
        levels = np.rint(features).clip(-3, 3).astype(np.intp) + 3
        bins = np.ravel_multi_index(tuple(levels), [7] * len(levels))
        ys, xs = np.divmod(np.minimum(corners, valid.size - 1), valid.shape[1])
        self.cells = (ys // step * bins.shape[1] + xs // step).astype(np.int32)
        self.features, self.bins = features.reshape(len(features), -1), bins.ravel()[self.cells]
        self.frequencies = np.bincount(bins[is_valid], minlength=bins.max() + 1) / is_valid.sum()
        self.counts, self.drift = np.zeros(len(self.frequencies)), np.zeros(len(features))
        self.exact_cost = exact_cost

    def scale_costs(self, costs: Array) -> None:
        total = self.counts.sum()
        if abs(self.drift).max() > _MAX_DRIFT * total + _DRIFT_MARGIN:
            excess = (self.counts - total * self.frequencies).clip(0, _MAX_EXPONENT)
            multipliers = (_PENALTY_BASE**excess).astype(np.float32)
            np.multiply(costs, multipliers[self.bins], out=costs, where=costs > self.exact_cost)

    def record_selection(self, index: int) -> None:
        self.counts[self.bins[index]] += 1
        self.drift += self.features[:, self.cells[index]]
