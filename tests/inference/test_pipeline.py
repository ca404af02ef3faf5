from functools import partial

import numpy as np
import pytest

import tfbezier
from tests.drawings import (
    MODES,
    assert_sketches_close,
    concatenate_points,
    create_drawings,
    create_small_model,
)
from tfbezier import CurveSketch, Error, Sketch
from tfbezier.inference.requests import SEED_STRIDE

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def create_polyline(points, **fields):
    return CurveSketch([[points[i : i + 2] for i in range(len(points) - 1)]], fields)


def count_curves(sketches):
    return np.mean([sum(map(len, sketch.strokes)) for sketch in sketches])


@pytest.fixture(scope="module", params=MODES)
def untrained(request):
    return tfbezier.load(create_small_model(request.param))


@pytest.fixture(scope="module")
def small():
    return tfbezier.load("small")


def test_seed_gives_the_same_sketch_alone_and_in_a_batch(untrained):
    batch = untrained.sample("box", 5, seed=3)
    assert_sketches_close(batch[4:], untrained.sample("box", seed=3 + 4 * SEED_STRIDE))
    assert len({concatenate_points([sketch]).tobytes() for sketch in batch}) == 5


def test_samples_are_finite_and_labeled_at_any_temperature(untrained):
    for temperature in (0, 2):
        for sketch in untrained.sample("Ring_Toy", 20, seed=1, temperature=temperature):
            assert sketch.fields == {"word": "ring toy"}
            assert np.isfinite(concatenate_points([sketch])).all()
            assert all(len(curve) <= 10 for stroke in sketch.strokes for curve in stroke)


def test_completion_keeps_the_strokes_and_adds_more(untrained):
    drawing = create_polyline(30 + 190 * SQUARE)
    for sketch in untrained.complete(drawing, n=8, seed=0):
        assert len(sketch.strokes) > 1
        assert_sketches_close([CurveSketch(sketch.strokes[:1])], [drawing], 0)


@pytest.mark.parametrize("temperature", [0, 0.5])
def test_completions_that_share_a_prompt_equal_separate_ones(temperature, untrained):
    first, second = create_polyline(30 + 190 * SQUARE), create_polyline(60 + 90 * SQUARE[:3])
    drawings = [first, first, first, CurveSketch([]), CurveSketch([]), second, second, first]
    complete = partial(untrained.complete, category="box", temperature=temperature)
    expected = [complete(d, seed=i * SEED_STRIDE)[0] for i, d in enumerate(drawings)]
    assert_sketches_close(complete(drawings, seed=0), expected)


def test_completing_a_blank_drawing_is_sampling(untrained):
    completions = untrained.complete(CurveSketch([]), "box", 3, seed=2)
    assert_sketches_close(completions, untrained.sample("box", 3, 2))


@pytest.mark.parametrize("method", ["complete", "vary", "reconstruct"])
def test_each_sketch_depends_on_its_own_seed_alone(method, small, monkeypatch):
    drawings, generate = small.sample("cat", 2, seed=0), getattr(small, method)
    expected = generate(drawings, n=3, seed=1)
    assert_sketches_close(generate(drawings[1], seed=1 + 4 * SEED_STRIDE), expected[4:5])
    monkeypatch.setattr("tfbezier.inference.requests.MAX_BATCH_SIZE", 2)
    assert_sketches_close(generate(drawings, n=3, seed=1), expected)


def test_several_categories_are_sampled_in_order(small):
    labels = [sketch.fields["word"] for sketch in small.sample(["owl", "T_Shirt"], 2)]
    assert labels == ["owl", "owl", "t-shirt", "t-shirt"]


def test_labels_that_differ_in_case_stay_apart():
    pipeline = tfbezier.load(create_small_model("waypoint", ["A", "a", "x_1"]))
    samples = [pipeline.sample(name, seed=1)[0] for name in ("A", "a", "X-1")]
    assert [sketch.fields["word"] for sketch in samples] == ["A", "a", "x_1"]
    assert not np.array_equal(*(concatenate_points([sketch]) for sketch in samples[:2]))


def test_detail_sets_the_number_of_curves(small):
    sample = partial(small.sample, "cat", 32, 1)
    assert count_curves(sample(detail=0.9)) > 1.5 * count_curves(sample(detail=0.1))


