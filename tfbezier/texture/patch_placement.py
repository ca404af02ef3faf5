"""Placing a grid of patches on a canvas: the loop that `quilt`, `fill` and `transfer` share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tqdm import tqdm

from tfbezier.errors import Error
from tfbezier.images import MAX_PIXELS
from tfbezier.sketch import Array
from tfbezier.texture import seams
from tfbezier.texture.search import PatchSearch

_MAX_PATCH_COUNT = 4_000_000


@dataclass(frozen=True)
class Grid:
    """Square patches of `patch_size` px that share `overlap` px with their neighbors."""

    patch_size: int
    overlap: int

    @property
    def stride(self) -> int:
        return self.patch_size - self.overlap

    def compute_offsets(self, length: int) -> Array:
        """Return the offsets of the fewest patches that cover `length` px."""
        return np.arange(0, max(1, length - self.overlap), self.stride)

    def get_overlap_mask(self) -> Array:
        """Return the pixels [P, P] of a patch that its top and left neighbors cover."""
        is_overlap = np.arange(self.patch_size) < self.overlap
        return is_overlap[:, None] | is_overlap


def build_atlas(images: Sequence[Array], patch_size: int) -> tuple[Array, Array]:
    """Stack images [H, W, 3] into the `source` and `valid` of a `PatchSearch`.

    If all images are gray, `source` has one channel, which halves the search time.
    """
    height, width = sum(map(len, images)), max(image.shape[1] for image in images)
    if height * width > 2 * MAX_PIXELS:
        limit = f"{2 * MAX_PIXELS // 10**6} megapixels"
        raise Error(f"the textures, with their flips and rotations, exceed {limit}")
    channel_count = 1 if all((image[..., 1:] == image[..., :1]).all() for image in images) else 3
    source = np.empty((channel_count, height, width), np.uint8)
    valid = np.zeros((height - patch_size + 1, width - patch_size + 1), bool)
    top = 0
    for image in images:
        bottom, right = top + len(image), image.shape[1]
        planes = image.transpose(2, 0, 1)[:channel_count]
        source[:, top:bottom] = np.pad(planes, [(0, 0), (0, 0), (0, width - right)], "edge")
        valid[top : bottom - patch_size + 1, : right - patch_size + 1] = True
        top = bottom
    return source, valid


def create_progress_bar(patch_count: int, enabled: bool) -> tqdm:
    """Create a bar that appears after 2 s. Raise `Error` if `patch_count` exceeds the limit."""
    if patch_count > _MAX_PATCH_COUNT:
        raise Error(
            f"the output needs {patch_count:,} patches, and the limit is {_MAX_PATCH_COUNT:,}; "
            "use a larger patch, a smaller overlap or a smaller size"
        )
    return tqdm(total=patch_count, unit="patch", delay=2, mininterval=1, disable=not enabled)


def place_patches(
    canvas: Array,
    filled: Array,
    search: PatchSearch,
    offsets: Sequence[Array],
    seam_width: int,
    progress_bar: tqdm,
    writable: Array | None = None,
) -> None:
    """Place a grid of patches, each after its top and left neighbors.

    Args:
        canvas: uint8 [C, H, W]. Its color channels are modified in place.
        filled: The mask [H, W] of pixels that have a value; modified in place.
        search: Selects the patches.
        offsets: The y offsets of the grid's rows and the x offsets of its columns, ascending.
        seam_width: The width of the strips that are cut. With 0, a patch replaces all its pixels.
        progress_bar: Counts the patches.
        writable: The mask [H, W] of pixels that may change. The default is all.
    """
    shape, color_count = (search.patch_size, search.patch_size), search.color_count
    windows = sliding_window_view(canvas, (len(canvas), *shape), writeable=True)[0]
    filled_windows = sliding_window_view(filled, shape, writeable=True)
    for ys, xs in _group_wavefronts(offsets, search.patch_size):
        progress_bar.update(len(ys))
        write_mask = np.ones((len(ys), *shape), bool)
        if writable is not None:
            has_hole = ~filled_windows[ys, xs].all((1, 2))
            ys, xs = ys[has_hole], xs[has_hole]
            write_mask = sliding_window_view(writable, shape)[ys, xs]
        queries, masks = windows[ys, xs], filled_windows[ys, xs]
        old, new = queries[:, :color_count], search.select_patches(queries, masks)[:, :color_count]
        if seam_width:
            errors = np.square(np.subtract(new, old, dtype=np.float32)).sum(1)
            write_mask &= seams.compute_seam_mask(errors, masks, seam_width)
        windows[ys, xs, :color_count] = np.where(write_mask[:, None], new, old)
        filled_windows[ys, xs] = True


def _group_wavefronts(offsets: Sequence[Array], patch_size: int) -> list[tuple[Array, Array]]:
    """Group a grid into diagonals of disjoint patches, each of which is placed as one batch."""
    ys, xs = offsets
    lag = -(-patch_size // np.diff(xs).min(initial=patch_size))
    rows, columns = np.indices((len(ys), len(xs))).reshape(2, -1)
    wavefront_index = lag * rows + columns
    order = np.argsort(wavefront_index, kind="stable")
    wavefronts = np.split(order, np.flatnonzero(np.diff(wavefront_index[order])) + 1)
    return [(ys[rows[indices]], xs[columns[indices]]) for indices in wavefronts]
