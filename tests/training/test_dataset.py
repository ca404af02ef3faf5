import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import tfbezier
from tests.drawings import MODES, create_drawings, create_small_model, write_drawings
from tfbezier import Error, Sketch
from tfbezier.training import dataset

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def model():
    return create_small_model("curve")


def set_fields(sketches, name, values):
    return [Sketch(s.strokes, s.fields | {name: value}) for s, value in zip(sketches, values)]


def concatenate_entry(batches, name):
    return np.concatenate([batch[name] for batch in batches])


@pytest.mark.parametrize("mode", MODES)
def test_an_evaluation_dataset_has_each_sketch_once_in_order_and_unaugmented(mode):
    model, zigzag = create_small_model(mode), np.arange(120.0).reshape(-1, 2, 1).repeat(2, axis=2)
    sketches = set_fields(create_drawings(5), "split", ["train", "valid", "test", "", ""])
    sketches += [Sketch([]), Sketch(list(zigzag), {"word": "Ring_Toy"}), Sketch([zigzag[0]])]
    sketches[1].fields["word"] = sketches[3].fields["word"] = "Ring_Toy"
    data = tfbezier.dataset(model, sketches, 3, training=False)
    batches = list(data.as_numpy_iterator())
    np.testing.assert_equal(list(data.as_numpy_iterator()), batches)
    assert len(data) == 3
    assert concatenate_entry(batches, "category").tolist() == [1, 2, 1, 2, 1, 0, 2, 0]
    assert batches[2]["lengths"][0] > model.max_length
    (alone,) = tfbezier.dataset(model, sketches[4:5], training=False).as_numpy_iterator()
    assert alone["seed"][0] == batches[1]["seed"][1]
    tokens = batches[1]["tokens"][1, : alone["lengths"][0]]
    np.testing.assert_allclose(tokens, alone["tokens"][0], atol=0.01)


def test_a_training_dataset_omits_held_out_records_and_differs_in_each_epoch(model):
    sketches = set_fields(create_drawings(8), "split", ["train", "valid", "train", "test"] * 2)
    data = tfbezier.dataset(model, sketches, 2, anneal_steps=2)
    first, second = list(data), list(data)
    assert 2 not in concatenate_entry(first + second, "category")
    assert concatenate_entry(first + second, "progress").tolist() == [0, 0, 0.5, 0.5, 1, 1, 1, 1]
    assert not np.array_equal(first[0]["tokens"], second[0]["tokens"])
    assert "detail" in first[0] and "quality" not in first[0]


def test_passes_over_a_training_dataset_can_run_at_once(model):
    first, second = (tfbezier.dataset(model, create_drawings(24), 2) for _ in range(2))
    expected = [list(first.as_numpy_iterator()) for _ in range(2)]
    iterator = second.as_numpy_iterator()
    first_batch, second_pass = next(iterator), list(second.as_numpy_iterator())
    np.testing.assert_equal([[first_batch, *iterator], second_pass], expected)


def test_quality_comes_from_the_field_or_else_from_the_scorer_and_detail_from_the_length():
    strokes = [np.array([[0.0, i], [9, i]]) for i in range(5)]
    sketches = [Sketch(strokes[:count]) for count in (4, 1, 5, 2, 3)]
    sketches = set_fields(sketches, "quality", [30, "2.5", None, "good", 10**400])
    scores = np.array([0, 1, 9, -9, np.nan])
    corpus = dataset.build_corpus("waypoint", sketches, lambda batch: scores)
    percentiles = dataset.compute_style_percentiles(corpus, np.arange(5))
    np.testing.assert_allclose(percentiles["detail"], [0.7, 0.1, 0.9, 0.3, 0.5])
    np.testing.assert_allclose(percentiles["quality"], [0.75, 0.25, 0.875, 0.125, -1])


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["box", "boxes"], "did you mean 'box'"), (["Box", "box"], "both match the category 'box'")],
)
def test_labels_must_match_distinct_categories(model, labels, message):
    with pytest.raises(Error, match=message):
        tfbezier.dataset(model, set_fields(create_drawings(2), "word", labels))


def test_long_sketches_get_smaller_batches_up_to_a_limit(monkeypatch):
    model, sketches = create_small_model("waypoint"), create_drawings(8)[::2]
    monkeypatch.setattr(dataset, "MAX_TOKEN_COUNT", 9)
    assert [len(x["lengths"]) for x in tfbezier.dataset(model, sketches, training=False)] == [2, 2]
    with pytest.raises(Error, match=r"sketch 2 has \d+ tokens; at most 9"):
        tfbezier.dataset(model, create_drawings(2), training=False)


@pytest.mark.usefixtures("in_temporary_directory")
def test_the_model_fit_example_learns_and_keeps_its_best_model(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", write_drawings("shapes.ndjson"), "3"])
    names = runpy.run_path(str(EXAMPLES / "model_fit.py"))
    history = names["history"]
    assert history["val_loss"][-1] < history["val_loss"][0]
    assert -names["log_likelihood"].mean() == pytest.approx(min(history["val_reconstruction"]))
    assert Path("samples.svg").read_text().count("<title>box</title>") == 16


@pytest.mark.usefixtures("in_temporary_directory")
def test_the_tfrecord_example_gives_the_tokens_of_dataset_and_learns(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", write_drawings("shapes.ndjson"), "8"])
    names = runpy.run_path(str(EXAMPLES / "tfrecord_pipeline.py"))
    assert names["history"]["loss"][-1] < names["history"]["loss"][0]
    (records,) = names["tf"].data.TFRecordDataset("curves.tfrecord").batch(24)
    (expected,) = tfbezier.dataset(names["model"], names["sketches"], training=False)
    for name, value in names["parse_batch"](records).items():
        np.testing.assert_allclose(value, expected[name], atol=1e-3)
