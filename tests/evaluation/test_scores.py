import json
from dataclasses import asdict

import numpy as np
import pytest

import tfbezier
from tests.drawings import create_box, create_drawings, create_ring, create_small_model
from tfbezier import Error, Options, Sketch
from tfbezier.cli import run_command
from tfbezier.evaluation.scores import Report, Score, average_reports
from tfbezier.evaluation.tables import format_reports
from tfbezier.geometry.bezier import convert_to_curves
from tfbezier.inference.pipeline import SketchPipeline


def create_group(word, count=40, seed=0, create=create_box, **fields):
    rng = np.random.default_rng(seed)
    return [Sketch(create(rng).strokes, {"word": word, **fields}) for _ in range(count)]


def list_counts(reports):
    return [(report.category, report.n) for report in reports]


class FakePipeline(SketchPipeline):
    """Samples boxes, reconstructs with `reconstruct_drawing`, and records its sampling options."""

    categories = ("box", "dodo")

    def __init__(self, reconstruct_drawing=convert_to_curves):
        self.reconstruct_drawing, self.calls = reconstruct_drawing, []

    def sample(self, category, n, seed, temperature, **style):
        self.calls.append((category, n, seed, temperature, style))
        return list(map(convert_to_curves, create_group(category, n, seed=99)))

    def reconstruct(self, sketches, **options):
        return list(map(self.reconstruct_drawing, sketches))


def test_scores_separate_real_drawings_copies_and_another_category(tmp_path):
    tfbezier.train_classifier(create_drawings(40), tmp_path, Options(steps=40, batch_size=8))
    training, real, unseen = (create_group("box", seed=seed) for seed in (1, 2, 3))

    def compute_scores(samples):
        reports = tfbezier.evaluate(real, samples=samples, training=training, classifier=tmp_path)
        assert list_counts(reports) == [("box", 40)]
        return reports[0].scores

    good, copied = compute_scores(unseen), compute_scores(training)
    wrong, collapsed = map(
        compute_scores, (create_group("box", create=create_ring), unseen[:1] * 40)
    )
    assert good["fid"].value < 0.1 * wrong["fid"].value
    assert (good["recognised"].value, wrong["recognised"].value) == (1, 0)
    assert good["precision"].value > 0.7 > 0.1 > wrong["precision"].value
    assert copied["nearness"].value < 0.01 * good["nearness"].value
    assert collapsed["variance"].value < 0.001 * good["variance"].value


def test_a_model_gets_the_sampling_options_and_reconstructs_for_the_fid_by_length():
    real, ring = create_group("box", 60), convert_to_curves(create_ring(np.random.default_rng(0)))
    exact, wrong = FakePipeline(), FakePipeline(lambda _: ring)
    options = {"seed": 3, "temperature": 0.5, "quality": 0.7, "detail": "any"}
    [first], [second] = (tfbezier.evaluate(real, model=m, **options) for m in (exact, wrong))
    assert exact.calls == [("box", 30, 3, 0.5, {"quality": 0.7, "detail": "any"})]
    assert first.scores == second.scores
    assert list(first.fid_by_length) == [25]
    assert first.fid_by_length[25].value == pytest.approx(0, abs=1e-3)
    assert second.fid_by_length[25].value > 5 * second.fid_by_length[25].floor > 0


def test_only_the_test_split_is_scored_where_splits_are_marked():
    test = create_group("box", 50, 1, split="test")
    data = create_group("box", 90, 2, create_ring, split="train") + test
    data += create_group("box", 70, 3, create_ring, split="valid")
    [report] = tfbezier.evaluate(data, samples=test, training=data)
    assert report.n == 50
    assert report.scores["fid"].value == pytest.approx(0, abs=1e-3)
    assert report.scores["nearness"].floor > 1


def test_real_drawings_that_are_training_data_are_excluded_in_any_units():
    training, unseen = create_group("box", 30, 1), create_group("box", 22, 2)
    scaled = [Sketch([2 * stroke for stroke in s.strokes], s.fields) for s in training]
    reports = tfbezier.evaluate(scaled + unseen, samples=training, training=training)
    assert list_counts(reports) == [("box", 22)]
    with pytest.raises(Error, match="all 30 real drawings are training drawings"):
        tfbezier.evaluate(scaled, samples=training, training=training)


