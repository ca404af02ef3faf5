"""Coarse-to-fine neural style transfer."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
from tqdm import tqdm

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.images import round_to_uint8
from tfbezier.ranges import check_integer, check_number
from tfbezier.sketch import Array
from tfbezier.texture import defaults
from tfbezier.texture.images import (
    compute_luminance,
    convert_to_rgb,
    convert_to_rgb_list,
    resize_image,
    scale_image,
)
from tfbezier.texture.lbfgs import Loss, minimize_lbfgs
from tfbezier.texture.weights import load_weights

_MIN_SIZE, _MAX_SIZE, _COARSEST_SIZE = 16, 2048, 128
_MAX_WEIGHT = 10**6


class Interrupted(KeyboardInterrupt):
    """A `KeyboardInterrupt` during `stylize`. `image` is the best result so far, at full size."""

    def __init__(self, image: Array) -> None:
        super().__init__()
        self.image = image


def stylize(
    content: Array,
    styles: Array | Sequence[Array],
    *,
    size: int | None = None,
    steps: int = defaults.STYLE_STEPS,
    scales: int | None = None,
    style_weights: Sequence[float] | None = None,
    content_weight: float = defaults.CONTENT_WEIGHT,
    layer_weights: Sequence[float] = defaults.LAYER_WEIGHTS,
    smoothness: float = defaults.SMOOTHNESS,
    preserve_colour: bool = False,
    network: PathLike = defaults.NETWORK,
    bfloat16: bool = False,
    progress: bool = False,
) -> Array:
    """Render an image in the style of one or more others (Gatys, Ecker and Bethge, 2015).

    Args:
        content: The image to render.
        styles: An image, or a list of images.
        size: The longer side of the result in px. The default is that of `content`, up to 512.
        steps: The number of optimizer steps at full size. Each smaller scale takes half as many.
        scales: The number of scales, each twice the previous. The default starts at 128 px or more.
        style_weights: The weight of each style. The default is equal weights.
        content_weight, layer_weights, smoothness: The weights of the content loss at conv4_2, of
            the style loss at conv1_1 to conv5_1, and of total variation.
        preserve_colour: Change only the luminance of `content`.
        network: "vgg16" or "vgg19" from Hugging Face, a safetensors file, or its directory.
        bfloat16: Run the network in bfloat16, for hardware that has bfloat16 instructions.
        progress: Show a progress bar.

    Returns:
        uint8 [H, W, 3].

    Raises:
        Interrupted: On `KeyboardInterrupt`, after the first step.
    """
    content = convert_to_rgb(content)
    if size is None:
        size = int(np.clip(max(content.shape[:2]), _MIN_SIZE, defaults.SIZE))
    check_integer("size", size, _MIN_SIZE, _MAX_SIZE)
    check_integer("steps", steps, 1, 100_000)
    if scales is None:
        scales = max(1, (size // _COARSEST_SIZE).bit_length())
    check_integer(f"scales at {size} px", scales, 1, (size // _MIN_SIZE).bit_length())
    create_loss = create_loss_factory(
        styles, style_weights, content_weight, layer_weights, smoothness, network, bfloat16
    )
    content = scale_image(content, size / max(content.shape[:2]))
    pyramid = [scale_image(content, 0.5**index) for index in reversed(range(scales))]
    step_counts = [math.ceil(steps / 2)] * (scales - 1) + [steps]
    total = sum(count * level.size for count, level in zip(step_counts, pyramid))
    best, bar_format = None, "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=total, bar_format=bar_format, disable=not progress) as bar:
        try:
            for index, (level, count) in enumerate(zip(pyramid, step_counts)):
                start = level if best is None else _upsample_result(best, pyramid[index - 1], level)
                iterates = minimize_lbfgs(create_loss(level), start / np.float32(255))
                for loss, image in itertools.islice(iterates, 1, count + 1):
                    best = image
                    bar.set_postfix_str(f"{max(level.shape[:2])} px, loss {loss:.4f}", False)
                    bar.update(level.size)
        except KeyboardInterrupt as interrupt:
            if best is None:
                raise
            raise Interrupted(_finalize_image(best, content, preserve_colour)) from interrupt
    return _finalize_image(image, content, preserve_colour)


def create_loss_factory(
    styles: Array | Sequence[Array],
    style_weights: Sequence[float] | None,
    content_weight: float,
    layer_weights: Sequence[float],
    smoothness: float,
    network: PathLike,
    bfloat16: bool,
) -> Callable[[Array], Loss]:
    """Load the network, and return a function from a uint8 content image to its loss function."""
    images = convert_to_rgb_list(styles)
    weights = [1.0] * len(images) if style_weights is None else style_weights
    _check_weights("style_weights", weights, len(images))
    _check_weights("layer_weights", layer_weights, len(defaults.LAYER_WEIGHTS))
    check_number("content_weight", content_weight, 0, _MAX_WEIGHT)
    check_number("smoothness", smoothness, 0, _MAX_WEIGHT)
    network_weights = load_weights(network)

    from tfbezier.texture.style_loss import LOSS_LAYERS, create_style_loss
    from tfbezier.texture.vgg import build_vgg

    model = build_vgg(network_weights, LOSS_LAYERS, winograd=not bfloat16, bfloat16=bfloat16)

    def create_loss(content: Array) -> Loss:
        # Each style gets the content's area, so that its brush strokes keep their relative size.
        scaled = (scale_image(style, math.sqrt(content.size / style.size)) for style in images)
        pairs = [(x / np.float32(255), w / sum(weights)) for x, w in zip(scaled, weights) if w]
        content = content / np.float32(255)
        return create_style_loss(model, content, pairs, content_weight, layer_weights, smoothness)

    return create_loss


def _check_weights(name: str, weights: Sequence[float], expected_count: int) -> None:
    if np.shape(weights) != (expected_count,):
        raise Error(f"{name} must be a list of length {expected_count}, not {weights!r}")
    for weight in weights:
        check_number(name, weight, 0, _MAX_WEIGHT)
    if not any(weights):
        raise Error(f"{name} must not be all zero")


def _upsample_result(result: Array, coarse: Array, fine: Array) -> Array:
    """Resize the `result` for the content `coarse`, and add the detail that only `fine` has."""
    result, coarse = (resize_image(convert_to_rgb(image), fine.shape) for image in (result, coarse))
    return round_to_uint8(result.astype(np.float32) + fine - coarse)


def _finalize_image(image: Array, content: Array, preserve_colour: bool) -> Array:
    result = resize_image(convert_to_rgb(image), content.shape)
    if not preserve_colour:
        return result
    change = compute_luminance(result).astype(np.float32) - compute_luminance(content)
    return round_to_uint8(content + change[..., None])
