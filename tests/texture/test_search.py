"""The fast patch costs and seams agree with brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tqdm import tqdm

from tfbezier.texture import matching, patch_placement, seams
from tfbezier.texture.search import PatchSearch


def create_search(
    source, overlap_mask, overlap_weights=1.0, base_weights=0.0, tolerance=0.0, step=1
):
    valid = np.ones(np.subtract(source.shape[1:], len(overlap_mask) - 1), bool)
    weights = (np.broadcast_to(w, len(source)) for w in (overlap_weights, base_weights))
    return PatchSearch(
        source, valid, overlap_mask, *weights, tolerance, np.random.default_rng(0), step
    )


@pytest.mark.parametrize("matcher_class", [matching.FourierMatcher, matching.MatrixMatcher])
@given(st.integers(1, 4), st.integers(1, 7), st.integers(0, 30), st.integers(0, 9), st.booleans())
def test_patch_costs_match_brute_force(
    matcher_class, channels, patch, extra_height, extra_width, guided
):
    rng = np.random.default_rng([channels, patch, extra_height, extra_width])
    source = rng.integers(0, 256, (channels, patch + extra_height, patch + extra_width), np.uint8)
    canvas = rng.integers(0, 256, (channels, patch, patch), np.uint8)
    overlap_mask = patch_placement.Grid(patch, rng.integers(1, patch + 1)).get_overlap_mask()
    filled = overlap_mask & (rng.random(overlap_mask.shape) < 0.8)
    overlap_weights, base_weights = rng.random((2, channels, 1, 1)) * [[[[1]]], [[[guided]]]]
    search = create_search(source, overlap_mask, overlap_weights.ravel(), base_weights.ravel())
    search.valid &= rng.random(search.valid.shape) < 0.8
    search.valid[0, 0] = True
    support = overlap_mask * overlap_weights + base_weights > 0
    search.matcher = matcher_class(source, search._mean, search.valid, support)

    (costs,) = search.compute_costs(canvas[None], filled[None])

    expected = [
        ((source[:, y : y + patch, x : x + patch] - 1.0 * canvas) ** 2)
        * (filled * overlap_weights + base_weights)
        for y, x in np.argwhere(search.valid)
    ]
    finite = np.isfinite(costs)
    assert search.matcher.corners[finite].tolist() == np.flatnonzero(search.valid).tolist()
    np.testing.assert_allclose(costs[finite], np.sum(expected, (1, 2, 3)), rtol=1e-4, atol=0.5)


@given(st.integers(1, 5), st.integers(1, 4), st.integers(0, 1000))
def test_cuts_have_the_minimum_cost_of_all_connected_paths(length, width, seed):
    errors = np.random.default_rng(seed).integers(0, 9, (3, length, width))
    paths = np.array(list(itertools.product(range(width), repeat=length)))
    paths = paths[(abs(np.diff(paths)) <= 1).all(1)]
    for strip, path in zip(errors, seams.find_minimum_cuts(errors)):
        assert path.tolist() in paths.tolist()
        assert strip[range(length), path].sum() == strip[range(length), paths].sum(1).min()


@pytest.mark.parametrize("rotation_count", range(4))
def test_patch_is_cut_along_its_filled_edge(rotation_count):
    minimum_columns = np.array([0, 1, 2, 2, 1, 2])[:, None]
    columns = np.tile(np.arange(6), (6, 1))
    errors, filled, expected = (
        np.rot90(a, rotation_count)[None]
        for a in (1.0 * (columns != minimum_columns), columns < 3, columns >= minimum_columns)
    )
    np.testing.assert_array_equal(seams.compute_seam_mask(errors, filled.copy(), 3), expected)


@pytest.mark.parametrize("tolerance", [0, 0.3, 5])
def test_every_patch_within_the_tolerance_is_selected(tolerance):
    source = np.array([[[110, 89, 112, 120, 130, 200]]], np.uint8)
    search = create_search(source, np.ones((1, 1), bool), tolerance=tolerance)
    selected = search.select_patches(
        np.full((200, 1, 1, 1), 100, np.uint8), np.ones((200, 1, 1), bool)
    )
    assert set(selected.ravel()) == {0: {110}, 0.3: {110, 89}, 5: {110, 89, 112, 120}}[tolerance]


def test_tolerance_applies_despite_an_exact_match():
    source = np.array([[[100, 110, 120, 200]]], np.uint8)
    search = create_search(source, np.ones((1, 1), bool), tolerance=5)
    selected = search.select_patches(
        np.full((99, 1, 1, 1), 100, np.uint8), np.ones((99, 1, 1), bool)
    )
    assert set(selected.ravel()) == {100, 110, 120}


def test_step_sets_the_fraction_of_searched_patches(create_noise):
    search = create_search(create_noise(23, 23).transpose(2, 0, 1), np.ones((4, 4), bool), step=8)
    (costs,) = search.compute_costs(np.zeros((1, 3, 4, 4), np.uint8), np.ones((1, 4, 4), bool))
    assert np.isfinite(costs).sum() == 20 * 20 / 8


@pytest.mark.parametrize("overlap", [1, 3, 4])
def test_wavefronts_match_row_major_placement(create_noise, overlap):
    grid = patch_placement.Grid(6, overlap)
    starts = np.arange(5) * grid.stride
    results = []
    for calls in [[(starts, starts)], itertools.product(starts[:, None], repeat=2)]:
        search = create_search(create_noise(20, 20).transpose(2, 0, 1), grid.get_overlap_mask())
        canvas, filled = np.zeros((3, 30, 30), np.uint8), np.zeros((30, 30), bool)
        for corners in calls:
            patch_placement.place_patches(
                canvas, filled, search, corners, overlap, tqdm(disable=True)
            )
        results.append(canvas)
    np.testing.assert_array_equal(*results)
