"""The conversion of sketches to lines, quadratics and cubics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfbezier import CurveSketch
from tfbezier.geometry import bezier
from tfbezier.rendering import outline


@given(st.integers(4, 9), st.integers(0, 1000))
def test_high_degrees_become_smooth_cubics_within_the_stated_error(degree, seed):
    curve = np.random.default_rng(seed).normal(0, 100, (degree + 1, 2))
    points, codes = outline.build_outline(CurveSketch([[curve]]))
    assert set(codes[1:]) == {outline.CURVE4}
    t = np.linspace(0, 1, 50)
    starts = range(0, len(points) - 1, 3)
    cubics = np.concatenate([bezier.evaluate_curve(points[i : i + 4], t) for i in starts])
    exact = bezier.evaluate_curve(
        curve, np.concatenate([(i + t) / len(starts) for i in range(len(starts))])
    )
    assert np.hypot(*(cubics - exact).T).max() <= np.ptp(exact, axis=0).max() / 5000
    assert points[3:-1:3] == pytest.approx((points[2:-2:3] + points[4::3]) / 2)
