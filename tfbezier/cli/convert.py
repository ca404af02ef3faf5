"""`tfbezier render`: render sketches, or convert them to another format."""

import argparse
from itertools import islice

from tfbezier.cli import output
from tfbezier.cli.arguments import Commands, add_command, make_number_type
from tfbezier.cli.input import add_input_options, read_inputs


def register_commands(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "render", "render sketches, or convert them", _run_render)
    add = parser.add_argument
    add_input_options(parser)
    add("-n", type=make_number_type(int, 1, 10**12), help="take only the first N sketches")
    add("--words", action="store_true", help="split lines of handwriting into words")
    add(
        "--jitter",
        type=make_number_type(float, 0, 1e9),
        metavar="SIGMA",
        help="add Gaussian noise to the control points, in the input's units",
    )
    add("--seed", type=make_number_type(int, 0, 2**63 - 1), help="makes --jitter repeatable")
    output.add_output_options(parser)


def _run_render(args: argparse.Namespace) -> None:
    import numpy as np

    from tfbezier.geometry import bezier

    writer = output.check_output(args)
    sketches = read_inputs(args)
    if args.words:
        from tfbezier.data.handwriting import words

        sketches = words(sketches)
    if args.jitter:
        rng = np.random.default_rng(args.seed)
        sketches = (bezier.jitter(sketch, args.jitter, rng) for sketch in sketches)
    writer.write(islice(sketches, args.n))
