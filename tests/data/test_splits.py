import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.drawings import create_drawings
from tfbezier import Sketch
from tfbezier.data.splits import SPLITS, compute_fingerprint, get_split, split_dataset
from tfbezier.geometry.bezier import normalize_sketch

ROWS = st.tuples(st.sampled_from([0, 0, 0, 1, 2, 3]), st.integers(0, 5), st.integers(0, 40))


@given(st.lists(ROWS, min_size=1, max_size=60), st.booleans())
def test_no_drawing_is_in_two_splits_and_every_validated_label_is_trained(rows, is_marked):
    splits, labels, fingerprints = np.array(rows).T
    splits = splits * is_marked
    training, validation = split_dataset(splits, labels, fingerprints)
    assert not set(fingerprints[training]) & set(fingerprints[validation])
    assert set(labels[validation]) <= set(labels[training])
    assert {SPLITS[i] for i in splits[training]} <= {"", "train"}
    assert "test" not in {SPLITS[i] for i in splits[validation]}
    if not is_marked:
        assert set(labels[training]) == set(labels)


def test_a_tenth_is_held_out_up_to_1000():
    for count, expected in ((9, 0), (30, 3), (12_000, 1000)):
        zeros = np.zeros(count, int)
        training, validation = split_dataset(zeros, zeros, np.arange(count))
        assert (len(training), len(validation)) == (count - expected, expected)


def test_the_usual_spellings_of_a_split_are_recognized():
    names = ["Train", "validation", "val", "dev", " TEST", "other", None]
    expected = ["train", "valid", "valid", "valid", "test", "", ""]
    assert [get_split(Sketch([], {"split": name})) for name in names] == expected


def test_a_moved_and_scaled_copy_of_a_training_drawing_counts_as_training_data():
    trained, unseen = create_drawings(2)
    fingerprints = {compute_fingerprint(normalize_sketch(trained))}
    copy = Sketch([3 * stroke + 10 for stroke in trained.strokes], {"split": "test"})
    assert [get_split(copy), get_split(copy, fingerprints)] == ["test", "train"]
    assert get_split(unseen, fingerprints) == get_split(Sketch([], {"split": [1]})) == ""
