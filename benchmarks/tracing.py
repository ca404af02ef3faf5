"""Tracing beside AutoTrace: `python -m benchmarks.tracing RAW`.

RAW is a file of raw Quick, Draw! drawings. The last `--count` are rendered and traced; the tracer
was tuned on the first 300. AutoTrace needs `pip install pyautotrace`.
"""

import argparse
import io
import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.filters import threshold_sauvola

import tfbezier
from benchmarks import timing
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.sketch import Array, CurveSketch, get_control_points

MATCH_DISTANCE = 2.0
"""In pixels of a 600 px image."""


class Condition(NamedTuple):
    """How a drawing is rendered."""

    size: int = 600
    pen_width: float = 5
    ink_contrast: float = 1
    grain: float = 0
    shadow: float = 0
    blur: float = 0
    noise: float = 0
    jpeg_quality: int = 0


CONDITIONS = {
    "Clean": Condition(),
    "Shadow and noise": Condition(ink_contrast=0.85, shadow=0.5, noise=10),
    "1.5 px pen": Condition(pen_width=1.5),
    "10 px pen": Condition(pen_width=10),
    "Pencil, JPEG": Condition(1200, 5, 0.5, 0.45, 0.4, 0.7, 4, 70),
}


def scale_strokes(strokes: list[Array], size: int) -> list[Array]:
    """Center `strokes` in a square of `size` pixels, with a margin of 5%."""
    points = np.concatenate(strokes)
    low, high = points.min(0), points.max(0)
    scale = 0.9 * size / max((high - low).max(), 1)
    return [(stroke - (low + high) / 2) * scale + size / 2 for stroke in strokes]


def render_strokes(strokes: list[Array], condition: Condition, seed: int) -> Array:
    """Render `strokes` with a round pen as a gray image, by code that the tracer does not share."""
    size, factor = condition.size, 4 if condition.size <= 1200 else 1
    canvas = Image.new("L", (size * factor, size * factor))
    draw = ImageDraw.Draw(canvas)
    radius = (condition.pen_width * factor - 1) / 2
    for stroke in strokes:
        for x, y in np.rint(sample_polylines([stroke * factor - 0.5], 1) - radius).tolist():
            draw.ellipse([x, y, x + 2 * radius, y + 2 * radius], fill=255)
    ink = np.asarray(canvas.reduce(factor), np.float32) / 255 * condition.ink_contrast

    random = np.random.default_rng(seed)
    if condition.grain:
        grain = ndimage.gaussian_filter(random.standard_normal(ink.shape, np.float32), size / 1500)
        ink = (ink * (1 + condition.grain * grain / grain.std())).clip(0, 1)
    image = 255 * (1 - ink)
    if condition.shadow:
        y, x = (axis.astype(np.float32) / size - 0.5 for axis in np.ogrid[:size, :size])
        angle, softness = random.uniform(0, 2 * np.pi), random.uniform(0.01, 0.2)
        distance = x * float(np.cos(angle)) + y * float(np.sin(angle)) + 0.5 * x * y
        image *= 0.92 - 0.46 * condition.shadow * (1 + np.tanh(distance / softness))
    image = ndimage.gaussian_filter(image, condition.blur)
    if condition.noise:
        image += condition.noise * random.standard_normal(image.shape, np.float32)
    pixels = np.rint(image).clip(0, 255).astype(np.uint8)
    if condition.jpeg_quality:
        Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=condition.jpeg_quality)
        return np.array(Image.open(file))
    return pixels


def sample_polylines(polylines: list[Array], spacing: float) -> Array:
    """Return points at most `spacing` apart along all `polylines`."""
    samples = [np.empty((0, 2))]
    for points in polylines:
        lengths = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        targets = np.linspace(0, lengths[-1], int(lengths[-1] / spacing) + 2)
        samples.append(np.column_stack([np.interp(targets, lengths, axis) for axis in points.T]))
    return np.concatenate(samples)


def compute_f_score(traced: list[Array], expected: list[Array], distance: float) -> float:
    """Return the harmonic mean of the fractions of each length within `distance` of the other."""
    first, second = (sample_polylines(lines, distance / 4) for lines in (traced, expected))
    if not len(first):
        return 0.0
    precision, recall = (
        np.mean(KDTree(targets).query(points)[0] <= distance)
        for points, targets in ((first, second), (second, first))
    )
    return float(2 * precision * recall / max(precision + recall, 1e-9))


