"""Measure the exports, in CPU time: `python -m benchmarks.conversion tflite REAL | warm-up`."""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path

import tfbezier
from tests.export.cpp_loader import build_loader, read_warm_up_requests, run_requests
from tfbezier.evaluation.tables import format_table
from tfbezier.export.tflite import MAX_ERRORS

SAMPLE_COUNT = 16


def compare_precisions(model: tfbezier.Generator, directory: Path, real_path: str) -> None:
    """Print the size, speed, error and FID of each TFLite precision."""
    real, rows = tfbezier.read(real_path), []
    for precision in MAX_ERRORS:
        path = directory / f"{precision}.tflite"
        error = tfbezier.export_tflite(model, path, precision)
        report = tfbezier.evaluate(real, model=path, by_length=False)[0]
        pipeline = tfbezier.load(path)
        start = time.process_time()
        for seed in range(SAMPLE_COUNT):
            pipeline.sample(report.category, seed=seed)
        middle = time.process_time()
        pipeline.sample(report.category, SAMPLE_COUNT, seed=0)
        durations = middle - start, time.process_time() - middle
        times = [f"{1000 * duration / SAMPLE_COUNT:.0f}" for duration in durations]
        size, fid = path.stat().st_size / 1e6, report.scores["fid"].value
        rows.append([precision, f"{size:.1f}", *times, f"{error:.1g}", f"{fid:.1f}"])
    time_columns = [f"ms per sketch, batch of {count}" for count in (1, SAMPLE_COUNT)]
    print(format_table(["Precision", "MB", *time_columns, "Error", "FID"], rows))


def measure_warm_up(model: tfbezier.Generator, directory: Path) -> None:
    """Print the time that the C++ loader takes to load an export and run its warm-up requests."""
    export, program = tfbezier.export_saved_model(model, directory), build_loader(directory)
    requests = read_warm_up_requests(export)
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"  # As in the `docker run` line.
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    responses = run_requests(program, export, requests)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert all(isinstance(response, dict) for response in responses)
    duration = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"Loading and {len(requests)} warm-up requests: {duration:.1f} CPU-s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=("tflite", "warm-up"))
    parser.add_argument("real", nargs="?", help="for tflite: real drawings of one category")
    parser.add_argument("--model", help="default: base")
    args = parser.parse_args()
    if args.benchmark == "tflite" and not args.real:
        parser.error("tflite needs a file of real drawings")
    model = tfbezier.load_generator(args.model)
    with tempfile.TemporaryDirectory() as directory:
        if args.benchmark == "tflite":
            compare_precisions(model, Path(directory), args.real)
        else:
            measure_warm_up(model, Path(directory))


if __name__ == "__main__":
    main()
