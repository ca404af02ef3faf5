"""`tfbezier fit`."""

import argparse
import sys
from functools import partial
from typing import TYPE_CHECKING

from tfbezier.cli import output
from tfbezier.cli.arguments import Commands, add_command, make_number_type
from tfbezier.cli.input import add_input_options, read_inputs
from tfbezier.cli.model_options import add_model_options, create_client

if TYPE_CHECKING:
    from tfbezier.io.sources import Source
    from tfbezier.io.writing import SketchWriter


def register_commands(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "fit", "fit Bézier curves to drawings", _run_fit)
    parser.epilog = (
        "From one SVG to another, with no picture option, the document is kept and only its paths "
        "and polylines are simplified."
    )
    add = parser.add_argument
    add_input_options(parser)
    add(
        "--tolerance",
        type=make_number_type(float, 1e-30),
        metavar="D",
        help="the maximum distance between curves and strokes, both ways, in the input's units "
        "(default: by each drawing's size; 2 on a 255 canvas)",
    )
    add(
        "--max-degree",
        type=make_number_type(int, 1, 9),
        default=3,
        metavar="N",
        help="1 to 9 (default: 3)",
    )
    add_model_options(parser, "a trained stroke encoder (default: the pretrained one)")
    output.add_output_options(parser)


def _run_fit(args: argparse.Namespace) -> None:
    from tfbezier.fitting.stream import fit_stream

    writer = output.check_output(args)
    client = create_client(args)
    fitter = client.fit_stream if client else partial(fit_stream, encoder=args.model)
    if not (sources := _find_documents(args, writer)):
        writer.write(fitter(read_inputs(args), args.tolerance, args.max_degree))
        return

    from tfbezier.fitting.svg_document import simplify_file
    from tfbezier.io.patterns import PathGenerator
    from tfbezier.io.sources import split_name
    from tfbezier.sketch import Sketch

    paths = PathGenerator(writer.pattern) if writer.pattern else None
    for source in sources:
        fields = {"word": source.label, "name": source.path and split_name(source.path)[0]}
        path = paths.generate_path(Sketch([], fields)) if paths else args.output
        report = simplify_file(source.path, path, fitter, args.tolerance, args.max_degree)
        print(f"{path}: {report}", file=sys.stderr)


def _find_documents(args: argparse.Namespace, writer: SketchWriter) -> list[Source]:
    """Return the inputs if each is an SVG that goes to its own SVG with no option to redraw it."""
    from tfbezier.io.sources import find_sources, split_name

    def is_svg(source: Source) -> bool:
        if source.path is None:
            return b"<svg" in getattr(sys.stdin and sys.stdin.buffer, "peek", bytes)(0)
        return split_name(source.path)[1] in (".svg", ".svgz")

    options = writer.options
    is_redrawn = options.has_style or options.size or options.columns or options.control_points
    if writer.file_format != "svg" or is_redrawn or options.animate or args.flip_y:
        return []
    sources = find_sources(args.inputs)
    return sources if (writer.pattern or len(sources) == 1) and all(map(is_svg, sources)) else []
