"""Stateless tensor functions that the layers share. All of them convert to TFLite."""
