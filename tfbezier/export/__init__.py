"""Exports for TF Serving and TFLite."""
