"""The same as `tfbezier export saved-model`."""

import sys

from tfbezier.cli import main

if __name__ == "__main__":
    sys.exit(main(["export", "saved-model", *sys.argv[1:]]))
