from .base import Tokenizer as Tokenizer
from .curve import CurveTokenizer as CurveTokenizer
from .point import PointTokenizer as PointTokenizer
from .stroke import StrokeTokenizer as StrokeTokenizer
