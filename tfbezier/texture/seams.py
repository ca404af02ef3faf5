"""Batched minimum-error boundary cuts (Efros and Freeman, 2001, section 2.1)."""

import numpy as np

from tfbezier.sketch import Array


def find_minimum_cuts(errors: Array) -> Array:
    """Return the columns [B, length] of the minimum-cost path down each strip [B, length, width].

    A path moves at most one column from row to row (Eq. 1).
    """
    strip_count, length, width = errors.shape
    # The strips are concatenated, with infinite padding, so that each row is one flat array.
    padded = np.full((length, strip_count, width + 2), np.inf, np.float32)
    padded[..., 1:-1] = errors.transpose(1, 0, 2)
    totals = padded.reshape(length, -1)
    left, middle, right = totals[:, :-2], totals[:, 1:-1], totals[:, 2:]
    for row, up_left, up, up_right in zip(middle[1:], left, middle, right):
        row += np.minimum(np.minimum(up_left, up), up_right)

    parents = np.zeros(totals.shape, np.intp)
    direction = np.where(left < right, -1, 1) * (np.minimum(left, right) < middle)
    parents[:, 1:-1] = np.arange(1, totals.shape[1] - 1) + direction
    offsets = np.arange(strip_count) * (width + 2)
    path = [offsets + padded[-1].argmin(1)]
    for row in parents[:-1][::-1]:
        path.append(row[path[-1]])
    return (np.array(path[::-1]) - offsets - 1).T


def compute_seam_mask(errors: Array, filled: Array, overlap: int) -> Array:
    """Return the pixels [B, P, P] of new patches that are inside the cuts along filled edges.

    `errors` [B, P, P] is the squared difference between each patch and the canvas, `filled` is the
    canvas's mask [B, P, P], and the cuts run in strips of `overlap` px.
    """
    mask = np.ones_like(filled)
    edges = [
        (edge_errors[indices], edge_mask, indices)
        for edge_errors, edge_filled, edge_mask in zip(
            *(_get_edge_strips(array, overlap) for array in (errors, filled, mask))
        )
        if len(indices := np.flatnonzero(edge_filled.all((1, 2))))
    ]
    if edges:
        cuts = find_minimum_cuts(np.concatenate([edge[0] for edge in edges]))
        is_inside = np.arange(overlap) >= cuts[..., None]
        for _, edge_mask, indices in edges:
            edge_mask[indices] &= is_inside[: len(indices)]
            is_inside = is_inside[len(indices) :]
    return mask


def _get_edge_strips(patches: Array, overlap: int) -> list[Array]:
    """Return views [B, P, overlap] of the four edges, each with column 0 outermost."""
    views = patches, patches.mT, patches[..., ::-1], patches.mT[..., ::-1]
    return [view[..., :overlap] for view in views]
