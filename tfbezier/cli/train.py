"""`tfbezier train sketch | encoder | classifier`."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import tfbezier
from tfbezier.cli.arguments import Commands, add_command, make_number_type
from tfbezier.cli.input import InputPath, SketchPath, add_input_options, read_inputs
from tfbezier.errors import Error
from tfbezier.training.options import Options

if TYPE_CHECKING:
    from tfbezier.sketch import AnySketch

MODES = ("curve", "control-point", "stroke", "waypoint")
_NUMBER_OPTIONS = {
    "steps": (make_number_type(int, 1), "N", "default: by the size of the data"),
    "minutes": (make_number_type(float, 0.001), "M", "train for this long"),
    "batch_size": (make_number_type(int, 1, 65536), "N", "over all devices"),
    "learning_rate": (make_number_type(float, 1e-9), "R", "the schedule's peak"),
    "patience": (make_number_type(int, 0), "N", "stop after N validations without a new best"),
    "seed": (make_number_type(int, 0), "S", "default: 0"),
}


def register_commands(commands: Commands) -> None:
    """Add the training commands."""
    summary = "train a model; run the same command again to resume"
    train = commands.add_parser("train", help=summary, description=summary)
    models = train.add_subparsers(required=True, metavar="MODEL")

    parser = _add_model_command(models, "sketch", "train a sketch generator", _run_sketch)
    parser.set_defaults(prefers_onednn=lambda args: args.mode not in (None, "curve"))
    add = parser.add_argument
    add("--mode", choices=MODES, help="the kind of generator (default: curve)")
    add_model = partial(add, type=InputPath, metavar="MODEL")
    add_model("--from", dest="base", help="fine-tune base, small, a run directory or a .keras file")
    add_model("--classifier", help="score the quality of drawings with this `train classifier` run")
    add("--words", action="store_true", help="split lines of handwriting into words first")
    add(
        "--set",
        type=_parse_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a hyperparameter of the model, such as width=192 or max_length=300",
    )
    add("--no-tflite", dest="tflite", action="store_false", help="do not write model.tflite")

    parser = _add_model_command(models, "encoder", "train a stroke encoder", _run_encoder)
    add = parser.add_argument
    add("--preset", choices=("default", "paper"), default="default", help="its configuration")

    parser = _add_model_command(models, "classifier", "train a classifier", _run_classifier)
    parser.add_argument("--mirror", action="store_true", help="also train on mirror images")


def _add_model_command(
    models: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    parser = add_command(models, name, summary, run)
    add = parser.add_argument
    data_help = "files, directories, or Quick, Draw! category names"
    add("data", type=SketchPath, nargs="+", metavar="DATA", help=data_help)
    add("-o", "--output", required=True, metavar="DIR", help="the run directory")
    for option, (parse, metavar, text) in _NUMBER_OPTIONS.items():
        flag, default = f"--{option.replace('_', '-')}", getattr(Options, option)
        add(flag, type=parse, default=default, metavar=metavar, help=text)
    add("--tensorboard", action="store_true", help="also log the losses for TensorBoard")
    add_input_options(parser, positional=False)
    return parser


def _parse_setting(text: str) -> tuple[str, float]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip().replace("-", "_"), make_number_type(float, 0)(value)


def _read_arguments(
    args: argparse.Namespace,
) -> tuple[Iterator[AnySketch], Options]:
    from tfbezier.io import download

    if Path(args.output).resolve() in (Path(path).resolve() for path in args.data):
        raise Error(f"{args.output}: is also DATA; choose another run directory, such as one in it")
    names = {*_NUMBER_OPTIONS, "tensorboard", "tflite"} & vars(args).keys()
    options = Options(**{name: getattr(args, name) for name in names})
    return read_inputs(args, download.resolve_categories(args.data)), options


def _run_sketch(args: argparse.Namespace) -> None:
    from tfbezier.data.handwriting import words

    sketches, options = _read_arguments(args)
    sketches, sizes = words(sketches) if args.words else sketches, dict(args.set)
    tfbezier.train_sketch(
        sketches, args.output, args.mode, args.base, options, sizes, classifier=args.classifier
    )


def _run_encoder(args: argparse.Namespace) -> None:
    sketches, options = _read_arguments(args)
    tfbezier.train_encoder(sketches, args.output, args.preset, options)


def _run_classifier(args: argparse.Namespace) -> None:
    sketches, options = _read_arguments(args)
    tfbezier.train_classifier(sketches, args.output, options, mirror=args.mirror)
