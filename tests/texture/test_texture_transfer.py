import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfbezier import Error
from tfbezier.texture import blend, texture_transfer, transfer
from tfbezier.texture.images import compute_luminance
from tfbezier.texture.patch_placement import Grid

RINGS = 0.5 + 0.5 * np.cos(np.hypot(*np.ogrid[-40:40, -48:48]) / 4)


def correlate_with_target(result):
    return np.corrcoef(compute_luminance(result).ravel(), RINGS.ravel())[0, 1]


@pytest.mark.parametrize("options", [{}, {"iterations": 3}, {"blur": 1.5}, {"step": 4}])
def test_the_result_follows_the_target(waves, options):
    assert correlate_with_target(transfer(waves, RINGS, patch=8, **options)) > 0.8


def test_higher_alpha_reduces_correlation_with_the_target(waves):
    low, high, ignored = (
        correlate_with_target(transfer(waves, RINGS, alpha=a)) for a in (0, 0.9, 1)
    )
    assert low > high > ignored + 0.2


def test_later_passes_add_detail(waves):
    one, three = (
        correlate_with_target(transfer(waves, RINGS, patch=24, iterations=n)) for n in (1, 3)
    )
    assert three > one + 0.05


def test_passes_follow_the_papers_schedule():
    assert texture_transfer.compute_alpha_schedule(1) == [0.5]
    assert texture_transfer.compute_alpha_schedule(5) == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9])
    assert texture_transfer.compute_grid_schedule(Grid(36, 6), 3) == [
        Grid(36, 6),
        Grid(24, 4),
        Grid(16, 3),
    ]


def test_a_pale_texture_still_shows_a_dark_target(waves):
    assert correlate_with_target(transfer(200 + waves // 5, RINGS * 0.4, patch=8)) > 0.8


def test_reuse_penalty_limits_repetition(create_noise):
    result = transfer(create_noise(64, 64), np.ones((80, 80)), patch=8, overlap=0)
    patches = result.reshape(10, 8, 10, 8, 3).swapaxes(1, 2).reshape(100, -1)
    assert len(np.unique(patches, axis=0)) > 70


@given(st.integers(1, 9), st.integers(1, 14), st.integers(1, 14), st.integers(1, 3), st.booleans())
def test_output_has_the_target_size_and_the_texture_range(create_noise, patch, h, w, passes, flat):
    texture = 100 + create_noise(9, 11) // (255 if flat else 8)
    result = transfer(texture, create_noise(h, w), patch=patch, iterations=passes)
    assert result.shape == (h, w, 3)
    assert texture.min() <= result.min() <= result.max() <= texture.max()


@pytest.mark.parametrize("name", ["alpha", "iterations", "blur", "step", "patch", "overlap"])
def test_negative_options_are_refused(waves, name):
    with pytest.raises(Error, match=name):
        transfer(waves, RINGS, **{name: -1})


@pytest.mark.parametrize(("ratio", "center"), [(0, 0), (0.4, 102), (1, 255), (3, 255)])
def test_blend_mask_peaks_at_the_center_and_is_zero_at_the_edges(ratio, center):
    context = np.zeros((40, 60, 3), np.uint8)
    result = blend(np.ones((21, 31)), context, (20, 5), ratio)[..., 0]
    assert result[15, 35] == result.max() == center
    result[6:25, 21:50] = 0
    assert not result.any() and not context.any()


def test_blend_is_clipped_to_the_context_and_must_intersect_it():
    assert blend(np.ones((21, 21)), np.zeros((9, 9)), (-10, -10))[0, 0, 0] == 255
    with pytest.raises(Error, match="outside the 9x9 context"):
        blend(np.ones((21, 21)), np.zeros((9, 9)), (9, 0))
