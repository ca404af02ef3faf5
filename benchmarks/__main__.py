"""The main speed tables, in one run: `python -m benchmarks RAW CATS CARS WAYPOINT_RUN`.

The files are Quick, Draw! drawings: raw ones, and simplified cats and cars. Each part runs in a
process of its own, so that none warms up another.
"""

import argparse
import subprocess
import sys


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("raw", "cats", "cars", "waypoint_run"):
        parser.add_argument(name)
    args = parser.parse_args()
    parts = {
        "fitting": [args.raw, args.cats],
        "sampling": [args.waypoint_run],
        "training": [args.cats],
        "formats": [args.cars],
    }
    for name, arguments in parts.items():
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


if __name__ == "__main__":
    main()
