"""Fitting curves to points, within a two-way tolerance. `fit` imports no TensorFlow."""

from tfbezier.fitting.stream import fit, fit_stream

__all__ = ["fit", "fit_stream"]
