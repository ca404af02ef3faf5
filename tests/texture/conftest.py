"""Small images and networks, made in code."""

import numpy as np
import pytest
from safetensors.numpy import save_file

# The indices of the convolutions among torchvision's `features`.
LAYER_INDICES = {
    "vgg16": [0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28],
    "vgg19": [0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34],
}


@pytest.fixture(scope="session")
def create_noise():
    def create_image(height, width, seed=0):
        return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)

    return create_image


@pytest.fixture(scope="session")
def waves():
    """A smooth color texture [64, 64, 3] that never repeats."""
    rng = np.random.default_rng(1)
    grid = np.moveaxis(np.indices((64, 64)), 0, -1)
    phases = grid @ rng.normal(0, 0.2, (2, 18)) + rng.uniform(0, 6, 18)
    return (128 + 21 * np.sin(phases).reshape(64, 64, 3, 6).sum(3)).astype(np.uint8)


@pytest.fixture(scope="session")
def networks(tmp_path_factory):
    """Directories with the layers of each VGG, but random and six channels wide."""
    directories = {}
    for name, indices in LAYER_INDICES.items():
        rng = np.random.default_rng(0)
        tensors = {"head.fc.bias": np.zeros(2, "f")}
        for index in indices:
            shape = (6, 6 if index else 3, 3, 3)
            tensors[f"features.{index}.weight"] = rng.normal(0, 0.17, shape).astype("f")
            tensors[f"features.{index}.bias"] = rng.uniform(0, 0.2, 6).astype("f")
        directories[name] = tmp_path_factory.mktemp(name)
        save_file(tensors, directories[name] / "model.safetensors")
    return directories
