"""Images of line drawings to pen strokes."""

from tfbezier.tracing.pipeline import trace_strokes

__all__ = ["trace_strokes"]
