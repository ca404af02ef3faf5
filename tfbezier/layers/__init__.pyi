from .bernstein import BernsteinRenderer as BernsteinRenderer
from .gaussian_mixture_head import GaussianMixtureHead as GaussianMixtureHead
from .t_head import THead as THead
from .transformer import Transformer as Transformer
