"""Texture transfer (Efros and Freeman, SIGGRAPH 2001, section 3), and blending into an image."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFilter

from tfbezier.errors import Error
from tfbezier.images import round_to_uint8
from tfbezier.ranges import check_integer, check_number
from tfbezier.sketch import Array
from tfbezier.texture import defaults
from tfbezier.texture.images import convert_to_rgb, convert_to_rgb_list, parse_pixel_pair
from tfbezier.texture.patch_placement import Grid, build_atlas, create_progress_bar, place_patches
from tfbezier.texture.quilting import create_grid
from tfbezier.texture.search import PatchSearch, create_rng

# Relative to an overlap pixel. At 1 it outweighs the target, and later passes add no detail.
_PREVIOUS_PASS_WEIGHT = 0.25
# The paper does not specify it. At 1, a grainy texture's overlap error outweighs the target.
_CORRESPONDENCE_WEIGHT = 4
_SEARCH_NS_PER_OUTPUT_PIXEL = 2_500


def transfer(
    textures: Array | Sequence[Array],
    target: Array,
    *,
    patch: int | None = None,
    overlap: int | None = None,
    iterations: int = 1,
    alpha: float | None = None,
    blur: float = 0.0,
    step: int | None = None,
    tolerance: float = defaults.TOLERANCE,
    seed: int | None = defaults.SEED,
    progress: bool = False,
) -> Array:
    """Reproduce the luminance of a target image with patches of one or more textures.

    Args:
        textures: An image, or a list of images.
        target: The image to reproduce. Its luminance is first mapped to the textures' range.
        patch: The side of a patch in the first pass, in px. By default the middle pass has 12.
        overlap: The px that neighbors share in the first pass. The default is a sixth of `patch`.
        iterations: The number of passes. Each reduces the patch size by a third, and also matches
            the result of the previous pass.
        alpha: The weight of the overlap error; the target's error has 1 - `alpha`. The default
            rises from 0.1 to 0.9 over the passes, and is 0.5 for a single pass.
        blur: The standard deviation in px of a blur of both luminances before they are compared.
        step: Search a random one in `step` of the patches; 1 searches all. The default keeps the
            time proportional to the output's area, for textures of any size.
        tolerance, seed, progress: As in `quilt`.

    Returns:
        uint8 [H, W, 3], of the size of `target`.
    """
    images, target = convert_to_rgb_list(textures), convert_to_rgb(target)
    check_integer("iterations", iterations, 1, 10)
    check_number("alpha", alpha or 0, 0, 1)
    check_number("blur", blur, 0, 1000)
    default_size = round(defaults.TRANSFER_PATCH_SIZE * 1.5 ** ((iterations - 1) / 2))
    first_grid = create_grid(images, patch, overlap, default_size=default_size)
    grids = compute_grid_schedule(first_grid, iterations)
    alphas = compute_alpha_schedule(iterations) if alpha is None else [alpha] * iterations

    height, width = target.shape[:2]
    offsets = [(grid.compute_offsets(height), grid.compute_offsets(width)) for grid in grids]
    guides = [_compute_guide(image, blur) for image in images]
    target_guide = _remap_luminance(_compute_guide(target, blur), guides)
    rng, result = create_rng(seed), np.zeros((1, height, width), np.uint8)
    with create_progress_bar(sum(len(ys) * len(xs) for ys, xs in offsets), progress) as bar:
        for index, (grid, alpha) in enumerate(zip(grids, alphas)):
            source, valid = build_atlas(images, grid.patch_size)
            source_guide, _ = build_atlas([guide[..., None] for guide in guides], grid.patch_size)
            # The channels divide `alpha`, so that gray and color textures behave alike.
            color_weights = np.full(len(source), alpha / len(source))
            previous_weights = color_weights * _PREVIOUS_PASS_WEIGHT * (index > 0)
            search = PatchSearch(
                np.concatenate([source, source_guide]),
                valid,
                grid.get_overlap_mask(),
                np.append(color_weights, 0),
                np.append(previous_weights, _CORRESPONDENCE_WEIGHT * (1 - alpha)),
                tolerance,
                rng,
                step,
                _SEARCH_NS_PER_OUTPUT_PIXEL * grid.stride**2,
                # Without it, a flat region of the target repeats a single patch.
                reuse_penalty=min(5 * tolerance, 1),
            )
            previous = np.broadcast_to(result, (len(source), height, width))
            padding = [(0, 0), (0, grid.patch_size), (0, grid.patch_size)]
            canvas = np.pad(np.concatenate([previous, [target_guide]]), padding, "symmetric")
            filled = np.zeros(canvas.shape[1:], bool)
            place_patches(canvas, filled, search, offsets[index], grid.overlap, bar)
            result = canvas[:-1, :height, :width]
    return convert_to_rgb(result.transpose(1, 2, 0))


def blend(
    image: Array, context: Array, offset: tuple[int, int] | None = None, ratio: float = 1.0
) -> Array:
    """Composite an image onto another with a Gaussian mask that is 0 at the image's edges.

    Args:
        image: The foreground.
        context: The background.
        offset: The (x, y) of the top-left corner of `image` in `context`. The default centers it.
        ratio: Multiplies the mask, whose peak is 1. The product is clipped at 1.

    Returns:
        uint8 [H, W, 3], of the size of `context`.
    """
    image, result = convert_to_rgb(image), convert_to_rgb(context).copy()
    check_number("ratio", ratio, 0)
    (height, width), (max_y, max_x) = image.shape[:2], result.shape[:2]
    centered = (max_x - width) // 2, (max_y - height) // 2
    x, y = parse_pixel_pair("offset", centered if offset is None else offset)
    top, bottom, left, right = max(y, 0), min(y + height, max_y), max(x, 0), min(x + width, max_x)
    if top >= bottom or left >= right:
        raise Error(f"the offset {x},{y} puts the image outside the {max_x}x{max_y} context")
    ys, xs = (np.linspace(-1, 1, n, dtype=np.float32) * (n > 2) for n in (height, width))
    gaussian, edge_value = np.exp(-2 * (ys[:, None] ** 2 + xs**2)), np.exp(np.float32(-2))
    mask = (ratio * (gaussian - edge_value) / (1 - edge_value)).clip(0, 1)
    visible = np.s_[top - y : bottom - y, left - x : right - x]
    opacity, background = mask[visible][..., None], result[top:bottom, left:right]
    background[:] = round_to_uint8(opacity * image[visible] + (1 - opacity) * background)
    return result


def compute_alpha_schedule(iterations: int) -> list[float]:
    """Return the paper's 0.8 (i - 1) / (N - 1) + 0.1 for each pass i, or 0.5 if N is 1."""
    return np.linspace(0.1, 0.9, iterations).tolist() if iterations > 1 else [0.5]


