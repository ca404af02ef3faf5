"""A figure of a minimum-error boundary cut."""

import numpy as np
from PIL import Image, ImageDraw

from tfbezier.errors import Error
from tfbezier.sketch import Array
from tfbezier.texture import defaults, seams
from tfbezier.texture.images import convert_to_rgb
from tfbezier.texture.patch_placement import build_atlas
from tfbezier.texture.quilting import create_grid, create_overlap_search
from tfbezier.texture.search import create_rng

_PANEL_HEIGHT, _GAP, _CAPTION_HEIGHT = 192, 12, 22


def seam_figure(
    texture: Array,
    *,
    patch: int | None = None,
    overlap: int | None = None,
    seed: int | None = defaults.SEED,
) -> Array:
    """Render two matching patches, their overlap error with the cut in red, and both joins.

    Args:
        texture: The image to take the patches from.
        patch, overlap, seed: As in `quilt`.

    Returns:
        The figure, uint8 [H, W, 3].
    """
    texture = convert_to_rgb(texture)
    grid = create_grid([texture], patch, overlap)
    patch, overlap = grid.patch_size, grid.overlap
    if not overlap:
        raise Error("a seam figure needs an overlap of 1 or more, not 0")
    source, valid = build_atlas([texture], patch)
    y, x = create_rng(seed).integers(valid.shape)
    old = texture[y : y + patch, x : x + patch]
    # Exclude the adjacent patch of the texture, whose overlap error is zero.
    ys, xs = np.ogrid[: valid.shape[0], : valid.shape[1]]
    distant = np.maximum(abs(ys - y), abs(xs - x - grid.stride)) > overlap
    filled = np.broadcast_to(np.arange(patch) < overlap, (patch, patch))
    search = create_overlap_search(
        source, distant if distant.any() else valid, grid, filled, 0, seed
    )
    query = np.roll(old, overlap, 1).transpose(2, 0, 1)[None, : len(source)]
    new = convert_to_rgb(search.select_patches(query, filled[None])[0].transpose(1, 2, 0))

    errors = np.square(old[:, -overlap:].astype(float) - new[:, :overlap]).sum(2)
    path = seams.find_minimum_cuts(errors[None])[0]
    cost = convert_to_rgb(np.sqrt(errors / max(errors.max(), 1)))
    cost[np.arange(patch), path] = (255, 0, 0)
    straight = np.hstack([old[:, : grid.stride], new])
    cut = straight.copy()
    is_left_of_cut = np.arange(patch) < grid.stride + path[:, None]
    cut[:, :patch][is_left_of_cut] = old[is_left_of_cut]
    return _render_panels({"old": old, "cost": cost, "new": new, "straight": straight, "cut": cut})


def _render_panels(panels: dict[str, Array]) -> Array:
    widths = [max(1, _PANEL_HEIGHT * panel.shape[1] // len(panel)) for panel in panels.values()]
    lefts = np.cumsum([_GAP, *(max(width, 30) + _GAP for width in widths)]).tolist()
    figure = Image.new("RGB", (lefts[-1], _GAP + _PANEL_HEIGHT + _CAPTION_HEIGHT), "white")
    for (caption, panel), left, width in zip(panels.items(), lefts, widths):
        enlarged = Image.fromarray(panel).resize((width, _PANEL_HEIGHT), Image.Resampling.NEAREST)
        figure.paste(enlarged, (left, _GAP))
        ImageDraw.Draw(figure).text(
            (left, _GAP + _PANEL_HEIGHT + 3), caption, "black", font_size=14
        )
    return np.array(figure)
