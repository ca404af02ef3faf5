"""Time each operation through each interface: `python -m benchmarks.interfaces DATA...`.

DATA is Quick, Draw! drawings of any categories. Each cell is the wall time for one input, and for
`--count` of them. One input is the median of several different ones, after a warm-up call.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import tfbezier
from benchmarks.timing import execute_python, measure_median_seconds
from tfbezier.cli.runtime import configure_onednn, configure_process
from tfbezier.evaluation.tables import format_table
from tfbezier.inference.requests import MAX_BATCH_SIZE, create_inputs
from tfbezier.litert import LiteRTModel
from tfbezier.parallel import map_parallel
from tfbezier.presets import resolve_generator_file
from tfbezier.sketch import Array, Sketch, pack_sketches

MAX_POINT_COUNT = 120
"""Longer drawings may have more tokens than `complete` accepts."""

type Operation = Callable[[slice], object]
"""Processes the inputs at the given indices."""


class Workload:
    """The inputs, and the operations of each interface on them."""

    def __init__(self, drawings: list[Any], preset: str, directory: Path) -> None:
        self.drawings, self.preset, self.directory = drawings, preset, directory
        self.halves = [Sketch(d.strokes[: (len(d.strokes) + 1) // 2], d.fields) for d in drawings]
        self.pipeline = tfbezier.load(preset)
        self.z = np.resize(
            self.pipeline.encode(drawings[:1000]), (len(drawings), self.pipeline.metadata.latent)
        )

    def get_functions(self) -> dict[str, Operation]:
        pipeline, drawings = self.pipeline, self.drawings
        return {
            "sample": lambda s: pipeline.sample("cat", s.stop - s.start, s.start),
            "complete": lambda s: pipeline.complete(self.halves[s], seed=0),
            "vary": lambda s: pipeline.vary(drawings[s], seed=0),
            "encode": lambda s: pipeline.encode(drawings[s]),
            "decode": lambda s: pipeline.decode(self.z[s], seed=0),
            "fit": lambda s: tfbezier.fit(drawings[s]),
            "render": lambda s: tfbezier.write(drawings[s], self.directory / "output.svg"),
        }

    def get_commands(self, count: int) -> dict[str, Operation]:
        """A command on one input always gets the first."""
        for n in (1, count):
            tfbezier.write(self.drawings[:n], self.directory / f"{n}.ndjson", quickdraw=True)
            tfbezier.write(self.halves[:n], self.directory / f"{n}-halves.ndjson", quickdraw=True)
            np.save(self.directory / f"{n}.npy", self.z[:n])

        def run_command(template: str, indices: slice) -> None:
            values = {"n": indices.stop - indices.start, "d": self.directory, "m": self.preset}
            execute_python("-m", "tfbezier", *(word.format(**values) for word in template.split()))

        generation = "--model {m} --seed 0 -o {d}/output.ndjson"
        templates = [
            "sample cat -n {n} " + generation,
            "complete {d}/{n}-halves.ndjson " + generation,
            "vary {d}/{n}.ndjson -n 1 " + generation,
            "encode {d}/{n}.ndjson --model {m} -o {d}/output.npy",
            "decode {d}/{n}.npy " + generation,
            "fit {d}/{n}.ndjson -o {d}/output.ndjson",
            "render {d}/{n}.ndjson -o {d}/output.svg",
        ]
        return {template.split()[0]: partial(run_command, template) for template in templates}

    def get_tflite_signatures(self) -> dict[str, Operation]:
        model = LiteRTModel(resolve_generator_file(self.preset))

        def call_signature(name: str, inputs: dict[str, Array]) -> None:
            if "points" in inputs:
                inputs["points"] = inputs["points"].astype(np.float32)
            model.call(name, **inputs)

        names = ("sample", "complete", "encode", "decode")
        return {name: partial(self._send_requests, call_signature, name) for name in names}

    def get_saved_model_signatures(self) -> dict[str, Operation]:
        import tensorflow as tf

        model = tfbezier.load_generator(self.preset)
        served = tf.saved_model.load(tfbezier.export_saved_model(model, self.directory / "served"))
        categories = np.array(["", *model.categories])

        def call_signature(name: str, inputs: dict[str, Array]) -> None:
            if "category" in inputs:
                inputs["category"] = categories[inputs["category"]]
            signature = f"{name}_with_style" if "quality" in inputs else name
            served.signatures[signature](**{key: tf.constant(x) for key, x in inputs.items()})

        names = ("sample", "complete", "encode", "decode", "fit")
        return {name: partial(self._send_requests, call_signature, name) for name in names}

    def _send_requests(
        self, call_signature: Callable[..., None], name: str, indices: slice
    ) -> None:
        """Call a signature on batches, from one thread for each core."""
        list(map_parallel(partial(call_signature, name), self._iterate_requests(name, indices)))

    def _iterate_requests(self, name: str, indices: slice) -> Iterator[dict[str, Array]]:
        for start in range(indices.start, indices.stop, MAX_BATCH_SIZE):
            rows = slice(start, min(start + MAX_BATCH_SIZE, indices.stop))
            drawings = (self.halves if name == "complete" else self.drawings)[rows]
            create = partial(create_inputs, self.pipeline.metadata, n=1, seed=start)
            style: dict[str, Any] = {"temperature": None, "quality": None, "detail": None}
            match name:
                case "sample":
                    yield create(["cat"] * len(drawings), **style)
                case "complete":
                    labels = self.pipeline._resolve_categories(drawings, None)
                    yield create(labels, **style) | pack_sketches(drawings)
                case "decode":
                    temperature = self.pipeline.metadata.temperature / 4
                    yield create([""] * len(drawings), temperature=temperature) | {
                        "z": self.z[rows]
                    }
                case "encode":
                    yield pack_sketches(drawings)
                case "fit":
                    yield pack_sketches(drawings) | {
                        "tolerance": np.zeros(len(drawings), np.float32),
                        "max_degree": np.full(len(drawings), 3, np.int32),
                    }


def format_times(operation: Operation, count: int) -> str:
    """Return the times of `operation` on one input and on `count`."""
    single_seconds = measure_median_seconds(lambda i: operation(slice(i, i + 1)), 7)
    start = time.perf_counter()
    operation(slice(0, count))
    return f"{1000 * single_seconds:,.0f} ms, {time.perf_counter() - start:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--model", choices=("base", "small"), default="base")
    parser.add_argument("--count", type=int, default=10_000)
    args = parser.parse_args()
    configure_process()
    configure_onednn(False)
    drawings = [
        d for d in tfbezier.stream(args.data) if sum(map(len, d.strokes)) <= MAX_POINT_COUNT
    ]
    indices = np.random.default_rng(0).choice(len(drawings), args.count, replace=False)
    drawings = [drawings[i] for i in indices]
    with tempfile.TemporaryDirectory() as directory:
        workload = Workload(drawings, args.model, Path(directory))
        interfaces: dict[str, Callable[[], dict[str, Operation]]] = {
            "Command": partial(workload.get_commands, args.count),
            "Python": workload.get_functions,
            "TFLite": workload.get_tflite_signatures,
            "SavedModel": workload.get_saved_model_signatures,
        }
        columns = [
            {name: format_times(operation, args.count) for name, operation in get().items()}
            for get in interfaces.values()
        ]
    rows = [[f"`{name}`", *(column.get(name, "") for column in columns)] for name in columns[0]]
    print(format_table([f"`{args.model}`: 1, {args.count:,}", *interfaces], rows))


if __name__ == "__main__":
    main()
