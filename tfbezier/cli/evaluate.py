"""`tfbezier evaluate` and `tfbezier figures`."""

import argparse
from functools import partial

from tfbezier.cli.arguments import Commands, add_command, make_number_type
from tfbezier.cli.input import InputPath, SketchPath, add_input_options, read_inputs
from tfbezier.cli.model_options import (
    add_model_options,
    add_sampling_options,
    add_style_options,
    create_client,
)

_EVALUATE_OPTIONS = ("n", "seed", "temperature", "quality", "detail", "by_length", "classifier")


def register_commands(commands: Commands) -> None:
    """Add the `evaluate` and `figures` commands."""
    parser = add_command(commands, "evaluate", "score a model or a file of sketches", _run_evaluate)
    add = parser.add_argument
    add_sketches = partial(add, type=SketchPath, nargs="+", metavar="DATA")
    add_sketches("real", metavar="REAL", help="real drawings that the model has not seen")
    add_sketches("--samples", metavar="FILE", help="score these sketches, not a model's")
    add_sketches("--training", help="the model's training drawings")
    add(
        "-n",
        type=make_number_type(int, 20, 50_000),
        default=1000,
        help="the maximum number of samples of a category (default: %(default)s)",
    )
    add(
        "--classifier",
        type=InputPath,
        metavar="PATH",
        help="a trained classifier (default: the pretrained one)",
    )
    add("--no-by-length", dest="by_length", action="store_false", help="omit the FID by length")
    add("--json", action="store_true", help="print JSON, not tables")
    add_input_options(parser, positional=False)
    add_sampling_options(parser)
    parser.set_defaults(seed=0)
    add_style_options(parser)
    add_model_options(parser)

    parser = add_command(commands, "figures", "reproduce the paper's figures", _run_figures)
    add = parser.add_argument
    add_sketches = partial(add, type=SketchPath, nargs="+", metavar="DATA")
    add_sketches("data", help="simplified drawings that no model has seen")
    add_sketches("--raw", required=True, help="drawings at a high sampling rate")
    add(
        "--models",
        type=InputPath,
        nargs="+",
        default=[None],
        metavar="MODEL",
        help="presets, run directories or model files (default: base)",
    )
    add(
        "--steps",
        type=make_number_type(int, 10),
        default=600,
        help="the training steps of each encoder (default: %(default)s)",
    )
    add("-o", "--output", required=True, metavar="DIR", help="the directory of the PNG files")
    add_input_options(parser, positional=False)


def _run_evaluate(args: argparse.Namespace) -> None:
    import dataclasses
    import json

    from tfbezier.evaluation.scores import average_reports, evaluate
    from tfbezier.evaluation.tables import format_reports

    options = {name: getattr(args, name) for name in _EVALUATE_OPTIONS}
    for name in ("real", "samples", "training"):
        if paths := getattr(args, name):
            options[name] = read_inputs(args, paths)
    reports = evaluate(model=create_client(args) or args.model, **options)
    if args.json:
        print(json.dumps(reports, default=dataclasses.asdict))
    else:
        print(format_reports([*reports, average_reports(reports)] if len(reports) > 1 else reports))


def _run_figures(args: argparse.Namespace) -> None:
    data, raw = read_inputs(args, args.data), read_inputs(args, args.raw)
    from tfbezier.evaluation.figures import write_figures

    for file in write_figures(data, raw, args.models, args.output, args.steps):
        print(file)
