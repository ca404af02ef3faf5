import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tfbezier import Error
from tfbezier.texture import fill, load_image, quilt, seam_figure
from tfbezier.texture.defaults import METHODS


def get_colors(image):
    return set(map(tuple, image.reshape(-1, 3).tolist()))


def compute_roughness(image):
    return sum(np.square(np.diff(image.astype(float), axis=axis)).mean() for axis in (0, 1))


def create_checkerboard(height, width):
    return (np.indices((height, width)) // 4).sum(0) % 2 == 1


@given(st.data(), st.sampled_from(METHODS), st.sampled_from([0, 0.1, 5]), st.booleans())
def test_output_has_the_requested_size_and_only_texture_pixels(
    create_noise, data, method, tolerance, tileable
):
    patch = data.draw(st.integers(1, 8))
    overlap = data.draw(st.integers(0, patch - 1))
    tileable &= overlap > 0 and method != "random"
    width, height = data.draw(st.tuples(*[st.integers(2 * patch if tileable else 1, 20)] * 2))
    textures = [create_noise(8, 13), create_noise(11, 9, seed=1)]
    options = {"patch": patch, "overlap": overlap, "tolerance": tolerance, "method": method}
    result = quilt(textures, (width, height), tileable=tileable, rotate=width > 9, **options)
    assert result.shape == (height, width, 3)
    assert get_colors(result) <= get_colors(textures[0]) | get_colors(textures[1])


def test_each_method_has_smoother_seams_than_the_previous(waves):
    random, overlap, seam = (
        compute_roughness(quilt(waves, (128, 128), patch=18, overlap=6, method=m)) for m in METHODS
    )
    assert random > 1.2 * overlap > 1.2 * 1.1 * seam


def test_seed_determines_the_result(waves):
    first, again, other = (quilt(waves, (70, 70), seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize("patch", [5, 30])
def test_a_regular_pattern_is_continued_exactly(patch):
    result = quilt(create_checkerboard(64, 64), (90, 70), patch=patch, overlap=patch // 2 + 2)
    assert (result[4:] == 255 - result[:-4]).all() and (result[:, 4:] == 255 - result[:, :-4]).all()


@pytest.mark.parametrize("tolerance", [0, 5])
def test_a_flat_texture_gives_a_flat_quilt(tolerance):
    result = quilt(np.full((40, 40, 3), (9, 99, 199), np.uint8), (50, 50), tolerance=tolerance)
    assert get_colors(result) == {(9, 99, 199)}


def test_opposite_edges_of_a_tileable_quilt_match(waves):
    tiled, plain = (quilt(waves, (101, 83), patch=18, tileable=t) for t in (True, False))
    for edges in (np.s_[[0, -1], :], np.s_[:, [0, -1]]):
        assert (
            compute_roughness(tiled[edges])
            < 2 * compute_roughness(tiled)
            < compute_roughness(plain[edges])
        )


@pytest.mark.parametrize("tileable", [False, True])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flat_level", [20, 128])
def test_quilt_does_not_collapse_into_a_low_contrast_region(
    create_noise, tileable, seed, flat_level
):
    texture = create_noise(60, 60)
    texture[:, 45:] = flat_level + texture[:, 45:] // 32
    result = quilt(texture, (150, 150), patch=9, tileable=tileable, seed=seed)
    is_flat = ((result >= flat_level) & (result < flat_level + 8)).all(2)
    assert is_flat.mean() < 0.45  # It is a quarter of the texture.


@pytest.mark.parametrize("period", [10, 16, 20])
def test_histogram_penalty_does_not_break_a_noisy_regular_pattern(create_noise, period):
    is_light = np.arange(120) % period < period // 2
    texture = (200 * is_light[:, None] + create_noise(30, 120) // 16).astype(np.uint8)
    result = quilt(texture, (200, 200), patch=18, overlap=8)[..., 0] > 100
    assert (result[1:] == result[:-1]).all()
    assert (result[:, period:] == result[:, :-period]).all()


def test_tileable_quilt_of_a_painting_keeps_its_color_and_contrast(shared_data):
    painting = load_image(shared_data / "images" / "starry_night.jpg")
    result = quilt(painting, tileable=True)
    np.testing.assert_allclose(result.mean((0, 1)), painting.mean((0, 1)), rtol=0.2)
    assert result.std() == pytest.approx(painting.std(), rel=0.15)
    for edges in (np.s_[[0, -1], :], np.s_[:, [0, -1]]):
        assert compute_roughness(result[edges]) < 2 * compute_roughness(result)


@pytest.mark.parametrize(("flip", "rotate", "count"), [(0, 0, 1), (1, 0, 4), (0, 1, 4), (1, 1, 8)])
def test_flips_and_rotations_add_orientations(create_noise, flip, rotate, count):
    result = quilt(create_noise(3, 3), (3, 300), patch=3, method="random", flip=flip, rotate=rotate)
    assert len(np.unique(result.reshape(100, -1), axis=0)) == count


def test_several_textures_are_all_used():
    textures = [np.full((9, 9), 10, np.uint8), np.full((9, 12, 3), (200, 0, 0), np.uint8)]
    assert get_colors(quilt(textures, (60, 60), method="random")) == {(10, 10, 10), (200, 0, 0)}


@pytest.mark.parametrize("hole", [np.s_[20:41, 25:39], np.s_[:9, 50:], np.s_[63:, :1]])
@pytest.mark.parametrize("patch", [15, 16])
def test_filling_restores_a_regular_pattern(hole, patch):
    expected, mask = create_checkerboard(64, 64), np.zeros((64, 64), bool)
    mask[hole] = True
    result = fill(np.where(mask, 0.5, expected), mask, patch=patch, overlap=5, rotate=True)
    np.testing.assert_array_equal(result[..., 0], 255 * expected)


@given(st.integers(0, 999), st.integers(1, 9), st.sampled_from(METHODS))
def test_filling_never_copies_a_hole_or_changes_distant_pixels(create_noise, seed, patch, method):
    image, mask = create_noise(30, 30) // 2, np.zeros((30, 30), bool)
    for y, x, height, width in np.random.default_rng(seed).integers(1, 10, (3, 4)):
        mask[y - 1 : y + height, 3 * x - 3 : 3 * x + width] = True
    image[mask] = 255
    result = fill(image, mask, patch=patch, method=method, flip=True)
    assert result.max() < 128
    np.testing.assert_array_equal(result[21:], image[21:])


def test_filling_takes_one_additional_texture_as_well_as_a_list(waves, create_noise):
    mask, other = np.pad(np.ones((10, 10)), 27), create_noise(40, 40)
    np.testing.assert_array_equal(fill(waves, mask, other), fill(waves, mask, [other]))


@pytest.mark.parametrize("mode", ["P", "CMYK"])
def test_a_pillow_image_keeps_its_colors(waves, mode):
    image = Image.fromarray(waves).convert(mode)
    np.testing.assert_array_equal(quilt(image, (40, 40)), quilt([image.convert("RGB")], (40, 40)))


def test_the_figure_draws_the_cut_in_red_from_top_to_bottom(waves):
    rows = (seam_figure(waves) == (255, 0, 0)).all(2).any(1)
    assert rows.sum() == 192


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patch": 65}, "larger than the 64x64 texture"),
        ({"patch": 0}, "patch must be an integer of 1 or more"),
        ({"patch": 8, "overlap": 8}, "from 0 to 7"),
        ({"size": (10**6, 10**6)}, "limit is 64 megapixels"),
        ({"size": (0, 5)}, "empty"),
        ({"size": 512}, "size must be two integers"),
        ({"size": (51.2, 64)}, "size must be two integers"),
        ({"patch": 8.0}, "patch must be an integer"),
        ({"seed": -1}, "seed must be an integer of 0 or more"),
        ({"size": (8000, 8000), "patch": 2}, "patches, and the limit"),
        ({"tolerance": float("nan")}, "tolerance"),
        ({"method": "best"}, "random, overlap, seam"),
        ({"tileable": True, "overlap": 0}, "tileable"),
    ],
)
def test_invalid_options_are_refused(waves, options, message):
    with pytest.raises(Error, match=message):
        quilt(waves, **options)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (np.ones((9, 9)), "9x9"),
        (np.zeros((64, 64)), "no hole"),
        (np.ones((64, 64)), "overlaps a hole"),
    ],
)
def test_invalid_masks_are_refused(waves, mask, message):
    with pytest.raises(Error, match=message):
        fill(waves, mask)
