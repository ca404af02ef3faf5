"""Fit Bézier curves to pen strokes, and generate vector sketches."""

import lazy_loader

from tfbezier.registration import register_on_keras_import

__version__ = "0.2.0"

# Names load on first use, because TensorFlow takes seconds to import and most calls need none.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_on_keras_import()
