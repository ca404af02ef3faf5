"""From sketches to training batches."""