@pytest.mark.parametrize(("scale", "offset"), [(1000, 1e7), (1e-6, 0)])
def test_completion_follows_the_position_and_scale_of_the_drawing(scale, offset, small):
    expected = concatenate_points(small.complete(create_polyline(SQUARE), "house", seed=5))
    moved = small.complete(create_polyline(SQUARE * scale + offset), "house", seed=5)
    np.testing.assert_allclose((concatenate_points(moved) - offset) / scale, expected, atol=1e-3)


@pytest.mark.parametrize("page", [[0, 0, 24, 24], [500, -100, 2000, 2000]])
def test_completion_stays_near_the_page(page, small):
    origin, size = np.array(page[:2]), page[2]
    icon = create_polyline(origin + size * (0.15 + 0.7 * SQUARE), page=page)
    points = (concatenate_points(small.complete(icon, "house", 16, seed=1)) - origin) / size
    assert -0.1 < np.percentile(points, 2) < np.percentile(points, 98) < 1.1


def test_completion_returns_points_as_curves_within_the_default_tolerance(small):
    angles = np.linspace(0, 6, 200)
    circle = Sketch([128 + 90 * np.column_stack([np.cos(angles), np.sin(angles)])], {"id": 7})
    (completion,) = small.complete(circle, "cat", seed=1)
    assert completion.fields == {"id": 7, "word": "cat"}
    assert len(completion.strokes[0]) <= 4
    joins = np.array([curve[-1] for curve in completion.strokes[0]])
    np.testing.assert_allclose(np.hypot(*(joins - 128).T), 90, atol=2)


def test_interpolation_starts_and_ends_on_the_drawings(small):
    drawings = small.sample("cat", 2, seed=1)
    frames = small.interpolate(*drawings, n=4)
    assert len(frames) == 4
    assert_sketches_close([frames[0], frames[-1]], drawings, 0)
    assert small.complete(frames[1])[0].fields == {"word": "cat"}


def test_interpolation_without_a_category_loads_no_model(small, monkeypatch):
    drawings = small.sample("cat", 2, seed=1)
    monkeypatch.delattr("tfbezier.api.load")
    assert_sketches_close(tfbezier.interpolate(*drawings), small.interpolate(*drawings), 0)


def test_invalid_arguments_are_named(small):
    zigzag = np.column_stack([np.arange(1100) * 0.2, np.arange(1100) % 2 * 200.0])
    for call, message in [
        (lambda: small.sample("elefant"), "unknown category 'elefant'; did you mean 'elephant'"),
        (lambda: small.sample(), "name a category: aircraft carrier, airplane"),
        (lambda: small.sample("cat", 0), "n must be an integer from 1 to"),
        (lambda: small.sample("cat", 2.5), "n must be an integer"),
        (lambda: small.sample(["cat", "owl"], 200_000), "samples at most 250,000"),
        (lambda: small.sample("cat", seed="x"), "seed must be an integer"),
        (lambda: small.sample("cat", temperature=np.nan), "temperature must be"),
        (lambda: small.sample("cat", temperature=-1), "temperature must be"),
        (lambda: small.sample("cat", quality=90), "quality.* must be a number from 0 to 1"),
        (lambda: small.vary(create_drawings(1), strength=2), "strength must be"),
        (lambda: small.decode(np.zeros((1, 5))), "z must be rows of 32 numbers"),
        (lambda: small.encode(Sketch([])), "^a blank drawing has no latent vector$"),
        (lambda: small.complete(Sketch([zigzag[:200]])), "^the drawing is too long: .* 126"),
        (lambda: small.encode(Sketch([zigzag])), "^the drawing is too long: .* 1024"),
        (lambda: small.encode(Sketch([np.full((2, 2), np.nan)])), "coordinate"),
        (lambda: small.complete(Sketch([np.ones((4, 3))])), r"shape \[n, 2\].*\(4, 3\)"),
        (lambda: small.complete(Sketch([np.ones(4)])), r"shape \[n, 2\]"),
        (lambda: small.complete("cat.svg"), "expected a Sketch or CurveSketch, not str"),
        (lambda: tfbezier.load(5), "must be a generator or a path, not int"),
    ]:
        with pytest.raises(Error, match=message):
            call()
