"""The speed of style transfer's parts: python -m benchmarks.texture_style CONTENT STYLE

Compares `WinogradConv` with `Conv2D`, and `minimize_lbfgs` with SciPy's L-BFGS-B, on VGG-16 at one
scale. Set TF_ENABLE_ONEDNN_OPTS to 0 or 1 to select TensorFlow's kernels.

With --bfloat16 it instead runs `tfbezier stylize` with and without that option, and scores both
results by the float32 loss. Leave TF_ENABLE_ONEDNN_OPTS unset, so that the command selects it.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import optimize

from benchmarks.timing import run_python
from tfbezier.sketch import Array
from tfbezier.texture import defaults, load_image, load_target
from tfbezier.texture.lbfgs import Loss, minimize_lbfgs
from tfbezier.texture.style_loss import LOSS_LAYERS, create_style_loss
from tfbezier.texture.style_transfer import create_loss_factory
from tfbezier.texture.vgg import build_vgg
from tfbezier.texture.weights import load_weights

LOSS_WEIGHTS = defaults.CONTENT_WEIGHT, defaults.LAYER_WEIGHTS, defaults.SMOOTHNESS


def create_loss(args: argparse.Namespace, size: int, winograd: bool) -> tuple[Loss, Array]:
    """Return the default loss at `size` px, and the content image."""
    content, style = (load_target(path, size) / np.float32(255) for path in args.images)
    network = build_vgg(load_weights("vgg16"), LOSS_LAYERS, winograd=winograd)
    return create_style_loss(network, content, [(style, 1.0)], *LOSS_WEIGHTS), content


def compare_precisions(args: argparse.Namespace) -> None:
    """Print the time of the whole command in each precision, and the loss of its result."""
    content, style = load_target(args.images[0], args.size), load_image(args.images[1])
    loss = create_loss_factory(style, None, *LOSS_WEIGHTS, defaults.NETWORK, False)(content)
    print(f"content  loss {loss(content / np.float32(255))[0]:.4f}", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "result.png")
        options = [*args.images, "--size", args.size, "--steps", args.steps, "-o", output]
        for name, flags in {"float32": [], "bfloat16": ["--bfloat16"]}.items():
            start_time = time.perf_counter()
            usage = run_python("-m", "tfbezier", "stylize", *options, *flags)
            times = f"{time.perf_counter() - start_time:.0f} s, {usage.cpu_seconds:.0f} CPU-s"
            value, _ = loss(load_image(output) / np.float32(255))
            print(f"{name:8} loss {value:.4f} in {times}", flush=True)


def compare_convolutions(args: argparse.Namespace) -> None:
    """Print the minimum time of a loss and gradient evaluation over 6 alternating runs."""
    losses = [create_loss(args, args.convolution_size, winograd) for winograd in (True, False)]
    times = np.empty((6, 2))
    for run, index in np.ndindex(times.shape):
        loss, image = losses[index]
        start_time = time.process_time()
        loss(image)
        times[run, index] = time.process_time() - start_time
    for name, seconds in zip(["WinogradConv", "Conv2D"], times.min(0)):
        print(f"{name:15} {seconds:6.2f} CPU-s per evaluation", flush=True)


def compare_optimizers(args: argparse.Namespace) -> None:
    """Print the time that each optimizer takes to reach the loss of the default step count."""
    loss, image = create_loss(args, args.optimizer_size, winograd=True)
    loss(image)  # The first call optimizes the graph.
    start_time = time.process_time()
    target, _ = next(itertools.islice(minimize_lbfgs(loss, image), defaults.STYLE_STEPS, None))
    print_result("minimize_lbfgs", target, defaults.STYLE_STEPS + 1, start_time)

    def evaluate_flat(x: Array) -> tuple[float, Array]:
        value, gradient = loss(x.reshape(image.shape).astype(np.float32))
        return value, gradient.ravel().astype(np.float64)

    def stop_at_target(intermediate_result: optimize.OptimizeResult) -> None:
        if intermediate_result.fun <= target:
            raise StopIteration

    start_time = time.process_time()
    result = optimize.minimize(
        evaluate_flat,
        image.ravel().astype(np.float64),
        method="L-BFGS-B",
        jac=True,
        bounds=optimize.Bounds(0, 1),
        callback=stop_at_target,
        options={"maxcor": 20, "maxfun": 200, "ftol": 0, "gtol": 0},
    )
    print_result("SciPy L-BFGS-B", result.fun, result.nfev, start_time)


def print_result(name: str, loss: float, evaluation_count: int, start_time: float) -> None:
    seconds = time.process_time() - start_time
    print(f"{name:15} {seconds:6.1f} CPU-s, {evaluation_count} evaluations, loss {loss:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs=2, metavar="IMAGE", help="the content and the style")
    parser.add_argument("--convolution-size", type=int, default=256, metavar="PX")
    parser.add_argument("--optimizer-size", type=int, default=128, metavar="PX")
    parser.add_argument("--bfloat16", action="store_true", help="compare it with float32")
    parser.add_argument("--size", type=int, default=defaults.SIZE, help="with --bfloat16")
    parser.add_argument("--steps", type=int, default=defaults.STYLE_STEPS, help="with --bfloat16")
    args = parser.parse_args()
    if args.bfloat16:
        compare_precisions(args)
    else:
        compare_convolutions(args)
        compare_optimizers(args)


if __name__ == "__main__":
    main()
