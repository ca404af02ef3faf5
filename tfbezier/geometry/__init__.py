"""Bézier mathematics for NumPy arrays and for tensors, and batches of polylines."""
