"""The morph table of docs/pictures.md: `python -m benchmarks.morph DRAWINGS...`.

Each file holds drawings of one category. Consecutive drawings form the pairs to morph.
"""

import argparse
import time
from itertools import islice, pairwise

import numpy as np
from scipy.spatial import KDTree

from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.geometry.morph import morph_sketches
from tfbezier.io import stream
from tfbezier.sketch import AnySketch, Array


def sample_points(sketch: AnySketch) -> Array:
    """Return points on the strokes, at most 0.5 units apart."""
    parts = []
    for points in flatten_sketch(sketch).strokes:
        lengths = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
        positions = np.linspace(0, lengths[-1], int(2 * lengths[-1]) + 2)
        parts.append(np.column_stack([np.interp(positions, lengths, c) for c in points.T]))
    return np.concatenate(parts)


def measure_morph(first: AnySketch, last: AnySketch, frame_count: int) -> list[float]:
    """Return the CPU ms, and the largest step over the median by Chamfer and Hausdorff distance."""
    start = time.process_time()
    frames = morph_sketches(first, last, frame_count)
    milliseconds = 1000 * (time.process_time() - start)
    steps = []
    for a, b in pairwise(KDTree(sample_points(frame)) for frame in frames):
        distances = np.concatenate([a.query(b.data)[0], b.query(a.data)[0]])
        steps.append([distances.mean(), distances.max()])
    return [milliseconds, *np.max(steps, axis=0) / np.median(steps, axis=0)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drawings", nargs="+")
    parser.add_argument("--pairs", type=int, default=30, help="for each file")
    args = parser.parse_args()
    groups = [list(islice(stream(path), 100, 100 + 2 * args.pairs)) for path in args.drawings]
    pairs = [pair for group in groups for pair in zip(group[::2], group[1::2])]

    print("| Frames | Median CPU ms | Ratio, Chamfer distance | Ratio, Hausdorff distance |")
    print("|--:|--:|--:|--:|")
    for frame_count in (8, 48):
        results = np.array([measure_morph(*pair, frame_count) for pair in pairs])
        ratios = " | ".join(f"{ratio:.2f}" for ratio in results[:, 1:].max(axis=0))
        print(f"| {frame_count} | {np.median(results[:, 0]):.0f} | {ratios} |")


if __name__ == "__main__":
    main()
