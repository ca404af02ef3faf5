"""Sampling from a generator: one decoding loop, one pipeline, and a backend for each runtime."""
