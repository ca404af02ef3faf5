"""The output options of every command that produces sketches."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tfbezier.cli.arguments import make_number_type
from tfbezier.cli.input import InputPath
from tfbezier.errors import Error

if TYPE_CHECKING:
    from tfbezier.io.writing import SketchWriter
    from tfbezier.sketch import AnySketch, Array

_PICTURE_OPTIONS = (
    *("size", "columns", "stroke_width", "color", "background"),
    *("page_size", "margin", "animate", "control_points"),
)


def add_output_options(parser: argparse.ArgumentParser, required: bool = True) -> None:
    """Add -o and the options that control how it is written."""
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        required=required,
        metavar="OUT",
        help=".svg, .png, .jpg, .pdf, .gif, .ndjson, .ndjson.gz or .npz; - for standard output; "
        "DIR/ or a pattern such as 'out/{category}-{index}.png' for one file a sketch",
    )
    add("--quickdraw", action="store_true", help="write ndjson as Quick, Draw! points, not curves")

    add = parser.add_argument_group(
        "picture",
        "A length takes mm, cm, in, pt or px. A number alone is in mm on a page with a physical "
        "size, and otherwise in px.",
    ).add_argument
    add("--stroke-width", metavar="LENGTH", help="default: measured, or about 1%% of a sketch")
    add("--color", metavar="COLOR", help="a CSS color, such as navy or '#e4572e' (default: black)")
    add("--background", metavar="COLOR|none", help="default: white")
    add(
        "--page-size",
        metavar="NAME|WxHmm",
        help="a0 to a6, letter, legal or tabloid, optionally with -landscape; or such as 200x150mm",
    )
    add("--margin", metavar="LENGTH", help="the space between the page edge and the strokes")
    add("--size", type=make_number_type(int, 1, 32768), metavar="PX", help="the longer side")
    add("--columns", type=make_number_type(int, 1), metavar="N", help="sketches in each row")
    add("--animate", action="store_true", help="animate an SVG, as a GIF always is")
    add("--control-points", action="store_true", help="show each curve's control polygon")
    add(
        "--finish",
        type=InputPath,
        metavar="pencil|IMAGE",
        help="redraw a PNG or JPEG in pencil or in a texture",
    )


def check_output(args: argparse.Namespace) -> SketchWriter:
    """Validate the output options, before any slow work, and return their writer."""
    from tfbezier.io.writing import SketchWriter
    from tfbezier.rendering.style import PictureOptions

    options = PictureOptions(**{name: getattr(args, name) for name in _PICTURE_OPTIONS})
    writer = SketchWriter(args.output, options, args.quickdraw)
    if args.finish is None:
        return writer
    if writer.file_format not in ("png", "jpeg"):
        raise Error("--finish needs a .png or .jpg output")
    if args.control_points or args.color or args.background:
        raise Error("--finish cannot be combined with --control-points, --color or --background")
    if not Path(args.finish).is_file() and args.finish.lower() != "pencil":
        raise Error(f"--finish {args.finish}: is neither `pencil` nor an image file")

    def apply_finish(pixels: Array) -> Array:
        from tfbezier import texture

        return texture.finish(pixels, args.finish)

    writer.effect = apply_finish
    return writer


def save_output(args: argparse.Namespace, sketches: AnySketch | Iterable[AnySketch]) -> None:
    """Write sketches or a `Scene` with the output options."""
    check_output(args).write(sketches)
