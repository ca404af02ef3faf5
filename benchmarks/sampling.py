"""Time start-up and sampling: `python -m benchmarks.sampling [WAYPOINT_RUN]`."""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import tfbezier
from benchmarks.timing import execute_python, measure_median_seconds
from tfbezier.cli.runtime import configure_onednn
from tfbezier.evaluation.tables import format_table

PRESETS = ("base", "small")


def compare_with_waypoint_mode(baseline: str) -> str:
    """Return the rates at which the presets and `baseline`, a run directory, sample 1,000 cats."""
    configure_onednn(False)
    rows = []
    for name in (*PRESETS, baseline):
        rates = []
        for model in (name, tfbezier.load_generator(name)):
            sample = partial(tfbezier.load(model).sample, "cat", 1000)
            rates.append(
                f"{1000 / measure_median_seconds(sample, 1 if name == 'base' else 3):,.0f}"
            )
        rows.append([f"`{name if name in PRESETS else 'waypoint'}`", *rates])
    return format_table(["Cats a second", "LiteRT", "Keras"], rows)


def time_processes(directory: Path) -> str:
    """Return the times of whole processes, beside that of importing TensorFlow."""
    cat, cats = directory / "cat.ndjson", directory / "cats.ndjson"
    tfbezier.write(tfbezier.sample("cat", 16, seed=1), cats, quickdraw=True)
    tfbezier.write(tfbezier.sample("cat", seed=2), cat, quickdraw=True)
    commands: dict[str, list[Any]] = {
        "`sample cat -n 16`": ["sample", "cat", "-n16", "--seed=1"],
        "`sample cat -n 16 --model small`": ["sample", "cat", "-n16", "--seed=1", "--model=small"],
        "`complete`, 16 completions": ["complete", cat, "-n16", "--seed=1"],
        "`vary`, 8 variations": ["vary", cat, "--seed=1"],
        "`fit`, 16 sketches": ["fit", cats],
    }

    def time_python(*arguments: object) -> float:
        return measure_median_seconds(lambda _: execute_python(*arguments), 3)

    import_seconds = time_python("-c", "import tensorflow")
    rows = [['`python -c "import tensorflow"`', f"{import_seconds:.2f} s", "1"]]
    for name, command in commands.items():
        seconds = time_python("-m", "tfbezier", *command, "-o", directory / "output.svg")
        rows.append([name, f"{seconds:.2f} s", f"{seconds / import_seconds:.2f}"])
    return format_table(["Whole process", "Time", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", nargs="?", help="a run of waypoint mode that has cats")
    args = parser.parse_args()
    print_table = partial(print, end="\n\n", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        print_table(time_processes(Path(directory)))
        if args.baseline:
            print_table(compare_with_waypoint_mode(args.baseline))


if __name__ == "__main__":
    main()
