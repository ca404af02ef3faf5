"""Files of latent vectors."""

from pathlib import Path

import numpy as np

from tfbezier.errors import Error
from tfbezier.files import PathLike, open_output
from tfbezier.sketch import Array


def check_latent_path(path: PathLike) -> None:
    """Raise unless `path` can hold latent vectors."""
    if Path(path).suffix.lower() != ".npy":
        raise Error(f"{path}: latent vectors go in a .npy file")


def save_latent(z: Array, path: PathLike) -> None:
    """Write `z` [n, latent] as a NumPy array."""
    with open_output(path) as file:
        np.save(file, z)


def load_latent(path: PathLike) -> Array:
    """Read what `save_latent` wrote."""
    try:
        return np.lib.format.open_memmap(path, "r").astype(np.float32)
    except (ValueError, TypeError, EOFError) as error:
        raise Error(f"{path}: is not a .npy file of numbers") from error
