"""The same as `tfbezier train encoder`."""

import sys

from tfbezier.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", "encoder", *sys.argv[1:]]))
