"""The same as `tfbezier train classifier`."""

import sys

from tfbezier.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", "classifier", *sys.argv[1:]]))
