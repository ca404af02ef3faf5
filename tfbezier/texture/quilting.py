"""Texture synthesis by image quilting (Efros and Freeman, SIGGRAPH 2001, section 2)."""

import itertools
from collections.abc import Sequence

import numpy as np

from tfbezier.errors import Error
from tfbezier.images import check_image_size, round_to_uint8
from tfbezier.ranges import check_integer
from tfbezier.sketch import Array
from tfbezier.texture import defaults
from tfbezier.texture.images import (
    compute_luminance,
    convert_to_rgb,
    convert_to_rgb_list,
    parse_pixel_pair,
)
from tfbezier.texture.patch_placement import Grid, build_atlas, create_progress_bar, place_patches
from tfbezier.texture.search import PatchSearch, create_rng

# At the default patch size, this covers every patch of about 2 megapixels of color texture.
_SEARCH_NS_PER_OUTPUT_PIXEL = 12_000


def quilt(
    textures: Array | Sequence[Array],
    size: tuple[int, int] = (defaults.SIZE, defaults.SIZE),
    *,
    patch: int | None = None,
    overlap: int | None = None,
    tolerance: float = defaults.TOLERANCE,
    method: str = defaults.METHOD,
    tileable: bool = False,
    flip: bool = False,
    rotate: bool = False,
    seed: int | None = defaults.SEED,
    progress: bool = False,
) -> Array:
    """Synthesize an image from patches of one or more textures.

    Args:
        textures: An image, or a list of images.
        size: The width and height of the result in px.
        patch: The side of a patch in px. The default is 48, or half the side of a small texture.
        overlap: The px that neighbors share. The default is a sixth of `patch`.
        tolerance: Select at random among the costs within this fraction of the minimum.
        method: "random" places random patches without overlap, "overlap" selects patches whose
            overlaps match, and "seam" also joins them along the minimum-error cut.
        tileable: Make opposite edges match.
        flip, rotate: Also use the textures' mirror images, and their rotations by 90 degrees.
        seed: The random seed, or None for a different result in each call.
        progress: Show a progress bar after 2 s.

    Returns:
        uint8 [height, width, 3].
    """
    width, height = parse_pixel_pair("size", size)
    check_image_size(width, height, "the output")
    images = _add_orientations(convert_to_rgb_list(textures), flip, rotate)
    default_size = min(defaults.QUILT_PATCH_SIZE, min(size) // 2 if tileable else np.inf)
    grid = create_grid(images, patch, overlap, method, int(default_size))
    patch, seam_width = grid.patch_size, grid.overlap if method == "seam" else 0
    if tileable and (not grid.overlap or min(size) < 2 * patch):
        raise Error(f"a tileable quilt needs an overlap, and sides of {2 * patch} px or more")
    overlap_mask = np.ones((patch, patch), bool) if tileable else grid.get_overlap_mask()
    search = create_overlap_search(*build_atlas(images, patch), grid, overlap_mask, tolerance, seed)
    search.histogram_stride = grid.stride
    if tileable:
        canvas = _quilt_torus(search, grid, (height, width), seam_width, progress)
    else:
        ys, xs = grid.compute_offsets(height), grid.compute_offsets(width)
        with create_progress_bar(len(ys) * len(xs), progress) as progress_bar:
            filled = np.zeros((ys[-1] + patch, xs[-1] + patch), bool)
            canvas = np.zeros((search.color_count, *filled.shape), np.uint8)
            place_patches(canvas, filled, search, (ys, xs), seam_width, progress_bar)
    return convert_to_rgb(canvas[:, :height, :width].transpose(1, 2, 0))


def fill(
    image: Array,
    holes: Array,
    textures: Array | Sequence[Array] = (),
    *,
    patch: int | None = None,
    overlap: int | None = None,
    tolerance: float = defaults.TOLERANCE,
    method: str = defaults.METHOD,
    flip: bool = False,
    rotate: bool = False,
    seed: int | None = defaults.SEED,
    progress: bool = False,
) -> Array:
    """Fill the holes of an image with patches of its other regions.

    Args:
        image: The image.
        holes: A mask of the same size, white or True at the pixels to fill.
        textures: Additional images to take patches from.
        patch, overlap, tolerance, method, flip, rotate, seed, progress: As in `quilt`.

    Returns:
        uint8 [H, W, 3]. Pixels further than `overlap` px from a hole are unchanged.
    """
    from scipy import ndimage

    image, is_hole = convert_to_rgb(image), compute_luminance(convert_to_rgb(holes)) > 127
    if is_hole.shape != image.shape[:2]:
        sizes = (f"{array.shape[1]}x{array.shape[0]}" for array in (is_hole, image))
        raise Error("the mask is {} px, but the image is {}".format(*sizes))
    if not is_hole.any():
        raise Error("the mask has no hole; holes must be white")
    images = [image, *convert_to_rgb_list(textures, min_count=0)]
    grid = create_grid(images, patch, overlap, method)
    patch, seam_width = grid.patch_size, grid.overlap if method == "seam" else 0
    source, valid = build_atlas(_add_orientations(images, flip, rotate), patch)
    masks = [is_hole[..., None], *(np.zeros((*other.shape[:2], 1), bool) for other in images[1:])]
    hole_atlas = build_atlas(_add_orientations(masks, flip, rotate), patch)[0][0]
    contains_hole = ndimage.maximum_filter(hole_atlas, patch, origin=-(patch // 2))
    valid &= contains_hole[: valid.shape[0], : valid.shape[1]] == 0
    if not valid.any():
        raise Error(f"every patch of {patch} px overlaps a hole; use a smaller patch")

    overlap_mask = np.ones((patch, patch), bool)
    search = create_overlap_search(source, valid, grid, overlap_mask, tolerance, seed)
    distance = ndimage.distance_transform_cdt(~is_hole)
    opacity = (1 - distance.astype(np.float32) / (grid.overlap + 1)).clip(0)[..., None]
    canvas, writable = image.transpose(2, 0, 1)[: search.color_count].copy(), opacity[..., 0] > 0
    ys, xs = (_compute_hole_offsets(is_hole.any(axis), grid) for axis in (1, 0))
    with create_progress_bar(len(ys) * len(xs), progress) as progress_bar:
        place_patches(canvas, ~is_hole, search, (ys, xs), seam_width, progress_bar, writable)
    return round_to_uint8(opacity * canvas.transpose(1, 2, 0) + (1 - opacity) * image)


def create_grid(
    images: Sequence[Array],
    patch: int | None,
    overlap: int | None,
    method: str = defaults.METHOD,
    default_size: int = defaults.QUILT_PATCH_SIZE,
) -> Grid:
    """Validate the arguments of `quilt` against the textures, and apply their defaults."""
    if method not in defaults.METHODS:
        raise Error(f"method must be one of {', '.join(defaults.METHODS)}, not {method!r}")
    height, width = min((image.shape[:2] for image in images), key=min)
    if patch is None:
        patch = max(1, min(default_size, height // 2, width // 2))
    check_integer("patch", patch, 1)
    if patch > min(height, width):
        raise Error(f"a patch of {patch} px is larger than the {width}x{height} texture")
    if method == "random":
        overlap = 0
    elif overlap is None:
        overlap = min(max(1, round(patch / 6)), patch - 1)
    check_integer(f"the overlap of a {patch} px patch", overlap, 0, patch - 1)
    return Grid(patch, overlap)


def create_overlap_search(
    source: Array, valid: Array, grid: Grid, overlap_mask: Array, tolerance: float, seed: int | None
) -> PatchSearch:
    """Create a search whose cost is the sum of squared differences over the overlap."""
    weights, rng = (np.ones(len(source)), np.zeros(len(source))), create_rng(seed)
    budget = _SEARCH_NS_PER_OUTPUT_PIXEL * grid.stride**2
    return PatchSearch(source, valid, overlap_mask, *weights, tolerance, rng, time_budget_ns=budget)


def _add_orientations(images: list[Array], flip: bool, rotate: bool) -> list[Array]:
    if rotate:
        images = [np.rot90(image, count) for image in images for count in range(4)]
    elif flip:
        images = [*images, *(image[::-1] for image in images)]
    return [*images, *(image[:, ::-1] for image in images)] if flip else images


def _quilt_torus(
    search: PatchSearch, grid: Grid, shape: tuple[int, int], seam_width: int, progress: bool
) -> Array:
    """Return a canvas [C, H, W] whose last patches wrap around and overlap its first."""
    counts = [-(-length // grid.stride) for length in shape]
    groups = []
    for length, count in zip(shape, counts):
        offsets = np.arange(count) * length // count
        wraps = offsets + grid.patch_size > length
        groups.append([offsets[~wraps], offsets[wraps]])
    with create_progress_bar(counts[0] * counts[1], progress) as progress_bar:
        canvas, filled = np.zeros((search.color_count, *shape), np.uint8), np.zeros(shape, bool)
        for ys, xs in itertools.product(*groups):
            # Rolling the canvas makes the wrapping patches contiguous.
            shift = np.array([ys[0], xs[0]])
            canvas, filled = np.roll(canvas, -shift, (1, 2)), np.roll(filled, -shift, (0, 1))
            place_patches(
                canvas, filled, search, (ys - ys[0], xs - xs[0]), seam_width, progress_bar
            )
            canvas, filled = np.roll(canvas, shift, (1, 2)), np.roll(filled, shift, (0, 1))
    return canvas


def _compute_hole_offsets(is_hole: Array, grid: Grid) -> Array:
    """Return the offsets of patches that cover the holes along one axis, plus a margin."""
    first, last = np.flatnonzero(is_hole)[[0, -1]]
    margin, max_offset = max(grid.overlap, grid.patch_size // 3), len(is_hole) - grid.patch_size
    low, high = np.clip([first - margin, last + 1 + margin - grid.patch_size], 0, max_offset)
    if high <= low:
        return np.array([(low + high) // 2])
    interval_count = -(-(high - low) // grid.stride)
    return low + np.arange(interval_count + 1) * (high - low) // interval_count
