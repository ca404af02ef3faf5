"""Time `tfbezier evaluate` as a whole process: `python -m benchmarks.evaluation DATA...`.

The first 30,000 drawings of DATA become one category: 10,000 each of real drawings, training
drawings and samples. The samples are fitted to curves, as a generator's are.
"""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path

import tfbezier
from benchmarks.timing import run_python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("-n", type=int, default=10_000)
    args = parser.parse_args()
    sketches = list(islice(tfbezier.stream(args.data), 3 * args.n))
    for sketch in sketches:
        sketch.fields = {"word": "cat"}
    with tempfile.TemporaryDirectory() as directory:
        real, training, samples = (Path(directory, f"{i}.ndjson") for i in range(3))
        tfbezier.write(sketches[::3], real, quickdraw=True)
        tfbezier.write(sketches[1::3], training, quickdraw=True)
        tfbezier.write(tfbezier.fit(sketches[2::3], 3), samples)
        options = "--training", training, "--samples", samples, "-n", args.n
        start = time.perf_counter()
        usage = run_python("-m", "tfbezier", "evaluate", real, *options)
    seconds = time.perf_counter() - start
    print(f"{seconds:.1f} s, {usage.cpu_seconds:.1f} CPU-s, {usage.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
