"""Reading and writing sketches. docs/formats.md describes each format."""

from tfbezier.io.reading import read, stream
from tfbezier.io.sources import is_sketch_file
from tfbezier.io.writing import write

__all__ = ["is_sketch_file", "read", "stream", "write"]
