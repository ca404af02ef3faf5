"""Image quilting, texture transfer and neural style transfer. docs/texture.md is the manual.

An image argument is an array [H, W] or [H, W, 1 to 4] of uint8, uint16, or floats from 0 to 1.
Results are uint8 RGB [H, W, 3]. Only `stylize` imports TensorFlow, when it is called.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
