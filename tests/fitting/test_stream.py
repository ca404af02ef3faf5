import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.drawings import create_pen_stroke, create_polygon
from tests.fit_checks import (
    compute_two_way_distance,
    count_control_points,
    list_smooth_join_angles,
    measure_joins,
    sample_curves,
)
from tfbezier import presets
from tfbezier.errors import Error
from tfbezier.fitting import fit, fit_stream, runtime
from tfbezier.geometry.bezier import evaluate_curve, flatten_stroke
from tfbezier.io import stream
from tfbezier.sketch import CurveSketch, Sketch, get_control_points, pack_sketches, unpack_sketches


def assert_guarantees(points, curves, tolerance, max_degree=3):
    assert compute_two_way_distance(points, curves, tolerance / 4) <= tolerance
    assert (curves[0][0] == points[0]).all() and (curves[-1][-1] == points[-1]).all()
    assert all((a[-1] == b[0]).all() for a, b in pairwise(curves))
    assert max(map(len, curves)) <= max_degree + 1
    assert (
        max_degree == 1 or max(list_smooth_join_angles(points, curves, tolerance), default=0) <= 4
    )


def fit_and_check(points, tolerance=2.0, max_degree=3):
    points = np.array(points, float)
    [curves] = fit(Sketch([points]), tolerance, max_degree).strokes
    assert_guarantees(points, curves, tolerance, max_degree)
    return curves


def list_points(strokes):
    return [[curve.tolist() for curve in stroke] for stroke in strokes]


@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), min_size=1, max_size=25),
    st.sampled_from([0.1, 0.7, 2.0, 9.0, 500.0, 1e6]),
    st.integers(1, 9),
)
def test_guarantees_hold_for_random_points(points, tolerance, max_degree):
    fit_and_check(points, tolerance, max_degree)


@given(st.integers(0, 10_000), st.sampled_from([0.25, 1.0, 2.0]), st.sampled_from([1, 2, 3, 5, 9]))
def test_guarantees_hold_for_pen_strokes(seed, tolerance, max_degree):
    fit_and_check(create_pen_stroke(seed), tolerance, max_degree)


DEGENERATE_STROKES = {
    "dot": [[1, 2]],
    "line": [[0, 0], [50, 5]],
    "circle": create_polygon(80, 100),
    "repeated points": [[0, 0], [0, 0], [30, 5], [30, 5], [30, 5], [60, 40], [60, 40]],
    "two reversals": [[0, 0], [100, 0], [20, 0], [70, 0]],
    "closed reversal": [[0, 0], [100, 0], [0, 0]],
    "hairpin": [[0, 0], [100, 0], [101, 0.5], [100, 1], [0, 1]],
    "nearly collinear reversal": [[0, 0], [200, 0.01], [50, 0.02]],
    "hook": [[0, 0], [100, 0], [98, 2]],
    "under one tick": [[5, 5], [5.0001, 5], [5, 5.0001]],
    "tiny loop": create_polygon(8, 0.5),
    "jitter": np.random.default_rng(0).normal(0, 1, (500, 2)),
    "far from the origin": create_pen_stroke(1) + 1e7,
}


@pytest.mark.parametrize("max_degree", [1, 2, 3, 9])
@pytest.mark.parametrize("name", DEGENERATE_STROKES)
def test_guarantees_hold_for_degenerate_strokes_in_a_new_interpreter(name, max_degree):
    # LiteRT plans a loop from the first shapes that it sees, which may be of size 0 or 1.
    runtime._load_file.cache_clear()
    fit_and_check(DEGENERATE_STROKES[name], 2.0, max_degree)


@pytest.mark.parametrize("max_degree", [1, 3])
def test_minimum_tolerance_holds_for_details_at_the_end_of_a_long_line(max_degree):
    detail = create_pen_stroke(3, step=2.0) + [990_000, 700_000]
    points = np.concatenate([[[0, 0]], detail])
    [curves] = fit(Sketch([points]), 1.0, max_degree).strokes
    assert len(curves) < 40
    # Only the line, or the curve that replaces it, is too long to sample densely.
    samples = evaluate_curve(curves[0], np.linspace(0, 0.999, 1000))
    assert np.abs(samples @ [detail[0, 1], -detail[0, 0]]).max() <= np.hypot(*detail[0])
    start = next(i for i, curve in enumerate(curves) if np.hypot(*(curve[0] - detail[0])) < 500)
    assert compute_two_way_distance(np.vstack([curves[start][0], detail]), curves[start:], 0.2) <= 1


