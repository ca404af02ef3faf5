"""How each generator mode converts packed curves to tokens, and back.

A token is a float32 vector in canvas units, whose first entry is 1 if it ends the sketch. It
carries all the state that the next step needs, such as the pen's position.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
