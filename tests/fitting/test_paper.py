from functools import partial

import numpy as np
import pytest
import tensorflow as tf

from tests.drawings import create_drawings, create_polygon
from tfbezier.data.splitting import extract_pieces
from tfbezier.fitting.paper import MAX_PIECE_LENGTH, encode_pieces
from tfbezier.models.encoder import load_encoder
from tfbezier.sketch import Sketch, pack_sketches, unpack_sketches


def test_piece_has_at_most_one_sharp_bend():
    zigzag = np.array([[0.0, 0], [51, 90], [102, 0], [153, 90], [204, 0], [255, 90]])
    ends = extract_pieces([Sketch([zigzag, zigzag[:1]])], 24)[:, [0, -1]]
    np.testing.assert_allclose(ends, zigzag[[[0, 2], [2, 4], [4, 5]]], atol=1e-3)


def test_long_stroke_is_cut_into_equal_pieces_within_the_maximum_length():
    pieces = extract_pieces([Sketch([create_polygon(300, 1)])], 100)
    lengths = np.linalg.norm(np.diff(pieces, axis=1), axis=2).sum(1)
    piece_count = int(np.ceil(255 * np.pi / MAX_PIECE_LENGTH))
    np.testing.assert_allclose(lengths, [255 * np.pi / piece_count] * piece_count, rtol=1e-3)


@pytest.mark.parametrize("degree", [9, None])
def test_each_piece_is_one_curve_with_bounded_control_points(degree):
    short = Sketch([np.array([[9.0, 9]]), np.array([[0.0, 0], [1, 0]])])
    sketches = [*create_drawings(2), Sketch([]), short]
    encode = partial(encode_pieces, load_encoder(), degree=degree)
    outputs = encode(**{name: tf.constant(x) for name, x in pack_sketches(sketches).items()})
    encoded = unpack_sketches(**{name: value.numpy() for name, value in outputs.items()})
    assert [len(sketch.strokes) for sketch in encoded[2:]] == [0, 2]
    for sketch, curves in zip(sketches, encoded):
        for [curve] in curves.strokes:
            assert len(curve) == 10 if degree else 4 <= len(curve) <= 10
            points = np.concatenate(sketch.strokes)
            assert (np.abs(curve - points.mean(0)) <= np.ptp(points, axis=0).max()).all()
    np.testing.assert_allclose(encoded[3].strokes[0][0], 9)
