"""Downloading and reading VGG weights in torchvision's layout, without PyTorch or TensorFlow."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.sketch import Array

type Weights = dict[str, tuple[Array, Array]]

_REPOSITORIES = {"vgg16": "timm/vgg16.tv_in1k", "vgg19": "timm/vgg19.tv_in1k"}
_FILENAME = "model.safetensors"
_BLOCK_DEPTHS = ((2, 2, 3, 3, 3), (2, 2, 4, 4, 4))


def load_weights(network: PathLike) -> Weights:
    """Return the kernel [3, 3, in, out] and bias [out] of each convolution, from "conv1_1" on.

    `network` is "vgg16" or "vgg19", a safetensors file, or a directory with `model.safetensors`.
    """
    path = _resolve_network(network)
    try:
        with safe_open(path, "numpy") as file:
            keys = [key for key in file.keys() if key.startswith("features.")]  # noqa: SIM118
            tensors = {key: file.get_tensor(key).astype(np.float32) for key in keys}
    except (SafetensorError, TypeError) as error:
        raise Error(f"{path}: cannot be read as safetensors weights ({error})") from error
    for layout in map(_get_tensor_names, _BLOCK_DEPTHS):
        if set(tensors) == {key for pair in layout.values() for key in pair}:
            break
    else:
        raise Error(f"{path}: is not VGG-16 or VGG-19 without batch norm, in torchvision's layout")
    weights, channel_count = {}, 3
    for name, (kernel_key, bias_key) in layout.items():
        kernel, bias = tensors[kernel_key], tensors[bias_key]
        if bias.ndim != 1 or kernel.shape != (len(bias), channel_count, 3, 3):
            raise Error(f"{path}: {kernel_key} has shape {kernel.shape}, which does not fit a VGG")
        weights[name], channel_count = (kernel.transpose(2, 3, 1, 0), bias), len(bias)
    return weights


def _get_tensor_names(block_depths: tuple[int, ...]) -> dict[str, tuple[str, str]]:
    """Map each convolution to its tensors. torchvision's indices count ReLU and pooling layers."""
    names: dict[str, tuple[str, str]] = {}
    for block, depth in enumerate(block_depths):
        for layer in range(depth):
            prefix = f"features.{2 * len(names) + block}"
            names[f"conv{block + 1}_{layer + 1}"] = (f"{prefix}.weight", f"{prefix}.bias")
    return names


def _resolve_network(network: PathLike) -> Path:
    path = Path(network) / _FILENAME if Path(network).is_dir() else Path(network)
    if path.is_file():
        return path
    repository = _REPOSITORIES.get(str(network).lower().replace("-", ""))
    if repository is None:
        raise Error(f"{network}: is not vgg16, vgg19, a file or a directory with {_FILENAME}")

    import huggingface_hub

    # The weights never change, so a cached copy needs no request, and works offline.
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, _FILENAME), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, _FILENAME))
    except Exception as error:  # Its HTTP, proxy, Xet and file errors share no other base class.
        cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
        raise Error(
            f"cannot download {repository} from Hugging Face ({cause}); check the connection and "
            f"proxy settings, or pass the path of its {_FILENAME} as the network"
        ) from error
