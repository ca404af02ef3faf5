"""CPU time of each reader and writer, on 1 sketch and on many, and the accuracy of word splitting.

    python -m benchmarks.formats car.ndjson.gz [--count 10000] [--letters omniglot-latin.ndjson.gz]

The drawings must be simplified Quick, Draw! ones, since only those fit the binary format.
"""

import argparse
import csv
import json
import logging
import struct
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import svgelements

from benchmarks import compose_iam
from tfbezier import io
from tfbezier.cli import run_command
from tfbezier.data.handwriting import words
from tfbezier.geometry import bezier
from tfbezier.io import ndjson
from tfbezier.sketch import CurveSketch, Sketch

Jobs = dict[str, Callable[[], object]]


def convert_to_degree(sketch: Sketch, degree: int) -> CurveSketch:
    """Return curves with the sketch's points for control points, about as many as a fit has."""
    strokes = [
        [stroke[i : i + degree + 1] for i in range(0, max(len(stroke) - 1, 1), degree)]
        for stroke in sketch.strokes
    ]
    return CurveSketch(strokes, sketch.fields)


def create_read_jobs(sketches: Sequence[Sketch], directory: Path) -> Jobs:
    """Save the sketches in each format, and return a job that reads each."""
    records = [ndjson.to_quickdraw_record(sketch) for sketch in sketches]
    cubics = [convert_to_degree(sketch, 3) for sketch in sketches]
    io.write(sketches, directory / "a.ndjson", quickdraw=True)
    io.write(sketches, directory / "a.ndjson.gz", quickdraw=True)
    io.write(cubics, directory / "curves.ndjson")
    io.write(sketches, directory / "a.npz")
    (directory / "a.json").write_text(json.dumps(records))
    with (directory / "a.csv").open("w", newline="") as table:
        rows = [(record["word"], record["drawing"]) for record in records]
        csv.writer(table).writerows([("word", "drawing"), *rows])
    (directory / "a.bin").write_bytes(
        b"".join(_format_binary(record["drawing"]) for record in records)
    )
    for name in ("svg", "inkml", "iam"):
        (directory / name).mkdir()
    for number, (sketch, curves) in enumerate(zip(sketches, cubics)):
        io.write(curves, directory / f"svg/{number}.svg")
        (directory / f"inkml/{number}.inkml").write_text(_format_inkml(sketch))
        (directory / f"iam/{number}.xml").write_text(compose_iam.format_line_xml(sketch.strokes))
    paths = {
        "ndjson": "a.ndjson",
        "ndjson, gzipped": "a.ndjson.gz",
        "curve ndjson": "curves.ndjson",
        "JSON array": "a.json",
        "CSV": "a.csv",
        "bin": "a.bin",
        "npz": "a.npz",
        "SVG files": "svg",
        "InkML files": "inkml",
        "IAM-OnDB files": "iam",
    }
    jobs: Jobs = {
        f"Read {name}": partial(_read_all, directory / path) for name, path in paths.items()
    }
    render = ["render", str(directory / "a.ndjson"), "-o"]
    return jobs | {
        "`render`, ndjson to ndjson": partial(run_command, [*render, f"{directory}/out.ndjson"]),
        "`render`, ndjson to npz": partial(run_command, [*render, f"{directory}/out.npz"]),
        "Peer: ndjson by `json` and NumPy": partial(_read_with_json, directory / "a.ndjson"),
        "Peer: npz by `numpy.load`": partial(_read_with_numpy, directory / "a.npz"),
        "Peer: SVG files by svgelements": partial(_read_with_svgelements, directory / "svg"),
    }


# What a user would write without tfbezier, to get each stroke's points. None checks its input.


def _read_with_json(path: Path) -> None:
    with path.open() as lines:
        for line in lines:
            [np.array(stroke, float).T for stroke in json.loads(line)["drawing"]]


