"""Keras layers. The exported ones work in any model; the others are parts of the generators."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