def test_dot_is_a_curve_of_one_point_and_blank_sketch_stays_blank():
    dots, blank = fit([Sketch([np.array([[3.0, 4]]), np.full((5, 2), 7.0)]), Sketch([])])
    assert list_points(dots.strokes) == [[[[3, 4]]], [[[7, 7]]]]
    assert blank.strokes == fit(Sketch([])).strokes == fit([]) == []


@pytest.mark.parametrize(
    "control_points",
    [
        [[0, 0], [90, 40]],
        [[0, 0], [60, 150], [200, 0]],
        [[0, 0], [30, 160], [170, -90], [220, 60]],
        [[0, 0], [200, 200], [0, 200], [200, 0]],
    ],
    ids=["line", "quadratic", "inflection", "cusp"],
)
def test_sampled_curve_is_recovered_with_its_degree(control_points):
    points = evaluate_curve(np.array(control_points, float), np.linspace(0, 1, 200))
    [curve] = fit_and_check(points, 0.5)
    np.testing.assert_allclose(curve, control_points, atol=3)


@pytest.mark.parametrize(("exponent", "max_split_rate"), [(1.0, 0.03), (1.5, 0.1)])
def test_random_cubics_are_rarely_split(exponent, max_split_rate):
    cubics = np.random.default_rng(1).uniform(0, 255, (300, 4, 2))
    t = np.linspace(0, 1, 120) ** exponent
    strokes = fit(Sketch([evaluate_curve(cubic, t) for cubic in cubics]), 2).strokes
    assert np.mean([len(curves) > 1 for curves in strokes]) <= max_split_rate


@pytest.mark.parametrize(
    "corners",
    [
        [[0, 0], [100, 0], [100, 100], [0, 100], [0, 0]],
        [[0, 0], [100, 5], [0, 10]],
        [[0, 0], [100, 0], [30, 0]],
    ],
    ids=["square", "narrow V", "reversal"],
)
def test_corners_and_straight_sides_are_exact(corners):
    points = np.concatenate([np.linspace(a, b, 101) for a, b in pairwise(corners)])
    np.testing.assert_array_equal(fit_and_check(points), list(pairwise(corners)))


@pytest.mark.parametrize("max_degree", [2, 3, 9])
@pytest.mark.parametrize("radius", [4, 6, 12, 25, 50, 100, 400])
def test_circle_is_round_and_closes_smoothly(radius, max_degree):
    curves = fit_and_check(create_polygon(200, radius), 2.0, max_degree)
    assert measure_joins([*curves, curves[0]])[1].max() <= 4
    deviation = np.abs(np.abs(sample_curves(curves, 0.5)) / radius - 1).max()
    assert deviation < (0.03 if max_degree == 2 else 0.005)


def test_circle_that_three_cubics_cannot_fit_is_divided_into_six():
    assert len(fit_and_check(create_polygon(2000, 100), 0.05)) == 6


@pytest.mark.parametrize(("side_count", "radius"), [(16, 100), (8, 24), (6, 12)])
def test_simplified_circle_has_no_corners(side_count, radius):
    curves = fit_and_check(create_polygon(side_count, radius))
    assert measure_joins([*curves, curves[0]])[1].max() <= 4
    assert len(curves) <= 6


@given(st.lists(st.tuples(st.integers(3, 6), st.integers(60, 120)), min_size=1, max_size=4))
def test_large_polygons_keep_all_their_corners(shapes):
    strokes = fit(Sketch([create_polygon(*shape) for shape in shapes]), 1.0).strokes
    expected = [[2] * side_count for side_count, _ in shapes]
    assert [list(map(len, curves)) for curves in strokes] == expected


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**-10, 1, 2.0**20, 2.0**600])
def test_default_tolerance_is_2_on_the_canvas_and_scales_with_the_drawing(scale):
    points = create_pen_stroke(2)
    points = (points - points.min(0)) * 255 / np.ptp(points, axis=0)
    expected = get_control_points(fit(Sketch([points]), 2))[0]
    actual = get_control_points(fit(Sketch([points * scale])))[0] / scale
    np.testing.assert_allclose(actual, expected)


def test_default_tolerance_preserves_the_letters_of_a_long_line():
    letters = [create_pen_stroke(i, 30, 1.0) + [30 * i, 0] for i in range(80)]
    for points, curves in zip(letters, fit(Sketch(letters)).strokes):
        assert compute_two_way_distance(points, curves, 0.2) < 1


