"""The options that select a model and control its sampling."""

import argparse
from typing import TYPE_CHECKING

from tfbezier.cli.arguments import make_number_type
from tfbezier.cli.input import InputPath
from tfbezier.errors import Error

if TYPE_CHECKING:
    from tfbezier.inference.pipeline import SketchPipeline

_SERVER_OPTIONS = ("name", "version", "timeout", "tls")


def add_model_options(
    parser: argparse.ArgumentParser,
    model_help: str = "base (the default), small, a run directory, or a .keras or .tflite file",
) -> None:
    """Add --model, and --server with its options."""
    group = parser.add_argument_group("model")
    exclusive_group = group.add_mutually_exclusive_group()
    exclusive_group.add_argument("--model", type=InputPath, metavar="MODEL", help=model_help)
    exclusive_group.add_argument(
        "--server", metavar="HOST:PORT", help="the gRPC port of TF Serving"
    )
    add = group.add_argument
    add("--model-name", dest="name", help="the model's name on the server (default: tfbezier)")
    add("--model-version", dest="version", type=make_number_type(int, 0, 2**63 - 1), metavar="N")
    add(
        "--timeout",
        type=make_number_type(float, 0.001, 1e6),
        metavar="S",
        help="the deadline of a request (default: 30)",
    )
    add("--tls", action="store_true", default=None, help="encrypt the connection")
    add(
        "--tls-ca",
        dest="tls",
        type=InputPath,
        metavar="PEM",
        help="encrypt, and trust these certificates",
    )


def create_client(args: argparse.Namespace) -> SketchPipeline | None:
    """Return the client of --server, if that option is set."""
    options = {name: getattr(args, name) for name in _SERVER_OPTIONS}
    options = {name: value for name, value in options.items() if value is not None}
    if args.server is None:
        if options:
            raise Error("--model-name, --model-version, --timeout and --tls need --server")
        return None
    from tfbezier.inference.client import Client

    return Client(args.server, **options)


def load_pipeline(args: argparse.Namespace) -> SketchPipeline:
    """Load the generator that the options name."""
    from tfbezier.api import load

    return load(create_client(args) or args.model)


def add_sampling_options(parser: argparse.ArgumentParser) -> None:
    """Add --seed and --temperature."""
    add = parser.add_argument
    add(
        "--seed",
        type=make_number_type(int, -(2**63), 2**63 - 1),
        metavar="S",
        help="default: a random one",
    )
    add(
        "--temperature",
        type=make_number_type(float, 0, 2),
        metavar="T",
        help="0 gives the likeliest shapes and 1 is as varied as the data (default: the model's)",
    )


def add_style_options(parser: argparse.ArgumentParser) -> None:
    """Add --quality and --detail."""
    for name, meaning in (("quality", "how recognizable"), ("detail", "how many curves")):
        parser.add_argument(
            f"--{name}",
            type=_parse_percentile,
            metavar=f"{name[0].upper()}|any",
            help=f"{meaning}, as a percentile from 0 to 1 of the category's training drawings "
            "(default: the model's)",
        )


def _parse_percentile(text: str) -> float | str:
    return "any" if text.lower() == "any" else make_number_type(float, 0, 1)(text)
