"""Quilting, transfer and the pencil finish: python -m benchmarks.texture TARGET TEXTURE...

The textures must be at least 512 px on each side. Prints the minimum and median of 7 runs.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from tfbezier import texture


def print_timing(name: str, function: Callable[[], object]) -> None:
    times = []
    for _ in range(7):
        start_time = time.process_time()
        function()
        times.append(time.process_time() - start_time)
    print(f"{name:52} {min(times):6.3f} {statistics.median(times):6.3f} CPU-s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("textures", nargs="+", type=Path)
    args = parser.parse_args()
    target = texture.load_target(args.target, 512)
    for path in args.textures:
        image = texture.load_image(path)
        for side in (192, 512):
            function = partial(texture.quilt, image[:side, :side], (512, 512), patch=48, overlap=8)
            print_timing(f"quilt 512x512 from {side} px of {path.name}", function)
        function = partial(texture.transfer, image, target, patch=12)
        print_timing(f"transfer at 512 px, patch 12, {path.name}", function)
    lines = np.indices((1024, 1024)).sum(0) % 100 > 8
    print_timing("pencil finish at 1024 px", partial(texture.finish, lines))


if __name__ == "__main__":
    main()
