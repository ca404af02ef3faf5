"""Train each mode for the same CPU time: `python -m benchmarks.train_modes DATA... -o DIR`.

Each mode has a process of its own, with the settings that `tfbezier train sketch` gives that mode.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import tfbezier
from tfbezier.cli.runtime import configure_onednn, configure_process

MODES = ("curve", "waypoint", "control-point", "stroke")


def train_mode(mode: str, data: list[str], output_directory: Path, minutes: float) -> None:
    configure_process()
    configure_onednn(mode != "curve")
    options = tfbezier.Options(minutes=minutes, clock=time.process_time)
    tfbezier.train_sketch(tfbezier.stream(data), output_directory / mode, mode, options=options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("-o", dest="output_directory", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=20, help="of CPU time, for each mode")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    args = parser.parse_args()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as executor:
        for mode in args.modes:
            executor.submit(
                train_mode, mode, args.data, args.output_directory, args.minutes
            ).result()


if __name__ == "__main__":
    main()
