import numpy as np
import pytest

from tfbezier import CurveSketch, Error, limits


def test_curve_is_rendered_up_to_the_limit_on_control_points():
    points = np.random.default_rng(0).uniform(0, 255, (2000, 2))
    assert "<path" in CurveSketch([[points[: limits.MAX_CURVE_POINTS]]]).to_svg()
    with pytest.raises(Error, match="a curve is over the limit of 100 control points"):
        CurveSketch([[points]]).to_svg()
