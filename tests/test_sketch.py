"""The methods of the sketch types."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tfbezier
from tests.rendering.samples import CAT, CROSS, CURVES
from tfbezier import CurveSketch, Error, Sketch
from tfbezier.sketch import get_control_points, get_stroke_widths


@given(arrays(float, (2, 3), elements=st.floats(-1e3, 1e3)), st.sampled_from([CAT, CROSS]))
def test_transform_maps_every_control_point(matrix, sketch):
    result = sketch.transform(matrix)
    expected = get_control_points(sketch)[0] @ matrix[:, :2].T + matrix[:, 2]
    assert type(result) is type(sketch)
    assert get_control_points(result)[0] == pytest.approx(expected, abs=1e-6)


def test_transform_scales_widths_and_leaves_the_original_unchanged():
    sketch = CurveSketch(
        CAT.strokes, {"word": "cat", "stroke_widths": [1, 2], "page": [0, 0, 9, 9]}
    )
    result = sketch.transform([[0, 3, 5], [3, 0, 0], [0, 0, 1]])
    assert result.fields == {"word": "cat", "stroke_widths": [3, 6]}
    assert sketch.fields["stroke_widths"] == [1, 2]
    assert [[curve.tolist() for curve in stroke] for stroke in sketch.strokes] == CURVES


@pytest.mark.parametrize("matrix", [2, "x", np.ones((3, 2)), np.ones((3, 3)), np.eye(2) * np.nan])
def test_transform_refuses_a_matrix_that_is_not_affine(matrix):
    with pytest.raises(Error, match="matrix"):
        CAT.transform(matrix)


@pytest.mark.parametrize(
    ("field", "expected"),
    [([3], [3, 3]), ([1, 2, 9], [2, 2]), ("thick", None), ([1, -1], None), ([], None), (2, None)],
)
def test_stroke_widths_that_do_not_match_the_strokes(field, expected):
    widths = get_stroke_widths(Sketch(CROSS.strokes, {"stroke_widths": field}))
    assert (None if widths is None else widths.tolist()) == expected


def test_to_svg_equals_the_written_file(tmp_path):
    tfbezier.write(CAT, tmp_path / "a.svg", color="red", size=256)
    assert CAT.to_svg(color="red", size=256) == (tmp_path / "a.svg").read_text()
    assert CAT._repr_svg_() == CAT.to_svg(size=256)


def test_repr_is_short():
    assert repr([CAT, CROSS]) == (
        "[<CurveSketch 'cat' strokes=2 curves=4>, <Sketch strokes=2 points=4>]"
    )