def prepare_autotrace(pixels: Array, condition: Condition) -> Callable[[], CurveSketch]:
    """Threshold `pixels`, which is not timed, and return a function that runs AutoTrace."""
    import autotrace

    threshold = 127
    if condition.noise:
        pixels = ndimage.gaussian_filter(pixels, condition.size / 600)
        threshold = threshold_sauvola(pixels, 51)
    bitmap = np.repeat(255 * (pixels > threshold).astype(np.uint8)[..., None], 3, 2)

    def run() -> CurveSketch:
        vector = autotrace.Bitmap(bitmap).trace(centerline=True, background_color=(255, 255, 255))
        return CurveSketch(
            [
                [
                    np.array([(p.x + 0.5, len(bitmap) - p.y - 0.5) for p in spline.points])[
                        :: 3 if spline.degree == 1 else 1
                    ]
                    for spline in path.splines
                ]
                for path in vector.paths
                if path.splines
            ]
        )

    return run


def prepare_tfbezier(pixels: Array, condition: Condition) -> Callable[[], CurveSketch]:
    """Return a function that thresholds, traces and fits `pixels`."""
    return lambda: tfbezier.trace(pixels)


def compare_tracers(drawings: list[list[Array]], name: str) -> None:
    """Print one table row for each tracer under the condition `name`."""
    condition = CONDITIONS[name]
    rows: dict[str, list[list[float]]] = {"tfbezier": [], "AutoTrace": []}
    for seed, drawing in enumerate(drawings):
        strokes = scale_strokes(drawing, condition.size)
        pixels = render_strokes(strokes, condition, seed)
        for results, prepare in zip(rows.values(), (prepare_tfbezier, prepare_autotrace)):
            run = prepare(pixels, condition)
            if not results:
                run()
            start = time.process_time()
            sketch = run()
            seconds = time.process_time() - start
            distance = MATCH_DISTANCE * condition.size / 600
            score = compute_f_score(flatten_sketch(sketch, 0.05).strokes, strokes, distance)
            point_count = len(get_control_points(sketch)[0])
            results.append([score, len(sketch.strokes), point_count, 1000 * seconds])
    for tracer, results in rows.items():
        means = "{:.4f} | {:.1f} | {:.1f} | {:.0f}".format(*np.mean(results, 0))
        print(f"| {name} | {tracer} | {means} |", flush=True)


def measure_photo(drawing: list[Array]) -> None:
    """Print the cost of `tfbezier trace` on a 12-megapixel color JPEG, start-up included."""
    strokes = [stroke + (500, 0) for stroke in scale_strokes(drawing, 3000)]
    gray = render_strokes(strokes, Condition(4000, 8, 0.6, 0.3, 0.5, 1.2, 5), 0)[:3000]
    with tempfile.TemporaryDirectory() as directory:
        photo, output = Path(directory, "photo.jpg"), Path(directory, "photo.ndjson")
        tinted = [Image.fromarray(gray).point(lambda v, g=g: g * v) for g in (1, 0.95, 0.85)]
        Image.merge("RGB", tinted).save(photo, quality=90)
        start = time.perf_counter()
        usage = timing.run_python("-m", "tfbezier", "trace", photo, "-o", output)
        seconds = time.perf_counter() - start
        (sketch,) = tfbezier.read(output)
    score = compute_f_score(flatten_sketch(sketch, 0.1).strokes, strokes, 5 * MATCH_DISTANCE)
    print(
        f"\n12-megapixel photo: {seconds:.1f} s, {usage.cpu_seconds:.1f} CPU-s, "
        f"{usage.peak_megabytes:.0f} MB, F-score {score:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--conditions", nargs="*", choices=CONDITIONS, default=list(CONDITIONS))
    args = parser.parse_args()
    sketches = deque(tfbezier.stream(args.raw), args.count)
    drawings = [[np.asarray(stroke) for stroke in sketch.strokes] for sketch in sketches]
    print(f"{len(drawings)} drawings of {np.mean([len(d) for d in drawings]):.1f} strokes\n")
    print("| Image | Tracer | F-score | Strokes | Control points | CPU ms |")
    print("|---|---|--:|--:|--:|--:|")
    for name in args.conditions:
        compare_tracers(drawings, name)
    measure_photo(drawings[-1])


if __name__ == "__main__":
    main()
