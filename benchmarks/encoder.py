"""What the stroke encoder achieves: `python -m benchmarks.encoder DATA...`.

It uses the last drawings of each file, which the pretrained encoder has not seen.
"""

import argparse
import tempfile
import time
from collections import deque
from pathlib import Path

import numpy as np
import tensorflow as tf

from benchmarks.fitting import TOLERANCE, measure_split_rate
from tests.fit_checks import compute_two_way_distance, count_control_points
from tfbezier.evaluation.tables import format_table
from tfbezier.export.archive import write_archive
from tfbezier.fitting import fit
from tfbezier.fitting.paper import TICKS_PER_PIXEL, split_strokes
from tfbezier.geometry.bezier import compute_bernstein_basis, normalize_sketch
from tfbezier.io import stream
from tfbezier.litert import LiteRTModel
from tfbezier.models.encoder import BezierEncoder, load_encoder
from tfbezier.sketch import Array, Sketch, pack_sketches

DEGREES = (3, 5, 9)


def solve_least_squares(pieces: Array, t: Array, degree: int) -> Array:
    """Return control points `[n, degree + 1, 2]` for the given t, with the ends fixed."""
    basis, ends = compute_bernstein_basis(degree, t), pieces[:, [0, -1]]
    line = compute_bernstein_basis(1, np.linspace(0, 1, degree + 1)) @ ends
    offsets = np.linalg.pinv(basis[:, :, 1:-1]) @ (pieces - basis @ line)
    return line + np.pad(offsets, [(0, 0), (1, 1), (0, 0)])


def fit_gauss_newton(pieces: Array, degree: int, step_count: int) -> Array:
    """Start from chord-length t, and alternate least squares with Gauss-Newton steps on t."""
    lengths = np.linalg.norm(np.diff(pieces, axis=1, prepend=pieces[:, :1]), axis=2).cumsum(1)
    t = lengths / lengths[:, -1:]
    curves = solve_least_squares(pieces, t, degree)
    for _ in range(step_count):
        residual = pieces - compute_bernstein_basis(degree, t) @ curves
        velocity = degree * compute_bernstein_basis(degree - 1, t) @ np.diff(curves, axis=1)
        t = np.clip(t + (residual * velocity).sum(2) / ((velocity**2).sum(2) + 1e-12), 0, 1)
        curves = solve_least_squares(pieces, t, degree)
    return curves


def compare_single_curves(encoder: BezierEncoder, sketches: list[Sketch], count: int) -> str:
    """Return tables of the error of one curve for each of `count` pieces."""
    packed = {name: tf.constant(array) for name, array in pack_sketches(sketches).items()}
    result = split_strokes(**packed, sample_count=encoder.samples)
    index = np.random.default_rng(0).permutation(np.flatnonzero(result.end > result.start))[:count]
    pieces, starts, ends = (x.numpy()[index] for x in (result.points, result.start, result.end))
    position, points = result.polylines.position.numpy(), result.polylines.point.numpy().T
    polylines = [
        np.vstack(
            [piece[0], points[(start < position) & (position < end)] / TICKS_PER_PIXEL, piece[-1]]
        )
        for piece, start, end in zip(pieces, starts, ends)
    ]

    def format_error(curves: Array) -> str:
        # Clipping lets a divergent curve be sampled, which only favors the baselines.
        pairs = zip(polylines, np.clip(curves, -2000, 2000).astype(float))
        return f"{np.mean([compute_two_way_distance(p, [curve], 1) for p, curve in pairs]):.2f}"

    rows = []
    for step_count in (0, 2, 6, 30):
        name = f"... and {step_count} Gauss-Newton steps" if step_count else "Chord length"
        curves = (fit_gauss_newton(pieces.astype(float), n, step_count) for n in DEGREES)
        rows.append([name, *map(format_error, curves)])
    outputs = encoder(pieces)
    rows.append(["Encoder", *(format_error(outputs[f"controls_{n}"]) for n in DEGREES)])
    error_table = format_table(["Mean two-way error, px", *(f"Degree {n}" for n in DEGREES)], rows)

    rows = []
    lengths = np.linalg.norm(np.diff(pieces, axis=1), axis=2).sum(1)
    for smoothness in (1e-5, 1e-4, 1e-3, 1e-2):
        curve = encoder.infer(tf.constant(pieces), smoothness)["controls_9"].numpy()
        ratio = np.linalg.norm(np.diff(curve, axis=1), axis=2).sum(1) / lengths
        rows.append([f"{smoothness:g}", format_error(curve), f"{np.percentile(ratio, 95):.2f}"])
    header = ["β", "Error at degree 9, px", "Control polygon / piece, 95th percentile"]
    return f"{error_table}\n\n{format_table(header, rows)}"


def compare_fitters(model: Path | None, groups: list[list[Sketch]], directory: str) -> str:
    """Return the fitter's results with the encoder, and with an untrained one (uniform t)."""
    BezierEncoder().save(untrained := Path(directory, "untrained.keras"))
    rows = []
    for name, encoder in {"Uniform t": untrained, "Encoder": model}.items():
        counts = [
            np.mean(
                [
                    sum(map(count_control_points, s.strokes))
                    for s in fit(group, TOLERANCE, n, encoder)
                ]
            )
            for n in (3, 9)
            for group in groups
        ]
        rows.append(
            [name, *(f"{n:.2f}" for n in counts), f"{measure_split_rate(1.5, encoder):.1%}"]
        )
    columns = [f"File {i + 1}, degree {n}" for n in (3, 9) for i in range(len(groups))]
    return format_table(["Control points", *columns, "Cubics split, at t^1.5"], rows)


def compare_lstm_forms(encoder: BezierEncoder, directory: str) -> str:
    """Return LiteRT's time for `predict_t` and for the Keras layers, as the batch size varies."""
    spec = {"points": tf.TensorSpec([None, encoder.samples, 2])}
    endpoints = {
        "loop": (lambda points: {"t": encoder.predict_t(points)}, spec),
        "layers": (lambda points: {"t": encoder(points)["t"]}, spec),
    }
    path = Path(directory, "lstm.tflite")
    write_archive([encoder], endpoints, export := str(Path(directory, "saved_model")))
    path.write_bytes(tf.lite.TFLiteConverter.from_saved_model(export, list(endpoints)).convert())
    model, rows = LiteRTModel(path), []
    pieces = np.random.default_rng(0).normal(size=(201, encoder.samples, 2)).astype(np.float32)
    for name in endpoints:
        rows.append([name])
        for size in (4, 200):
            start = time.process_time()
            for i in range(100):
                model.call(name, points=pieces[: size + i % 2])
            rows[-1].append(f"{(time.process_time() - start) * 10:.2f}")
    return format_table(["CPU ms for t", "4 pieces", "200 pieces"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("-n", type=int, default=500, help="drawings from each file, and pieces")
    parser.add_argument("--model", type=Path, help="an encoder (default: the pretrained one)")
    args = parser.parse_args()
    encoder = load_encoder(args.model)
    groups = [list(map(normalize_sketch, deque(stream([path]), args.n))) for path in args.data]
    print(compare_single_curves(encoder, [s for group in groups for s in group], args.n))
    with tempfile.TemporaryDirectory() as directory:
        print(f"\n{compare_fitters(args.model, groups, directory)}")
        print(f"\n{compare_lstm_forms(encoder, directory)}")


if __name__ == "__main__":
    main()
