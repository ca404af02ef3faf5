"""The fitter's graph in TensorFlow, and its conversion to TFLite."""

from functools import partial

import numpy as np
import pytest
import tensorflow as tf

from tests.drawings import create_drawings, create_pen_stroke
from tests.fit_checks import compute_two_way_distance
from tfbezier.export.tflite import export_fitter
from tfbezier.fitting import fit, runtime
from tfbezier.fitting.graph import TENSORFLOW_OPS, fit_strokes
from tfbezier.fitting.packed import fit_packed
from tfbezier.geometry.polyline_batch import PACKED_SPEC
from tfbezier.graphs import trace_function
from tfbezier.models.encoder import BezierEncoder, load_encoder
from tfbezier.sketch import Sketch, get_control_points, pack_sketches, unpack_sketches

SKETCHES = [
    *create_drawings(4),
    Sketch([]),
    Sketch([np.ones((1, 2))]),
    *(Sketch([create_pen_stroke(seed)]) for seed in range(18)),
]
OPTIONS = {
    "tolerance": np.tile(np.float32([0, 1, 3]), 8),
    "max_degree": np.tile(np.int32([3, 1, 9, 2]), 6),
}


@pytest.fixture(scope="module")
def run_graph():
    spec = PACKED_SPEC | {name: tf.TensorSpec([None], x.dtype) for name, x in OPTIONS.items()}
    function = partial(fit_packed, TENSORFLOW_OPS, partial(fit_strokes, load_encoder()))
    traced = trace_function(function).get_concrete_function(**spec)
    return lambda **inputs: {name: x.numpy() for name, x in traced(**inputs).items()}


def test_preset_is_the_conversion_of_the_current_graph(tmp_path):
    export_fitter(load_encoder(), tmp_path / "fitter.tflite")
    expected = runtime.load_fitter(tmp_path / "fitter.tflite")(**pack_sketches(SKETCHES), **OPTIONS)
    actual = runtime.load_fitter()(**pack_sketches(SKETCHES), **OPTIONS)
    for name, values in expected.items():
        np.testing.assert_array_equal(actual[name], values, "run scripts/build_fitter.py")


def test_tensorflow_and_litert_give_the_same_curves(run_graph):
    inputs = pack_sketches(SKETCHES) | OPTIONS
    expected, actual = runtime.load_fitter()(**inputs), run_graph(**inputs)
    assert actual["points"].dtype == np.float64
    matches = []
    for sketches in zip(unpack_sketches(**expected), unpack_sketches(**actual)):
        (points, roles), (other_points, other_roles) = map(get_control_points, sketches)
        matches.append(
            np.array_equal(roles, other_roles) and np.allclose(points, other_points, 0, 0.5)
        )
    # The two runtimes round differently, which can decide a close choice of knot.
    assert sum(matches) >= len(matches) - 2


def test_graph_holds_the_tolerance_far_from_the_origin(run_graph):
    points = create_pen_stroke(0) + 1e9
    options = {"tolerance": np.float32([0.5]), "max_degree": np.int32([3])}
    [sketch] = unpack_sketches(**run_graph(**pack_sketches([Sketch([points])]), **options))
    assert compute_two_way_distance(points, sketch.strokes[0], 0.1) <= 0.5


@pytest.mark.parametrize("row_count", [0, 2])
def test_graph_accepts_a_batch_without_points(run_graph, row_count):
    options = {name: values[:row_count] for name, values in OPTIONS.items()}
    outputs = run_graph(**pack_sketches([Sketch([])] * row_count), **options)
    assert outputs["lengths"].tolist() == [0] * row_count
    assert outputs["points"].shape == (row_count, 1, 2)


def test_graph_refuses_a_tolerance_below_the_minimum(run_graph):
    options = {"tolerance": np.float32([1e-9]), "max_degree": np.int32([3])}
    with pytest.raises(tf.errors.InvalidArgumentError, match="at least"):
        run_graph(**pack_sketches(SKETCHES[:1]), **options)


def test_untrained_encoder_holds_the_tolerance_and_a_rewritten_file_is_loaded_again(tmp_path):
    path, points = tmp_path / "model.keras", create_pen_stroke(0)
    BezierEncoder(units=4, min_degree=4, max_degree=5, samples=12).save(path)
    [curves] = fit(Sketch([points]), 1, 9, encoder=tmp_path).strokes
    assert compute_two_way_distance(points, curves, 0.2) <= 1
    first_fitter = runtime.load_fitter(path)
    assert runtime.load_fitter(path) is first_fitter

    BezierEncoder(units=6).save(path)
    assert load_encoder(path).units == 6
    assert runtime.load_fitter(path) is not first_fitter
