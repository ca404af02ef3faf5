"""The same as `tfbezier export tflite`."""

import sys

from tfbezier.cli import main

if __name__ == "__main__":
    sys.exit(main(["export", "tflite", *sys.argv[1:]]))
