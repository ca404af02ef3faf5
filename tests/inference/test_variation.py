from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.spatial import KDTree

import tfbezier
from tests.drawings import assert_sketches_close
from tfbezier.geometry.bezier import flatten_sketch

vary = partial(tfbezier.vary, model="small", seed=1)


@pytest.fixture(scope="module")
def horse():
    return tfbezier.sample("horse", seed=3, model="small")[0]


def compute_distance(first, second):
    first, second = (np.concatenate(flatten_sketch(s, 0.01).strokes) for s in (first, second))
    return KDTree(first).query(second)[0].mean() + KDTree(second).query(first)[0].mean()


def test_strength_0_returns_the_drawing(horse):
    assert_sketches_close(vary(horse, n=2, strength=0), [horse, horse], 0)


def test_strength_1_returns_a_new_sketch_even_for_the_drawings_own_seed(horse):
    (varied,) = vary(horse, strength=1, seed=3)
    assert varied.fields == {"word": "horse"}
    assert compute_distance(horse, varied) > 10


def test_distance_from_the_drawing_grows_with_strength(horse):
    distances = [
        np.mean([compute_distance(horse, varied) for varied in vary(horse, n=8, strength=strength)])
        for strength in (0.1, 0.4, 1)
    ]
    assert 0 < distances[0] < distances[1] < 0.7 * distances[2]


def test_variations_keep_the_units_and_the_label_and_their_joins(horse):
    matrix = [[0.1, 0, 500], [0, 0.1, -30]]
    variations = vary(horse.transform(matrix), n=3)
    assert_sketches_close(variations, [s.transform(matrix) for s in vary(horse, n=3)])
    for sketch in variations:
        assert sketch.fields == {"word": "horse"}
        for stroke in sketch.strokes:
            assert all((a[-1] == b[0]).all() for a, b in zip(stroke, stroke[1:]))


def test_drawing_longer_than_the_model_is_deformed_only():
    dashes = [[np.array([[x, y], [x + 9.0, y]])] for x, y in product(range(0, 250, 15), repeat=2)]
    (varied,) = vary(tfbezier.CurveSketch(dashes))
    assert len(varied.strokes) == len(dashes)
