"""Time and peak memory by data size: `python -m benchmarks.scale [DATA] [--counts N...]`.

DATA is repeated to each count, with every copy jittered so that it is not a duplicate.
Without DATA the drawings are straight lines, which are the quickest to fit.
"""

import argparse
import itertools
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import tfbezier
from benchmarks.timing import run_python
from tfbezier.evaluation.tables import format_table
from tfbezier.geometry.bezier import flatten_sketch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?")
    parser.add_argument("--counts", type=int, nargs="+", default=[1000, 10_000, 100_000])
    args = parser.parse_args()
    rng, rows = np.random.default_rng(0), []
    lines = [tfbezier.Sketch([ends]) for ends in rng.integers(0, 255, (999, 2, 2)).astype(float)]
    drawings = list(map(flatten_sketch, tfbezier.read(args.data))) if args.data else lines
    for count in args.counts:
        with tempfile.TemporaryDirectory() as directory:
            os.environ["TFBEZIER_CACHE"], data = directory, Path(directory, "data.ndjson")
            copies = (
                tfbezier.Sketch([s + rng.integers(0, 2, s.shape) for s in d.strokes], d.fields)
                for d in itertools.islice(itertools.cycle(drawings), count)
            )
            tfbezier.write(copies, data, quickdraw=True)
            options = ["--steps=20", "--no-tflite", "-o", Path(directory, "run")]
            for name, command in {
                "`fit`": ["fit", data, "-o", Path(directory, "curves.ndjson")],
                "`train sketch --steps 20 --no-tflite`": ["train", "sketch", data, *options],
            }.items():
                usage = run_python("-m", "tfbezier", *command)
                rows.append([name, f"{count:,}", *(f"{value:,.0f}" for value in usage)])
                print(*rows[-1], file=sys.stderr)
    rows.sort(key=lambda row: row[0])
    print(format_table(["Command", "Drawings", "CPU s", "Peak MB"], rows))


if __name__ == "__main__":
    main()
