"""The geometry of traced strokes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from tests.tracing.scans import (
    FIGURE,
    assert_same_strokes,
    compute_hausdorff_distance,
    make_arc,
    render_coverage,
    render_scan,
    sample_strokes,
)
from tfbezier.tracing import trace_strokes
from tfbezier.tracing.ordering import order_strokes


def make_line(degrees, half_length=90, center=(120, 120)):
    offset = half_length * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    return np.array([center - offset, center + offset])


@given(st.floats(0, 180), st.floats(2, 9), st.floats(0, 1))
@settings(max_examples=25)
def test_line_is_centered_below_a_pixel_with_its_ends_and_width(degrees, width, shift):
    line = make_line(degrees) + shift
    sketch = trace_strokes(render_scan([line], width))
    assert_same_strokes(sketch, [line], 0.6)
    assert KDTree(sample_strokes([line], 0.02)).query(sketch.strokes[0])[0].mean() < 0.1
    assert sketch.fields["stroke_widths"] == pytest.approx([width], abs=0.35)


@given(st.floats(0, 180), st.floats(15, 90))
@settings(max_examples=25)
def test_lines_continue_through_a_crossing(degrees, angle):
    lines = [make_line(degrees), make_line(degrees + angle)]
    assert_same_strokes(trace_strokes(render_scan(lines)), lines)


@pytest.mark.parametrize("angle", [12, 20, 35, 60, 90, 130])
def test_corner_is_restored(angle):
    stroke = [make_line(20, 150, (50, 50))[1], (50, 50), make_line(20 + angle, 50, (50, 50))[1]]
    if angle < 60:
        stroke[2] = make_line(20 + angle, 150, (50, 50))[1]
    assert_same_strokes(trace_strokes(render_scan([stroke])), [stroke])


@pytest.mark.parametrize(
    "strokes",
    [
        pytest.param([[(30, 50), (210, 50)], [(120, 50), (120, 200)]], id="T"),
        pytest.param([[(30, 50), (210, 50)], [(90, 50), (200, 150)]], id="oblique T"),
        pytest.param(
            [[(90, 40), (90, 200)], [(110, 40), (110, 200)], [(90, 120), (110, 120)]], id="H"
        ),
        pytest.param([[(20, 100), (220, 100)], [(20, 114), (130, 101.5)]], id="shallow merge"),
        pytest.param([make_line(10), make_line(70), make_line(130)], id="asterisk"),
        pytest.param([make_arc(120, 100, 60), [(20, 162), (220, 162)]], id="tangent"),
        pytest.param([make_arc(90, 120, 60), make_arc(150, 120, 60)], id="two rings"),
        pytest.param([[(30, 100), (210, 100)], [(30, 108), (210, 108)]], id="parallel"),
        pytest.param([[(30, 100), (110, 100)], [(122, 100), (210, 100)]], id="dashes"),
        pytest.param([[(180, 30), *make_arc(120, 150, 50, 220, -140)]], id="6"),
        pytest.param([[(40, 200), *make_arc(120, 110, 6, 180, 360), (200, 200)]], id="round turn"),
    ],
)
def test_strokes_are_those_that_were_drawn(strokes):
    assert_same_strokes(trace_strokes(render_scan(strokes)), strokes, 2.0)


@pytest.mark.parametrize(
    "loop", [make_arc(120, 120, 70), [(40, 40), (200, 50), (190, 200), (50, 180), (40, 40)]]
)
def test_loop_is_closed(loop):
    sketch = trace_strokes(render_scan([loop]))
    assert_same_strokes(sketch, [loop], 0.7)
    np.testing.assert_array_equal(sketch.strokes[0][0], sketch.strokes[0][-1])


@pytest.mark.parametrize("diameter", [4, 5, 7, 9])
def test_dot_is_one_point(diameter):
    dot = render_coverage([[(120.3, 110.8)]], diameter)
    sketch = trace_strokes(1 - np.maximum(dot, render_coverage([make_arc(120, 120, 80)])))
    _, index = np.argsort([-len(stroke) for stroke in sketch.strokes])
    np.testing.assert_allclose(sketch.strokes[index], [(120.3, 110.8)], atol=0.3)
    assert sketch.fields["stroke_widths"][index] == pytest.approx(diameter, abs=0.5)


def test_each_stroke_has_its_own_width():
    lines = [[(20, y), (220, y + 15)] for y in (40, 100, 170)]
    coverage = sum(render_coverage([line], width) for line, width in zip(lines, (2, 6, 16)))
    sketch = trace_strokes(1 - coverage)
    assert_same_strokes(sketch, lines)
    assert sketch.fields["stroke_widths"] == pytest.approx([2, 6, 16], abs=0.4)


def test_faint_line_continues_across_a_dark_one():
    lines = [make_line(5), make_line(80)]
    image = (1 - 0.35 * render_coverage(lines[:1], 4)) * render_scan(lines[1:], 4)
    assert_same_strokes(trace_strokes(image), lines)


@pytest.mark.parametrize("lines", [[], [[(20, 220), (220, 215)]]], ids=["alone", "with a line"])
def test_filled_area_gets_its_outline(lines):
    coverage = render_coverage([[(120, 100)]], 120) + (render_coverage(lines) if lines else 0)
    assert_same_strokes(trace_strokes(1 - coverage), [make_arc(120, 100, 60), *lines], 2.0)


@given(st.integers(0, 2**32))
@settings(max_examples=25)
def test_random_scribble_is_covered_and_no_point_is_off_the_ink(seed):
    random = np.random.default_rng(seed)
    strokes = list(random.uniform(0, 160, (random.integers(1, 5), random.integers(2, 6), 2)))
    width = random.uniform(2, 5)
    sketch = trace_strokes(render_scan(strokes, width, 160))
    assert len(sketch.fields["stroke_widths"]) == len(sketch.strokes)
    assert compute_hausdorff_distance(sketch.strokes, strokes) < 2 * width + 2


def test_tracing_is_deterministic():
    first, second = (trace_strokes(render_scan(FIGURE)) for _ in range(2))
    np.testing.assert_array_equal(np.concatenate(first.strokes), np.concatenate(second.strokes))


def test_longest_stroke_is_first():
    first = trace_strokes(render_scan([[(10, 10), (30, 20)], *FIGURE])).strokes[0]
    assert compute_hausdorff_distance([first], FIGURE[:1]) < 1


@pytest.mark.parametrize("width", [2.83, 4.2, 5.7])
def test_diagonal_line_survives_thinning(width):
    lines = [make_line(45, 20, (40 + 0.13 * i + 30 * i, 40)) for i in range(6)]
    lines += [make_line(135, 20, (40 + 0.13 * i + 30 * i, 140)) for i in range(6)]
    assert_same_strokes(trace_strokes(render_scan(lines, width)), lines)


def test_hatching_is_ordered_back_and_forth():
    rows = np.random.default_rng(0).permutation(400)
    tour = order_strokes(np.column_stack([1j * rows, 1000 + 1j * rows]), np.full(400, 1000))
    assert [rows[index] for index, _ in tour] == list(range(400))
    assert [is_reversed for _, is_reversed in tour] == [False, True] * 200


@given(st.lists(st.tuples(*[st.complex_numbers(max_magnitude=100)] * 2), min_size=1, max_size=40))
def test_order_visits_each_stroke_once(endpoints):
    tour = order_strokes(np.array(endpoints), np.abs(np.diff(endpoints))[:, 0])
    assert sorted(index for index, _ in tour) == list(range(len(endpoints)))
