"""Size and error of `simplify_svg`, beside svgo and paper.js.

    python -m benchmarks.svg_simplification raw.ndjson.gz [--count 100] [--tolerance 1]

Each drawing becomes an SVG of one path for each stroke, as a pen app writes it. The error is the
Hausdorff distance in px between a document's strokes before and after.
"""

import argparse
import json
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import tfbezier
from tfbezier.geometry import bezier
from tfbezier.io.diagnostics import Diagnostics
from tfbezier.io.svg.document import Document
from tfbezier.io.xml_parser import parse_xml
from tfbezier.sketch import AnySketch, Array

PEERS = ("paper.js", "svgo", "svgo, precision 0")
SAMPLE_SPACING = 0.05


def format_document(sketch: AnySketch) -> str:
    """Return an SVG of the sketch's points, to two decimals."""
    high = bezier.compute_bounds(sketch)[1] + 10
    paths = [
        "L".join(f"{round(x, 2):g} {round(y, 2):g}" for x, y in stroke.tolist())
        for stroke in bezier.flatten_sketch(sketch).strokes
        if np.ptp(stroke, axis=0).any()
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{high[0]:.0f}" height="{high[1]:.0f}">'
        '<g fill="none" stroke="#000" stroke-width="2" stroke-linecap="round">'
        + "".join(f'<path d="M{path}"/>' for path in paths)
        + "</g></svg>"
    )


def run_ours(documents: list[str], tolerance: float) -> tuple[list[str], float]:
    """Return the simplified documents and the CPU seconds, without the first call's start-up."""
    results, seconds = [], []
    with tempfile.TemporaryDirectory() as directory:
        source, destination = Path(directory, "in.svg"), Path(directory, "out.svg")
        for text in [documents[0], *documents]:
            source.write_text(text)
            start = time.process_time()
            tfbezier.simplify_svg(source, destination, tolerance)
            seconds.append(time.process_time() - start)
            results.append(destination.read_text())
    return results[1:], sum(seconds[1:])


def run_peer(method: str, documents: list[str], tolerance: float) -> tuple[list[str], float]:
    """Return a peer's documents and CPU seconds."""
    directory = Path(__file__).parent
    if not (directory / "node_modules/svgo").is_dir():
        command = ["npm", "install", "--no-package-lock", "--omit=optional", "--silent"]
        subprocess.run(command, cwd=directory, check=True)
    request = json.dumps({"method": method, "tolerance": tolerance, "documents": documents})
    command = ["node", str(directory / "svg_peers.mjs")]
    response = json.loads(subprocess.check_output(command, input=request, text=True))
    return response["documents"], response["cpu"]


def measure_document(text: str) -> tuple[int, Array]:
    """Return a document's control point count, and dense samples [n, 2] of its paths."""
    shapes = Document(parse_xml(text.encode()), Diagnostics()).shapes
    samples = []
    for subpath in (subpath for shape in shapes for subpath in shape.subpaths):
        line = bezier.flatten_stroke(subpath, SAMPLE_SPACING / 10)
        distances = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
        steps = np.linspace(0, distances[-1], int(distances[-1] / SAMPLE_SPACING) + 2)
        samples.append(np.column_stack([np.interp(steps, distances, axis) for axis in line.T]))
    return sum(shape.path.point_count for shape in shapes), np.concatenate(samples)


def compute_hausdorff_distance(first: Array, second: Array) -> float:
    """Return the distance between two sets of samples; every fourth sample is a query."""
    pairs = (first, second), (second, first)
    return max(KDTree(a, balanced_tree=False).query(b[::4])[0].max() for a, b in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drawings", nargs="+")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--tolerance", type=float, default=1.0)
    args = parser.parse_args()
    documents = list(map(format_document, islice(tfbezier.stream(args.drawings), args.count)))
    originals = [measure_document(text)[1] for text in documents]
    runs = {"Input": (documents, 0.0), "tfbezier": run_ours(documents, args.tolerance)}
    runs |= {method: run_peer(method, documents, args.tolerance) for method in PEERS}
    print("| | Points | Bytes | Median error | Max error | Over tolerance | CPU ms |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, (texts, seconds) in runs.items():
        counts, samples = zip(*map(measure_document, texts))
        errors = np.array(list(map(compute_hausdorff_distance, originals, samples)))
        print(
            f"| {name} | {np.mean(counts):.0f} | {np.mean(list(map(len, texts))):,.0f} "
            f"| {np.median(errors):.2f} | {errors.max():.2f} "
            f"| {np.mean(errors > args.tolerance):.0%} | {1000 * seconds / len(texts):.0f} |"
        )


if __name__ == "__main__":
    main()
