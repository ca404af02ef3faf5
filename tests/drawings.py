"""Synthetic drawings and small models for the tests."""

import numpy as np

import tfbezier
from tfbezier import Sketch

MODES = ("curve", "control-point", "stroke", "waypoint")
CATEGORIES = ("box", "ring toy")


def create_ring(rng):
    """A circle with a line through it, and a dot."""
    angle, radius = np.linspace(0, 2 * np.pi, 24), rng.uniform(60, 100, 2)
    circle = 128 + radius * np.column_stack([np.cos(angle), np.sin(angle)])
    line = np.array([[20.0, 128], [230, 128]]) + rng.normal(0, 8, (2, 2))
    return Sketch([circle, line, rng.uniform(100, 150, (1, 2))], {"word": "ring toy"})


def create_box(rng):
    corners = np.array([[30.0, 30], [220, 30], [220, 220], [30, 220]]) + rng.normal(0, 9, (4, 2))
    return Sketch([corners[[0, 1, 2, 3, 0]]], {"word": "box"})


def create_polygon(side_count, radius):
    """Return the points of a closed regular polygon around the origin."""
    angle = np.arange(side_count + 1) % side_count * 2 * np.pi / side_count
    return radius * np.column_stack([np.cos(angle), np.sin(angle)])


def create_pen_stroke(seed, point_count=80, step=4.0):
    """Return the points of a random smooth stroke with occasional corners."""
    rng = np.random.default_rng(seed)
    heading = np.cumsum(rng.normal(0, 0.25, point_count) + 2 * (rng.random(point_count) < 0.04))
    return step * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(0)


def create_drawings(count, seed=0):
    rng = np.random.default_rng(seed)
    return [(create_box, create_ring)[i % 2](rng) for i in range(count)]


def get_small_hyperparameters(mode):
    if mode == "curve":
        return {"width": 16, "depth": 2, "encoder_width": 8, "latent": 6, "max_length": 24}
    return {"encoder_units": 8, "decoder_units": 16, "latent": 6, "components": 3, "max_length": 40}


def create_small_model(mode, categories=CATEGORIES):
    """An untrained generator, whose weights are large enough that every input matters."""
    from tfbezier.models.modes import MODES

    model, rng = (
        MODES[mode](categories, **get_small_hyperparameters(mode)),
        np.random.default_rng(1),
    )
    model.set_weights([rng.normal(0, 0.4 / len(w) ** 0.5, w.shape) for w in model.get_weights()])
    return model


def concatenate_points(sketches):
    """Every control point of the sketches, in one array."""
    return np.concatenate([curve for s in sketches for stroke in s.strokes for curve in stroke])


def assert_sketches_close(actual, expected, tolerance=0.05):
    def get_shapes(group):
        return [[[len(curve) for curve in stroke] for stroke in s.strokes] for s in group]

    assert get_shapes(actual) == get_shapes(expected)
    np.testing.assert_allclose(
        concatenate_points(actual), concatenate_points(expected), atol=tolerance, rtol=0
    )


def write_drawings(path, count=24):
    tfbezier.write(create_drawings(count), path, quickdraw=True)
    return str(path)
