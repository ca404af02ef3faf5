"""Keras models: the stroke encoder, the generators and the classifier."""