def test_curves_are_fitted_again_within_the_tolerance():
    curve = np.random.default_rng(0).uniform(0, 255, (10, 2))
    [curves] = fit(CurveSketch([[curve]]), 0.5).strokes
    assert max(map(len, curves)) <= 4
    assert compute_two_way_distance(flatten_stroke([curve], 1e-3), curves, 0.1) <= 0.5


def test_default_tolerance_holds_for_a_long_line_of_curves():
    arch = np.array([[0, 0], [5, 2], [10, 0]])
    letters = [[arch + [30 * i, 8 * (i % 2)]] for i in range(3000)]
    tolerance = 90_000 / 1000 * 2 / 255
    [curves, *_] = fit(CurveSketch(letters)).strokes
    assert compute_two_way_distance(flatten_stroke([arch], 1e-3), curves, 0.1) <= tolerance


def test_stroke_is_identical_alone_and_in_any_batch():
    strokes = [create_pen_stroke(seed, 3 + 2 * seed) for seed in range(96)]
    arrays = pack_sketches([Sketch(strokes[i : i + 2]) for i in range(0, 96, 2)])
    is_padding = np.arange(arrays["roles"].shape[1]) >= arrays["lengths"][:, None]
    arrays["points"][is_padding], arrays["roles"][is_padding] = np.nan, 1
    tolerances, degrees = np.tile([0.5, 1, 3], 16), np.tile([3, 1, 9, 2], 12)
    outputs = runtime.load_fitter()(**arrays, tolerance=tolerances, max_degree=degrees)
    batched = [stroke for sketch in unpack_sketches(**outputs) for stroke in sketch.strokes]
    for i, stroke in enumerate(strokes):
        alone = fit(Sketch([stroke]), tolerances[i // 2], degrees[i // 2])
        assert list_points(alone.strokes) == list_points([batched[i]])


def test_stream_is_lazy_and_keeps_order_and_fields():
    endless = (Sketch([np.array([[0.0, i], [9, i]])], {"id": i}) for i in count())
    for i, sketch in enumerate(islice(fit_stream(endless), 1200)):
        assert sketch.fields == {"id": i} and sketch.strokes[0][0][0, 1] == i


def test_concurrent_first_calls_load_the_model_once(monkeypatch):
    loaded_files, model_class = [], runtime.LiteRTModel
    monkeypatch.setattr(runtime, "LiteRTModel", lambda f: loaded_files.append(f) or model_class(f))
    runtime._load_file.cache_clear()
    with ThreadPoolExecutor(6) as executor:
        results = list(executor.map(fit, [Sketch([create_pen_stroke(0)])] * 6))
    assert loaded_files == [presets.FITTER]
    assert all(list_points(other.strokes) == list_points(results[0].strokes) for other in results)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0, 0], [np.nan, 1]], {}, "sketch 1: .* finite"),
        (np.empty((0, 2)), {}, "no points"),
        ([[0, 0, 1], [9, 1, 1]], {}, "shape"),
        ([[-1e308, 0], [1e308, 1]], {}, "tolerance"),
        ([[0, 0], [9, 1]], {"tolerance": 0}, "tolerance"),
        ([[0, 0], [9, 1]], {"tolerance": np.nan}, "tolerance"),
        ([[0, 0], [9, 1]], {"tolerance": "2"}, "tolerance"),
        ([[0, 0], [9, 1]], {"tolerance": 1e-9}, "at least"),
        ([[0, 0], [9, 1]], {"max_degree": 10}, "max_degree"),
        ([[0, 0], [9, 1]], {"encoder": "missing.keras"}, "no such model"),
        ([[0, 0], [9, 1]], {"encoder": presets.DIRECTORY / "small.tflite"}, "not an encoder"),
    ],
)
def test_invalid_input_is_refused_with_its_cause(points, options, message):
    with pytest.raises(Error, match=message):
        fit(Sketch([np.array(points, float)]), **options)


def test_fitting_does_not_import_tensorflow():
    code = (
        "import sys, tfbezier; tfbezier.fit(tfbezier.Sketch([[[0, 0], [50, 40], [99, 0]]]));"
        "sys.exit('tensorflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("name", "max_point_count"), [("raw", 47), ("simplified/cat", 48)])
def test_real_drawings_are_fitted_compactly(shared_data, name, max_point_count):
    sketches = list(islice(stream([shared_data / f"quickdraw/{name}.ndjson.gz"]), 150))
    strokes = [stroke for sketch in fit(sketches, 2) for stroke in sketch.strokes]
    for points, curves in zip((s for sketch in sketches for s in sketch.strokes), strokes):
        assert_guarantees(points, curves, 2)
    assert sum(map(count_control_points, strokes)) / len(sketches) < max_point_count
