import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfbezier import Sketch
from tfbezier.geometry.bezier import compute_bounds
from tfbezier.studio.placement import confine_sketch, list_canvases, place_box

PAGE = np.array([[0.0, 0], [1024, 768]])
points = st.tuples(st.integers(-3000, 3000), st.integers(-3000, 3000))
sketches = st.lists(points, min_size=1, max_size=3).map(lambda p: Sketch([np.array(p, float)]))


def is_inside(sketch, box):
    return ((sketch.strokes[0] >= box[0] - 1e-6) & (sketch.strokes[0] <= box[1] + 1e-6)).all()


@given(sketches)
def test_new_sketch_is_on_the_free_part_of_the_page(sketch):
    box = np.array(compute_bounds(sketch))
    assert is_inside(sketch.transform(place_box(box, PAGE, [])), PAGE)
    matrix = place_box(box, PAGE, [np.array([[0, 0], [512, 768]])])
    assert is_inside(sketch.transform(matrix), np.array([[512, 0], [1024, 768]]))


@given(sketches)
def test_replacement_is_confined_to_the_page_or_to_where_its_source_was(sketch):
    matrix = confine_sketch(sketch, Sketch([np.array([[500.0, 400]])]), PAGE)
    assert is_inside(sketch.transform(matrix), PAGE)
    assert (matrix == np.eye(3)).all() == is_inside(sketch, PAGE)
    assert (confine_sketch(sketch, sketch, PAGE) == np.eye(3)).all()


@given(sketches)
def test_each_canvas_contains_the_sketch(sketch):
    assert all(is_inside(sketch, canvas) for canvas in list_canvases(sketch, np.eye(3), PAGE, 3))


def test_canvases_of_a_scaled_sketch_range_from_the_view_to_its_own_size():
    sketch = Sketch([np.array([[200.0, 150], [300, 250]])])
    canvases = list_canvases(sketch, np.diag([2.0, 2, 1]), PAGE, 2)
    assert np.ptp(canvases, axis=1) == pytest.approx(np.array([[384, 384], [140, 140]]))
