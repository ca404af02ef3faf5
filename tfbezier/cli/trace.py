"""`tfbezier trace`."""

import argparse

from tfbezier.cli import output
from tfbezier.cli.arguments import Commands, add_command, make_number_type
from tfbezier.cli.input import ImagePath


def register_commands(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "trace", "trace line drawings into pen strokes", _trace_images)
    parser.add_argument(
        "images",
        nargs="+",
        type=ImagePath,
        metavar="IMAGE",
        help="scans or photos, directories of them, or - for standard input",
    )
    parser.add_argument(
        "--tolerance",
        type=make_number_type(float, 1e-30),
        metavar="D",
        help="the maximum distance between the curves and the center lines, in pixels "
        "(default: about a third of the lines' width)",
    )
    parser.add_argument("--flip-y", action="store_true", help="mirror the result vertically")
    output.add_output_options(parser)


def _trace_images(args: argparse.Namespace) -> None:
    from tfbezier.fitting.images import fit_traced_sketch
    from tfbezier.io.reading import stream_images

    writer = output.check_output(args)
    sketches = stream_images(args.images, flip_y=args.flip_y)
    writer.write(fit_traced_sketch(sketch, args.tolerance) for sketch in sketches)
