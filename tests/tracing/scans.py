"""Images of known strokes, rendered by code that the tracer does not share."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

SIZE = 240


def make_arc(x, y, radius, start=0, stop=360):
    angles = np.radians(np.linspace(start, stop, 120))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


FIGURE = [
    make_arc(90, 90, 60),
    [(60, 110), (90, 70), (120, 110)],
    [(30, 200), (210, 185)],
    [(180, 30), (190, 220)],
]
"""A loop, a corner and a crossing. It has no symmetry."""


def sample_strokes(strokes, spacing=0.2):
    samples = []
    for stroke in map(np.asarray, strokes):
        lengths = np.append(0, np.linalg.norm(np.diff(stroke, axis=0), axis=1).cumsum())
        targets = np.linspace(0, lengths[-1], int(lengths[-1] / spacing) + 2)
        samples.append(np.column_stack([np.interp(targets, lengths, axis) for axis in stroke.T]))
    return np.concatenate(samples)


def render_coverage(strokes, width=5, size=SIZE):
    """Return the antialiased coverage, from 0 to 1, of a round pen."""
    centers = np.indices((size, size))[::-1].reshape(2, -1).T + 0.5
    distances = KDTree(sample_strokes(strokes)).query(centers, distance_upper_bound=width / 2 + 1)
    return (width / 2 + 0.5 - distances[0]).clip(0, 1).reshape(size, size)


def render_scan(strokes, width=5, size=SIZE):
    return 1 - render_coverage(strokes, width, size)


def add_noise(image, deviation, blur=0.0):
    noise = np.random.default_rng(0).normal(0, deviation, image.shape)
    return (ndimage.gaussian_filter(image, blur) + noise).clip(0, 1)


def compute_hausdorff_distance(strokes, expected):
    first, second = sample_strokes(strokes), sample_strokes(expected)
    return max(KDTree(first).query(second)[0].max(), KDTree(second).query(first)[0].max())


def assert_same_strokes(sketch, expected, max_distance=1.5):
    """Assert that each expected stroke is one stroke of `sketch`, and that it has no other."""
    assert len(sketch.strokes) == len(expected), f"{len(sketch.strokes)} strokes"
    for stroke in expected:
        distance = min(compute_hausdorff_distance([traced], [stroke]) for traced in sketch.strokes)
        assert distance <= max_distance, f"the nearest stroke is {distance:.2f} px away"
