"""Splitting written lines into words."""

import numpy as np
import pytest

from tfbezier import Sketch, io
from tfbezier.data.handwriting import words
from tfbezier.geometry import bezier


def create_stems(*xs, slant=0.0):
    return [np.array([[x + slant * 10, 0], [x, 10.0]]) for x in xs]


def test_late_dots_and_bars_go_to_their_word():
    dot, bar = np.array([[14.0, -3]]), np.array([[22.0, 2], [33, 2]])
    result = list(words([Sketch([*create_stems(0, 4, 8, 28, 32), bar, dot])]))
    assert [len(word.strokes) for word in result] == [4, 3]
    assert result[0].strokes[-1] is dot
    assert result[1].strokes[-1] is bar


def test_slanted_words_that_overhang_are_separated():
    result = words([Sketch(create_stems(0, 3, 6, 17, 20, slant=1.0))])
    assert [len(word.strokes) for word in result] == [3, 2]


def test_the_text_decides_how_many_words_there_are():
    line = bezier.convert_to_curves(Sketch(create_stems(0, 2, 6, 8, 10), {"text": '" It ends .'}))
    assert [(w.fields["text"], len(w.strokes)) for w in words([line])] == [('"It', 2), ("ends.", 3)]


def test_a_text_that_cannot_match_is_omitted():
    result = words(
        [Sketch(create_stems(0), {"text": "two words"}), Sketch([]), Sketch([np.zeros((1, 2))])]
    )
    assert [word.fields for word in result] == [{"word": "handwriting"}] * 2


@pytest.mark.parametrize("has_text", [True, False])
def test_lines_of_real_letters_are_split_into_their_words(shared_data, has_text):
    letters = io.read(shared_data / "handwriting" / "omniglot-latin.ndjson.gz")
    letters = [s for s in letters if s.fields["word"] in "acemnorsuvwxz"]
    rng, x = np.random.default_rng(0), 0.0
    strokes, expected = [], []
    for _ in range(8):
        start = len(strokes)
        for index in rng.integers(len(letters), size=4):
            low, high = bezier.compute_bounds(letters[index])
            strokes += [(s - low) / (high - low)[1] + (x, 0) for s in letters[index].strokes]
            x = max(s[:, 0].max() for s in strokes) + rng.uniform(0.12, 0.4)
        x += rng.uniform(0.7, 1.5)
        expected.append(len(strokes) - start)
    line = Sketch(strokes, {"text": "word " * 8} if has_text else {})
    assert [len(word.strokes) for word in words([line])] == expected
