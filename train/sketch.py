"""The same as `tfbezier train sketch`."""

import sys

from tfbezier.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", "sketch", *sys.argv[1:]]))
