"""Training runs that validate, checkpoint and resume."""
