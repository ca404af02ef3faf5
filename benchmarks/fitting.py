"""The fitter and its peers: `python -m benchmarks.fitting DATA...`. Needs Node and npm.

It takes the last drawings of each file, which nothing was trained or tuned on, scaled to the 255
canvas. With --check, it fits whole files instead and measures every stroke and join.
"""

import argparse
import os
import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import fitting_peers as peers
from benchmarks.timing import run_python
from tests.fit_checks import (
    compute_two_way_distance,
    count_control_points,
    list_smooth_join_angles,
)
from tfbezier.evaluation.tables import format_table
from tfbezier.fitting import fit, fit_stream
from tfbezier.geometry.bezier import evaluate_curve, flatten_sketch, normalize_sketch
from tfbezier.io import stream, write
from tfbezier.sketch import Array, Sketch

TOLERANCE = 2.0
_THREADS_PROGRAM = """
import sys, concurrent.futures, tfbezier
with concurrent.futures.ThreadPoolExecutor(count := int(sys.argv[2])) as executor:
    list(executor.map(lambda sketch: tfbezier.fit(sketch), tfbezier.read(sys.argv[1])[:count]))
"""


def compare_fitters(sketches: list[Sketch], checked_count: int, all_peers: bool) -> str:
    """Return a row for each fitter. Distances are those of the first `checked_count` sketches."""
    strokes = [stroke for sketch in sketches for stroke in sketch.strokes]

    def run_each(method: Callable[[Array, float], list[Array]], spacing: float) -> peers.Result:
        inputs = [peers.densify_stroke(stroke, spacing) for stroke in strokes]
        return peers.time_fitter(lambda: [method(stroke, TOLERANCE) for stroke in inputs])

    def run_tfbezier(max_degree: int) -> peers.Result:
        # The Node.js peers warm up too. Two batches create each thread's interpreter.
        fit(sketches[:512], TOLERANCE, max_degree)
        results = fit_stream(sketches, TOLERANCE, max_degree)
        return peers.time_fitter(lambda: [curves for s in results for curves in s.strokes])

    results = {
        "tfbezier": run_tfbezier(3),
        "tfbezier, degree 1": run_tfbezier(1),
        "paper.js, densified": peers.run_node("paper.js", sketches, TOLERANCE, TOLERANCE),
        "paper.js": peers.run_node("paper.js", sketches, TOLERANCE),
        "Douglas-Peucker (lines)": run_each(peers.fit_douglas_peucker, np.inf),
    }
    if all_peers:
        results |= {
            "fit-curve, densified": peers.run_node("fit-curve", sketches, TOLERANCE, TOLERANCE),
            "fit-curve": peers.run_node("fit-curve", sketches, TOLERANCE),
            "SciPy spline, densified": run_each(peers.fit_smoothing_spline, TOLERANCE),
        }
    checked = strokes[: sum(len(sketch.strokes) for sketch in sketches[:checked_count])]
    rows = []
    for name, result in results.items():
        errors = np.array([compute_two_way_distance(*p, 1) for p in zip(checked, result.strokes)])
        point_count = sum(map(count_control_points, result.strokes)) / len(sketches)
        failure_rate = np.mean(errors > TOLERANCE + 1e-9)
        rates = (f"{len(sketches) / seconds:,.0f}" for seconds in (result.wall, result.cpu))
        rows.append(
            [name, f"{point_count:.1f}", f"{failure_rate:.1%}", f"{errors.max():.2f}", *rates]
        )
    header = ["Control points", "Strokes past tolerance", "Worst", "Sketches/s", "Per CPU-second"]
    return format_table(["Fitter", *header], rows)


def measure_latency(sketches: list[Sketch]) -> str:
    """Return the median time to fit one sketch in a warm process."""
    times = [peers.time_fitter(lambda s=s: fit(s).strokes)[1:] for s in sketches]  # type: ignore[misc]
    wall, cpu = np.median(times, axis=0) * 1e3
    return f"One sketch, median: {wall:.1f} ms ({cpu:.1f} ms of CPU)"


