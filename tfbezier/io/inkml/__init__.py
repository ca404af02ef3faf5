"""Reading InkML (W3C Recommendation, 20 September 2011)."""

from tfbezier.io.inkml.reader import read_sketch

__all__ = ["read_sketch"]