def test_a_run_is_not_scored_on_its_own_training_drawings(tmp_path):
    data = create_group("box", 60, split="train") + create_group("box", 44, 1, split="valid")
    sizes = create_small_model("waypoint").hyperparameters
    options = Options(steps=1, batch_size=4, tflite=False)
    tfbezier.train_sketch(data, tmp_path, "waypoint", options=options, sizes=sizes)
    unmarked = [Sketch(sketch.strokes, {"word": "box"}) for sketch in data]
    for model in (tmp_path, str(tmp_path / "model.keras")):
        assert list_counts(tfbezier.evaluate(unmarked, model=model)) == [("box", 22)]


@pytest.mark.parametrize(
    ("real_words", "sample_words", "expected"),
    [
        (["Alarm_Clock"], ["alarm clock"], ["Alarm_Clock"]),
        (["A", "a"], ["a"], ["a"]),
        (["x_1", "x-1", "b"], ["x 1", "b"], ["b"]),
        ([None], ["cat"], ["cat"]),
        (["cat"], [None], ["cat"]),
    ],
)
def test_categories_pair_only_where_unambiguous(real_words, sample_words, expected):
    real, samples = (
        [sketch for word in words for sketch in create_group(word)]
        for words in (real_words, sample_words)
    )
    assert [report.category for report in tfbezier.evaluate(real, samples=samples)] == expected


def test_skipped_categories_are_listed_with_the_reason(caplog):
    real = create_group("box") + create_group("rare", 39) + create_group("dog")
    samples = create_group("box") + create_group("rare") + create_group("cat")
    assert list_counts(tfbezier.evaluate(real, samples=samples)) == [("box", 20)]
    assert caplog.messages == [
        "Skipped the categories without samples: 'dog'",
        "Skipped the categories without real drawings: 'cat'",
        "Skipped the categories without 20 samples and 40 unseen real drawings: 'rare'",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": create_group("cat")}, "the real data has 'dog', but the samples have 'cat'"),
        ({"model": FakePipeline()}, "the model has 'box', 'dodo'"),
        ({"samples": []}, "the samples have no drawings"),
        ({"samples": create_group("dog", 19)}, "scoring takes 20 samples"),
        ({"samples": create_group("dog"), "quality": 0.5}, "given samples take no model"),
        ({"n": 19}, "n must be an integer of 20 or more, not 19"),
        ({"seed": None}, "seed must be an integer"),
        ({"samples": "dog.ndjson"}, "expected a Sketch or CurveSketch, not str"),
        ({"samples": [Sketch([np.full((2, 2), np.nan)])] * 20}, "finite"),
        ({"samples": [], "training": [np.zeros((2, 2))]}, "expected a Sketch or CurveSketch"),
    ],
)
def test_data_that_cannot_be_scored_is_refused(options, message):
    with pytest.raises(Error, match=message):
        tfbezier.evaluate(create_group("dog"), **options)


def test_the_command_prints_the_reports_of_the_function(tmp_path, capsys):
    tfbezier.write(create_group("square"), path := tmp_path / "real.ndjson", quickdraw=True)
    options = ["--model", "small", "--quality", "0.2", "--detail", "any", "--no-by-length"]
    assert run_command(["evaluate", str(path), *options, "--json"]) == 0
    [expected] = tfbezier.evaluate(
        tfbezier.read(path), model="small", quality=0.2, detail="any", by_length=False
    )
    [actual] = json.loads(capsys.readouterr().out)
    assert actual == asdict(expected)
    assert (actual["n"], set(actual["scores"]["fid"])) == (20, {"value", "floor"})


def test_a_table_has_the_mean_of_its_categories_and_escapes_labels():
    reports = [
        Report("a|\nb", 20, {"fid": Score(1, 2), "recognised": Score(0.5, 1)}),
        Report("c", 40, {"fid": Score(3, 6)}),
    ]
    assert format_reports([*reports, average_reports(reports)]).splitlines()[2:] == [
        r"| a\| b          | 20 | 1.00 (2.00) | 0.50 (1.00) |",
        "| c              | 40 | 3.00 (6.00) |             |",
        "| (mean)         | 30 | 2.00 (4.00) | 0.50 (1.00) |",
    ]
