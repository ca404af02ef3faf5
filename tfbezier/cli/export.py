"""`tfbezier export saved-model | tflite`."""

import argparse
from pathlib import Path
from typing import Any

from tfbezier.cli.arguments import Commands, add_command
from tfbezier.cli.input import InputPath
from tfbezier.errors import Error


def register_commands(commands: Commands) -> None:
    """Add the export commands."""
    summary = "export a generator or a stroke encoder"
    export = commands.add_parser("export", help=summary, description=summary)
    formats = export.add_subparsers(required=True, metavar="FORMAT")
    saved_model = add_command(
        formats, "saved-model", "write DIR/<version>/ for TF Serving", _export_saved_model
    )
    saved_model.add_argument("-o", "--output", required=True, metavar="DIR")
    saved_model.add_argument(
        "--name", default="tfbezier", help="the model's name on the server (default: tfbezier)"
    )
    tflite = add_command(formats, "tflite", "write a TFLite file of builtin ops", _export_tflite)
    tflite.add_argument("-o", "--output", required=True, metavar="FILE.tflite")
    tflite.add_argument(
        "--precision",
        choices=("float32", "float16", "int8"),
        default="float32",
        help="the data type of the weights (default: float32)",
    )
    tflite.add_argument(
        "--static",
        action="store_true",
        help="one row and constant shapes, for LiteRT.js and CompiledModel",
    )
    for parser in (saved_model, tflite):
        parser.add_argument(
            "model",
            nargs="?",
            type=InputPath,
            metavar="MODEL",
            help="base (the default), small, encoder (the pretrained stroke encoder), "
            "a run directory or a .keras file",
        )


def _load_model(name: str | None) -> Any:
    from tfbezier import presets

    is_encoder_preset = name == "encoder" and not Path(name, presets.MODEL_FILE).is_file()
    path = presets.ENCODER if is_encoder_preset else presets.resolve_generator_file(name)
    from tfbezier.models.encoder import BezierEncoder
    from tfbezier.models.modes import Generator
    from tfbezier.models.storage import load_model

    return load_model(path, Generator, BezierEncoder)


def _export_saved_model(args: argparse.Namespace) -> None:
    model = _load_model(args.model)
    from tfbezier.export.saved_model import export_saved_model
    from tfbezier.export.server_config import format_docker_command

    version_directory = export_saved_model(model, args.output, args.name)
    print(f"Wrote {version_directory}. Serve it with:")
    print(format_docker_command(args.output, args.name))


def _export_tflite(args: argparse.Namespace) -> None:
    if Path(args.output).suffix.lower() != ".tflite":
        raise Error(f"{args.output}: the output must be a .tflite file")
    model = _load_model(args.model)
    from tfbezier.export.tflite import export_tflite

    error = export_tflite(model, args.output, args.precision, static=args.static)
    size = Path(args.output).stat().st_size / 1e6
    print(f"Wrote {args.output}: {size:.2f} MB, median error from Keras {error:.2g} canvas units.")
