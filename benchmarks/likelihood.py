"""Time `dataset` and `log_likelihood`: `python -m benchmarks.likelihood DATA... [-n N]`.

Each function is called on one drawing twice, because the first call loads and traces, and then on
N drawings. The time of `dataset` includes one pass over its batches.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import islice

import tfbezier
from tfbezier.categories import get_category
from tfbezier.evaluation.tables import format_table
from tfbezier.sketch import AnySketch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("-n", type=int, default=10_000)
    args = parser.parse_args()
    sketches = list(islice(tfbezier.stream(args.data), args.n))
    model = tfbezier.CurveGenerator(sorted(set(map(get_category, sketches))))
    functions: dict[str, Callable[[list[AnySketch]], object]] = {
        "`log_likelihood` with `small`": partial(tfbezier.log_likelihood, model="small"),
        "`log_likelihood` with `base`": partial(tfbezier.log_likelihood, model="base"),
        # Last, because `Dataset.from_generator` changes a malloc setting, which slows later calls.
        "`dataset`, and one epoch": lambda inputs: list(tfbezier.dataset(model, inputs)),
    }
    rows = []
    for name, function in functions.items():
        rows.append([name])
        for inputs in (sketches[:1], sketches[1:2], sketches):
            start_time = time.process_time()
            function(inputs)
            rows[-1].append(f"{time.process_time() - start_time:.2f}")
        print(*rows[-1], file=sys.stderr)
    print(format_table(["CPU s", "First call", "1 drawing", f"{len(sketches):,} drawings"], rows))


if __name__ == "__main__":
    main()