def compute_grid_schedule(first: Grid, iterations: int) -> list[Grid]:
    """Return the grid of each pass, each with two thirds of the previous patch size."""
    grids = [first]
    for index in range(1, iterations):
        size = max(min(first.patch_size, 3), round(first.patch_size * (2 / 3) ** index))
        overlap = max(min(first.overlap, 1), round(first.overlap * size / first.patch_size))
        grids.append(Grid(size, min(overlap, size - 1)))
    return grids


def _compute_guide(image: Array, blur: float) -> Array:
    return np.asarray(Image.fromarray(image).convert("L").filter(ImageFilter.GaussianBlur(blur)))


def _remap_luminance(target: Array, guides: Sequence[Array]) -> Array:
    """Map `target` into the range of `guides`. Values outside it would all match a few patches."""
    low, high, median = int(target.min()), int(target.max()), float(np.median(target))
    if low == high:
        return target
    # The most frequent values, such as a sketch's white background, need the most candidates, so
    # the median moves halfway to the textures' median.
    percentiles = {low: 2.0, high: 98.0, median: 25 + 50 * (median - low) / (high - low)}
    inputs, ranks = zip(*sorted(percentiles.items()))
    outputs = np.percentile(np.concatenate([guide.ravel() for guide in guides]), ranks)
    return round_to_uint8(np.interp(np.arange(256), inputs, outputs))[target]
