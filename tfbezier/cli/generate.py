"""`tfbezier sample | complete | vary | interpolate | encode | decode`."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

from tfbezier.cli import output
from tfbezier.cli.arguments import Commands, add_command, make_number_type
from tfbezier.cli.input import InputPath, add_input_options, read_inputs
from tfbezier.cli.model_options import (
    add_model_options,
    add_sampling_options,
    add_style_options,
    create_client,
    load_pipeline,
)
from tfbezier.errors import Error
from tfbezier.style import DEFAULT_STRENGTH

_PIPELINE_ARGUMENTS = ("category", "n", "seed", "temperature", "quality", "detail", "strength")
_STILL_FRAME_COUNT, _ANIMATION_FRAME_COUNT = 8, 48


def register_commands(commands: Commands) -> None:
    """Add the commands that use a generator."""
    parser = _add_generator_command(commands, "sample", "generate new sketches", _run_sample)
    parser.add_argument("category", nargs="*", metavar="CATEGORY", help="such as cat")
    parser.add_argument("--list", action="store_true", help="print the model's categories")
    _add_count_option(parser, "sketches of each category", 1)
    add_style_options(parser)

    parser = _add_drawing_command(commands, "complete", "add to unfinished drawings", _run_complete)
    _add_count_option(parser, "completions of each drawing", 1)
    add_style_options(parser)

    parser = _add_drawing_command(commands, "vary", "generate variations of drawings", _run_vary)
    _add_count_option(parser, "variations of each drawing", 8)
    add_style_options(parser)
    parser.add_argument(
        "--strength",
        type=make_number_type(float, 0, 1),
        default=DEFAULT_STRENGTH,
        metavar="S",
        help="0 gives the drawing itself, and 1 a new sketch (default: %(default)s)",
    )

    summary = "morph one drawing into another"
    parser = _add_drawing_command(commands, "interpolate", summary, _run_interpolate)
    parser.add_argument(
        "-n",
        type=make_number_type(int, 1),
        help=f"the number of frames (default: {_ANIMATION_FRAME_COUNT} for an animation, "
        f"otherwise {_STILL_FRAME_COUNT})",
    )

    parser = add_command(commands, "encode", "write drawings' latent vectors", _run_encode)
    add_input_options(parser)
    parser.add_argument("-o", "--output", required=True, metavar="Z.npy")
    add_model_options(parser)

    summary = "generate a sketch for each latent vector"
    parser = _add_generator_command(commands, "decode", summary, _run_decode)
    parser.add_argument("latent", type=InputPath, metavar="Z.npy", help="one vector in each row")
    parser.add_argument("--category", help="default: any")


def _add_generator_command(
    commands: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    parser = add_command(commands, name, summary, run)
    add_sampling_options(parser)
    add_model_options(parser)
    # `sample --list` needs no output.
    output.add_output_options(parser, required=name != "sample")
    return parser


def _add_drawing_command(
    commands: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    parser = _add_generator_command(commands, name, summary, run)
    add_input_options(parser)
    parser.add_argument("--category", help="default: each drawing's label, if the model has it")
    return parser


def _add_count_option(parser: argparse.ArgumentParser, noun: str, default: int) -> None:
    help_text = f"the number of {noun} (default: %(default)s)"
    parser.add_argument("-n", type=make_number_type(int, 1), default=default, help=help_text)


def _get_arguments(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _PIPELINE_ARGUMENTS if name in args}


def _read_drawings(args: argparse.Namespace) -> list[Any]:
    output.check_output(args)
    return list(read_inputs(args))


def _run_sample(args: argparse.Namespace) -> None:
    if args.list:
        sys.stdout.writelines(f"{name}\n" for name in load_pipeline(args).categories)
        return
    if args.output is None:
        raise Error("name the output, as in -o cats.svg")
    output.check_output(args)
    if len(args.category) > 1 and 1 < args.n <= 16:
        args.columns = args.columns or args.n
    output.save_output(args, load_pipeline(args).sample(**_get_arguments(args)))


def _run_complete(args: argparse.Namespace) -> None:
    drawings = _read_drawings(args)
    output.save_output(args, load_pipeline(args).complete(drawings, **_get_arguments(args)))


def _run_vary(args: argparse.Namespace) -> None:
    drawings = _read_drawings(args)
    output.save_output(args, load_pipeline(args).vary(drawings, **_get_arguments(args)))


def _run_interpolate(args: argparse.Namespace) -> None:
    from tfbezier.api import interpolate

    drawings = _read_drawings(args)
    if len(drawings) != 2:
        raise Error(f"interpolate takes two drawings, not {len(drawings):,}")
    writer = output.check_output(args)
    is_animation = writer.is_animation and not writer.pattern
    args.n = args.n or (_ANIMATION_FRAME_COUNT if is_animation else _STILL_FRAME_COUNT)
    if args.page_size is None:
        args.columns = args.columns or min(args.n, 16)
    model = create_client(args) or args.model
    output.save_output(args, interpolate(*drawings, model=model, **_get_arguments(args)))


def _run_encode(args: argparse.Namespace) -> None:
    from tfbezier.inference.latent import check_latent_path, save_latent

    check_latent_path(args.output)
    drawings = list(read_inputs(args))
    save_latent(load_pipeline(args).encode(drawings), args.output)


def _run_decode(args: argparse.Namespace) -> None:
    from tfbezier.inference.latent import load_latent

    output.check_output(args)
    z = load_latent(args.latent)
    output.save_output(args, load_pipeline(args).decode(z, **_get_arguments(args)))
