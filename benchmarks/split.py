"""Split drawings into training and test sets: `python -m benchmarks.split DATA... -o DIR`.

Writes DIR/train/<category>.ndjson and DIR/test/<category>.ndjson, without duplicates. A drawing's
fingerprint determines its set, so the result does not depend on the order of the input.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import tfbezier
from tfbezier.categories import get_category
from tfbezier.data.splits import TEST, TRAIN, compute_fingerprint
from tfbezier.geometry.bezier import normalize_sketch

MAX_TEST_COUNT = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("-o", dest="output_directory", type=Path, required=True)
    args = parser.parse_args()
    groups: dict[str, dict[int, tfbezier.Sketch]] = defaultdict(dict)
    for sketch in map(normalize_sketch, tfbezier.stream(args.data)):
        groups[get_category(sketch)][compute_fingerprint(sketch)] = sketch
    for category, group in groups.items():
        drawings = [group[fingerprint] for fingerprint in sorted(group)]
        test_count = min(MAX_TEST_COUNT, len(drawings) // 5)
        for split, part in ((TEST, drawings[:test_count]), (TRAIN, drawings[test_count:])):
            tfbezier.write(
                (tfbezier.Sketch(s.strokes, {"word": category, "split": split}) for s in part),
                args.output_directory / split / f"{category.replace('/', '_')}.ndjson",
                quickdraw=True,
            )


if __name__ == "__main__":
    main()