def measure_processes(sketches: list[Sketch]) -> str:
    """Return the time and the memory of whole processes."""
    with tempfile.TemporaryDirectory() as directory:
        write(sketches[:16], path := Path(directory, "input.ndjson"), quickdraw=True)
        commands: dict[str, list[object]] = {
            "tfbezier fit, 16 sketches": ["-m", "tfbezier", "fit", path, "-o", f"{path}.ndjson"],
            "First call, 1 thread": ["-c", _THREADS_PROGRAM, path, 1],
            "First calls, 6 threads": ["-c", _THREADS_PROGRAM, path, 6],
            "import tensorflow": ["-c", "import tensorflow"],
        }
        usages = {name: run_python(*arguments) for name, arguments in commands.items()}
    rows = [[name, f"{u.cpu_seconds:.2f}", f"{u.peak_megabytes:.0f}"] for name, u in usages.items()]
    return format_table(["Process", "CPU s", "Peak MB"], rows)


def measure_split_rate(exponent: float, encoder: Path | None = None) -> float:
    """Return the fraction of random cubics, sampled at t to the `exponent`, that are split."""
    cubics = np.random.default_rng(0).uniform(0, 255, (1000, 4, 2))
    t = np.linspace(0, 1, 100) ** exponent
    result = fit(Sketch([evaluate_curve(cubic, t) for cubic in cubics]), TOLERANCE, 3, encoder)
    return float(np.mean([len(curves) > 1 for curves in result.strokes]))


def measure_long_strokes() -> str:
    """Return the CPU time for single strokes of 100,000 points."""
    rng, s = np.random.default_rng(0), np.linspace(0, 1, 100_000)
    heading = np.convolve(rng.normal(0, 0.3, len(s)), np.ones(20) / 20, "same").cumsum()
    lines = {
        "Spiral of 50 turns": 1000 * s * np.exp(100j * np.pi * s),
        "Random walk": np.exp(1j * heading).cumsum() * 2,
        "White noise": rng.uniform(0, 255, len(s)) + 1j * rng.uniform(0, 255, len(s)),
    }
    rows = []
    for name, line in lines.items():
        sketch, start = Sketch([np.stack([line.real, line.imag], 1)]), time.process_time()
        curves = fit(sketch, TOLERANCE).strokes[0]
        rows.append([name, f"{len(curves):,}", f"{time.process_time() - start:.1f}"])
    return format_table(["Stroke of 100,000 points", "Curves", "CPU s"], rows)


def check_file(path: str) -> list[str]:
    """Fit a whole file in its own units, and return its row of the table."""
    errors, angles = [], []
    for sketch, result in zip(stream([path]), fit_stream(stream([path]), TOLERANCE)):
        for points, curves in zip(flatten_sketch(sketch).strokes, result.strokes):
            errors.append(compute_two_way_distance(points, curves, TOLERANCE / 2))
            angles += list_smooth_join_angles(points, curves, TOLERANCE)
    maxima = [f"{max(errors):.3f}", f"{len(angles):,}", f"{max(angles, default=0):.2f}°"]
    return [Path(path).name, f"{len(errors):,}", *maxima]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("-n", type=int, default=1024, help="drawings from each file")
    parser.add_argument("--checked", type=int, default=60, help="of those, how many to measure")
    parser.add_argument("--all-peers", action="store_true", help="add the slow ones (minutes)")
    parser.add_argument("--check", action="store_true")
    args = parser.parse_args()
    if args.check:
        header = ["File", "Strokes", "Worst distance", "Smooth joins", "Their worst angle"]
        print(format_table(header, [check_file(path) for path in args.data]))
        return
    print(f"Load average at the start: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    groups = {
        path: list(map(normalize_sketch, deque(stream([path]), args.n))) for path in args.data
    }
    # A child's peak memory starts at its parent's, so this comes first.
    print(f"\n{measure_processes(groups[args.data[0]])}")
    for path, sketches in groups.items():
        fit(sketches[:300])
        point_count = np.mean([sum(map(len, sketch.strokes)) for sketch in sketches])
        print(f"\n{Path(path).name}: {len(sketches):,} drawings of {point_count:.0f} points\n")
        print(compare_fitters(sketches, args.checked, args.all_peers), end="\n\n")
        print(measure_latency(sketches[:200]), flush=True)
    print(f"\nRandom cubics that are split: {measure_split_rate(1):.1%} at uniform t, ", end="")
    print(f"{measure_split_rate(1.5):.1%} at t^1.5\n\n{measure_long_strokes()}")


if __name__ == "__main__":
    main()
