"""Scores and figures for generated sketches."""