def _read_with_numpy(path: Path) -> None:
    data = np.load(path, allow_pickle=True)
    for split in ("train", "valid", "test"):
        for rows in data[split]:
            np.split(rows[:, :2].cumsum(axis=0, dtype=float), np.flatnonzero(rows[:-1, 2]) + 1)


def _read_with_svgelements(directory: Path) -> None:
    for path in directory.iterdir():
        svgelements.SVG.parse(str(path))


def _read_all(path: Path) -> None:
    deque(io.stream(path), maxlen=0)


def _format_binary(drawing: list[Any]) -> bytes:
    strokes = [struct.pack("<H", len(xs)) + bytes(xs + ys) for xs, ys in drawing]
    return struct.pack("<Q2sbIH", 1, b"ZZ", 1, 0, len(drawing)) + b"".join(strokes)


def _format_inkml(sketch: Sketch) -> str:
    traces = [",".join(f"{x} {y}" for x, y in stroke.tolist()) for stroke in sketch.strokes]
    return f"<ink>{''.join(f'<trace>{trace}</trace>' for trace in traces)}</ink>"


def create_write_jobs(sketches: Sequence[Sketch], directory: Path) -> Jobs:
    """Return a job for each way of writing the sketches as curves."""
    cubics = [convert_to_degree(sketch, 3) for sketch in sketches]
    ninth_degree = [convert_to_degree(sketch, 9) for sketch in sketches]

    def create_job(extension: str, curves: list[CurveSketch] = cubics, **options: Any) -> Any:
        return partial(io.write, curves, directory / f"out.{extension}", **options)

    return {
        "Write ndjson": create_job("ndjson"),
        "Write ndjson, gzipped": create_job("ndjson.gz"),
        "Write Quick, Draw! ndjson": create_job("ndjson", quickdraw=True),
        "Write npz": create_job("npz"),
        "Write SVG": create_job("svg"),
        "Write SVG files": create_job("{}.svg"),
        "Write SVG from degree 9": create_job("svg", ninth_degree),
        "Write animated SVG": create_job("svg", animate=True),
        "Write PNG": create_job("png"),
        "Write PDF": create_job("pdf"),
        "Write GIF": create_job("gif"),
    }


def measure_cpu_seconds(job: Callable[[], object], repeat_count: int) -> float:
    """Return the minimum of `repeat_count` timings. More than one excludes imports."""
    times = []
    for _ in range(repeat_count):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def measure_word_accuracy(letters: Path, with_text: bool) -> float:
    """Return the fraction of composed words that get exactly their own strokes."""
    matches = []
    for texts, strokes in compose_iam.generate_lines(letters, 480, seed=7):
        line = Sketch([stroke for _, stroke in strokes], {"text": " ".join(texts) * with_text})
        split = [set(map(id, word.strokes)) for word in words([line])]
        matches += [
            {id(s) for i, s in strokes if i == word_index} in split
            for word_index in range(len(texts))
        ]
    return float(np.mean(matches))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drawings", nargs="+")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--letters", type=Path, help="also score the splitting of lines into words")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    sketches = list(islice(cycle(map(bezier.flatten_sketch, io.stream(args.drawings))), args.count))
    print(f"| | 1 sketch, ms | {args.count:,} sketches, s |\n|---|--:|--:|")
    for create_jobs in (create_read_jobs, create_write_jobs):
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            single_jobs = create_jobs(sketches[:1], Path(small))
            batch_jobs = create_jobs(sketches, Path(large))
            for name in single_jobs:
                single_seconds = measure_cpu_seconds(single_jobs[name], 4)
                total_seconds = measure_cpu_seconds(batch_jobs[name], 1)
                print(f"| {name} | {single_seconds * 1000:.1f} | {total_seconds:.2f} |", flush=True)
    if args.letters:
        known, unknown = (measure_word_accuracy(args.letters, flag) for flag in (True, False))
        print(f"\nWords split exactly: {known:.1%} with the text, {unknown:.1%} without")


if __name__ == "__main__":
    main()
