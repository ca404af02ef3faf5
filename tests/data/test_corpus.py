import logging
from pathlib import Path

import numpy as np
import pytest

from tests.drawings import create_drawings
from tfbezier import Error, Sketch
from tfbezier.data.corpus import Corpus
from tfbezier.geometry.bezier import normalize_sketch


def mark_splits(sketches, splits):
    return [Sketch(s.strokes, s.fields | {"split": split}) for s, split in zip(sketches, splits)]


def test_sketches_are_stored_on_the_canvas():
    sketches = create_drawings(600)
    corpus = Corpus(iter(sketches))
    for index in (0, 1, 599):
        expected = np.concatenate(normalize_sketch(sketches[index]).strokes)
        np.testing.assert_allclose(corpus.get_points(index)[0], expected, atol=1e-4)


def test_marked_splits_are_used_and_omissions_are_counted(caplog):
    splits = ["valid", "test", "train", "train", "valid", "train"]
    corpus = Corpus([*mark_splits(create_drawings(6), splits), Sketch([])])
    corpus.columns["token_count"] = np.array([5, 5, 5, 5, 5, 11, 1])
    training, validation = corpus.split_indices(10)
    assert (sorted(training), sorted(validation)) == ([2, 3], [0, 4])
    assert "1 in the test split, 1 blank, 1 of more than max_length=10 tokens" in caplog.text


def test_validation_on_training_data_and_unused_records_are_reported(caplog):
    caplog.set_level(logging.INFO)
    Corpus(create_drawings(4)).split_indices()
    assert "the validation loss is on training data" in caplog.text
    Corpus(mark_splits(create_drawings(1007), ["train"] * 2 + ["valid"] * 1005)).split_indices()
    assert "validating on 1,000. Unused: 5 " in caplog.text


def test_labels_stay_apart_and_only_trained_ones_are_categories():
    labels = ["held out", "x_1", "A", "x-1", "a"]
    sketches = [Sketch(s.strokes, {"word": label}) for s, label in zip(create_drawings(5), labels)]
    corpus = Corpus(mark_splits(sketches, ["test"] + ["train"] * 4))
    categories, indices = corpus.index_categories(corpus.split_indices()[0])
    assert (categories, indices.tolist()) == (labels[1:], [-1, 0, 1, 2, 3])


@pytest.mark.parametrize(
    ("sketches", "message"),
    [
        ([], "there are no sketches"),
        ([Sketch([])], "no sketches to train on: 1 blank"),
        (mark_splits(create_drawings(2), ["valid"] * 2), "all are in the validation or test split"),
        ([Sketch([np.ones((2, 3))])], r"shape \[n, 2\]"),
        (Path("cat.ndjson"), "expected a Sketch or CurveSketch, not .*Path"),
    ],
)
def test_unusable_data_is_refused(sketches, message):
    with pytest.raises(Error, match=message):
        Corpus(sketches).split_indices()
