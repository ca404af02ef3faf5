"""Other fitters, each returning the curves of every stroke and the time that it took."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_splprep

from tfbezier.sketch import Array, Sketch

DIRECTORY = Path(__file__).parent


class Result(NamedTuple):
    strokes: list[list[Array]]
    wall: float
    cpu: float


def time_fitter(fit: Callable[[], list[list[Array]]]) -> Result:
    wall, cpu = time.perf_counter(), time.process_time()
    strokes = fit()
    return Result(strokes, time.perf_counter() - wall, time.process_time() - cpu)


def densify_stroke(points: Array, spacing: float = np.inf) -> Array:
    """Remove repeated points, and add points so that none are more than `spacing` apart."""
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    parts = np.maximum(np.ceil(np.hypot(*np.diff(points, axis=0).T) / spacing), 1).astype(int)
    index = np.concatenate([*(i + np.arange(n) / n for i, n in enumerate(parts)), [len(parts)]])
    return np.stack([np.interp(index, np.arange(len(points)), axis) for axis in points.T], 1)


def run_node(
    method: str, sketches: list[Sketch], tolerance: float, spacing: float = np.inf
) -> Result:
    """Run "fit-curve" or "paper.js" under Node. Preparing the input is not timed."""
    if not (DIRECTORY / "node_modules").is_dir():
        subprocess.run(
            ["npm", "install", "--no-package-lock", "--silent"], cwd=DIRECTORY, check=True
        )
    strokes = [[densify_stroke(s, spacing).tolist() for s in sketch.strokes] for sketch in sketches]
    request = json.dumps({"method": method, "tolerance": tolerance, "sketches": strokes})
    command = ["node", str(DIRECTORY / "fitting_peers.mjs")]
    reply = json.loads(subprocess.check_output(command, input=request, text=True))
    curves = [[np.array(curve, float) for curve in stroke] for stroke in reply["strokes"]]
    return Result(curves, reply["wall"], reply["cpu"])


def fit_douglas_peucker(points: Array, tolerance: float) -> list[Array]:
    line = points[:, 0] + 1j * points[:, 1]
    lines, stack = [], [(0, len(line) - 1)]
    while stack:
        first, last = stack.pop()
        offsets, chord = line[first : last + 1] - line[first], line[last] - line[first]
        along = np.clip((offsets / chord).real, 0, 1) if chord else 0
        distances = np.abs(offsets - along * chord)
        if distances.max() <= tolerance:
            lines.append(points[sorted({first, last})])
        else:
            worst = first + int(distances.argmax())
            stack += [(worst, last), (first, worst)]
    return lines


def fit_smoothing_spline(points: Array, tolerance: float) -> list[Array]:
    """Fit SciPy's spline, halving its smoothing until every point is within the tolerance."""
    if len(points) < 3:
        return [points]
    degree, smoothing = min(3, len(points) - 1), len(points) * tolerance**2 / 4
    for _ in range(20):
        spline, u = make_splprep(points.T, k=degree, s=smoothing)
        if np.hypot(*(spline(u) - points.T)).max() <= tolerance:
            break
        smoothing /= 2
    for knot in spline.t[degree + 1 : -degree - 1]:
        spline = spline.insert_knot(knot, degree - 1)
    return [spline.c[i : i + degree + 1] for i in range(0, len(spline.c) - 1, degree)]
