"""The quilt, transfer and stylize commands."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfbezier import texture
from tfbezier.cli.arguments import Commands, add_command, make_number_type
from tfbezier.cli.input import InputPath, SketchPath, add_input_options
from tfbezier.errors import Error
from tfbezier.files import refuse_overwrite
from tfbezier.texture import defaults


def register_commands(commands: Commands) -> None:
    """Add the commands."""
    _add_quilt(add_command(commands, "quilt", "synthesize a texture from a sample", _run_quilt))
    summary = "render an image or a sketch in patches of a texture"
    _add_transfer(add_command(commands, "transfer", summary, _run_transfer))
    summary = "render an image or a sketch in the style of other images"
    _add_stylize(add_command(commands, "stylize", summary, _run_stylize))


def _add_quilt(parser: argparse.ArgumentParser) -> None:
    add = _add_patch_options(parser, defaults.QUILT_PATCH_SIZE)
    add_exclusive = parser.add_mutually_exclusive_group().add_argument
    add_exclusive("--size", type=_parse_size, metavar="WxH", help=f"(default: {defaults.SIZE})")
    add_exclusive("--fill", type=InputPath, metavar="MASK", help="fill TEXTURE where MASK is white")
    add("--method", type=str.lower, choices=defaults.METHODS, help=f"(default: {defaults.METHOD})")
    add("--tileable", action="store_true", help="make opposite edges match")
    add("--flip", action="store_true", help="also use the textures' mirror images")
    add("--rotate", action="store_true", help="also use the textures' rotations by 90 degrees")
    add("--figure", metavar="IMAGE", help="also render the error and the cut of an example seam")


def _add_transfer(parser: argparse.ArgumentParser) -> None:
    add = _add_patch_options(parser, defaults.TRANSFER_PATCH_SIZE)
    _add_target(parser, "TARGET")
    add("--iterations", type=int, metavar="N", help="passes, with decreasing patch sizes")
    add("--alpha", type=float, help="0 matches only the target, 1 only the neighboring patches")
    add("--blur", type=float, metavar="PX", help="blur both images before comparing them")
    add("--step", type=int, metavar="N", help="search a random one in N of the patches")
    add("--into", type=InputPath, metavar="IMAGE", help="blend the result into this image")
    add("--offset", type=_parse_offset, metavar="X,Y", help="the result's top-left corner in IMAGE")
    add("--ratio", type=make_number_type(float, 0), help="the strength of the blend")


def _add_stylize(parser: argparse.ArgumentParser) -> None:
    # bfloat16 needs oneDNN. In float32, its convolutions are very slow on some AVX2 CPUs.
    parser.set_defaults(prefers_onednn=lambda args: args.bfloat16)
    _add_target(parser, "CONTENT")
    add = _add_images_and_output(parser, "STYLE")
    add("--steps", type=int, metavar="N", help=f"at full size (default: {defaults.STYLE_STEPS})")
    add("--scales", type=int, metavar="N", help="number of scales, each twice the previous")
    add("--style-weights", type=_parse_weights, metavar="W,...", help="one for each STYLE")
    add("--content-weight", type=float, metavar="W", help=f"(default: {defaults.CONTENT_WEIGHT})")
    add("--layer-weights", type=_parse_weights, metavar="W,...", help="for conv1_1 to conv5_1")
    add("--smoothness", type=float, metavar="W", help=f"(default: {defaults.SMOOTHNESS})")
    add("--preserve-colour", "--preserve-color", action="store_true", help="change only luminance")
    add("--network", type=InputPath, help=f"vgg16, vgg19 or a path (default: {defaults.NETWORK})")
    add("--bfloat16", action="store_true", help="for hardware with bfloat16 instructions")


def _add_images_and_output(parser: argparse.ArgumentParser, metavar: str) -> Callable[..., Any]:
    add = parser.add_argument
    add("images", nargs="+", type=InputPath, metavar=metavar, help="image files")
    add("-o", "--output", required=True, metavar="OUT", help="a .png, .jpg, .webp or .tif file")
    return add


def _add_patch_options(parser: argparse.ArgumentParser, patch_size: int) -> Callable[..., Any]:
    add = _add_images_and_output(parser, "TEXTURE")
    add("--patch", type=int, metavar="P", help=f"side of a patch in px (default: {patch_size})")
    add("--overlap", type=int, metavar="O", help="px that neighboring patches share")
    add("--tolerance", type=float, metavar="T", help=f"randomness (default: {defaults.TOLERANCE})")
    add("--seed", type=make_number_type(int, 0), metavar="S", help=f"(default: {defaults.SEED})")
    return add


def _add_target(parser: argparse.ArgumentParser, metavar: str) -> None:
    add = parser.add_argument
    add("target", type=SketchPath, metavar=metavar, help="an image or a sketch file")
    add("--size", type=make_number_type(int, 1), metavar="PX", help="longer side of the output")
    add_input_options(parser, positional=False)


def _run_quilt(args: argparse.Namespace) -> None:
    if args.fill and args.tileable:
        raise Error("--fill and --tileable cannot be combined")
    _check_outputs(args.output, *filter(None, [args.figure]))
    first, *others = images = [texture.load_image(path) for path in args.images]
    options = _get_options(args, "patch overlap seed")
    figure = texture.seam_figure(first, **options) if args.figure else None
    options |= _get_options(args, "size tolerance method flip rotate")
    if args.fill:
        holes = texture.load_image(args.fill)
        result = texture.fill(first, holes, others, progress=True, **options)
    else:
        result = texture.quilt(images, tileable=args.tileable, progress=True, **options)
    texture.save_image(result, args.output)
    if figure is not None:
        texture.save_image(figure, args.figure)


def _run_transfer(args: argparse.Namespace) -> None:
    blend_options = _get_options(args, "offset ratio")
    if blend_options and not args.into:
        raise Error("--offset and --ratio need --into IMAGE")
    _check_outputs(args.output)
    context = texture.load_image(args.into) if args.into else None
    images = [texture.load_image(path) for path in args.images]
    target = texture.load_target(args.target, **_get_options(args, "size flip_y absolute"))
    options = _get_options(args, "patch overlap tolerance seed iterations alpha blur step")
    result = texture.transfer(images, target, progress=True, **options)
    if context is not None:
        result = texture.blend(result, context, **blend_options)
    texture.save_image(result, args.output)


def _run_stylize(args: argparse.Namespace) -> None:
    _check_outputs(args.output)
    styles = [texture.load_image(path) for path in args.images]
    content = texture.load_target(args.target, **_get_options(args, "size flip_y absolute"))
    options = _get_options(args, "size steps scales network bfloat16 preserve_colour")
    options |= _get_options(args, "style_weights content_weight layer_weights smoothness")
    try:
        result = texture.stylize(content, styles, progress=True, **options)
    except texture.Interrupted as interrupt:
        texture.save_image(interrupt.image, args.output)
        print(f"tfbezier: saved the best image so far to {args.output}", file=sys.stderr)
        raise interrupt.__cause__ or interrupt from None  # Its type sets the exit status.
    texture.save_image(result, args.output)


def _check_outputs(*paths: str) -> None:
    """Refuse, before any slow work, outputs that `save_image` could not write."""
    from tfbezier.texture.images import get_image_format

    targets = [Path(path).resolve() for path in paths]
    if len(set(targets)) < len(paths):
        raise Error(f"{paths[0]}: is the path of two outputs")
    for path, target in zip(paths, targets):
        get_image_format(path)
        refuse_overwrite(path)
        existing = next(entry for entry in (target, *target.parents) if entry.exists())
        if existing.is_dir() == (existing == target) or not os.access(existing, os.W_OK):
            raise Error(f"{path}: a file cannot be written at this path")


def _get_options(args: argparse.Namespace, names: str) -> dict[str, Any]:
    """Return the options among the space-separated `names` that are set."""
    return {name: value for name in names.split() if (value := getattr(args, name)) is not None}


def _parse_size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(\d+)\s*(?:[xX×,]\s*(\d+)\s*)?", text):
        return int(match[1]), int(match[2] or match[1])
    raise argparse.ArgumentTypeError(f"expected a size such as 640x480, not {text!r}")


def _parse_offset(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(-?\d+)\s*,\s*(-?\d+)\s*", text):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f"expected an offset such as 120,40, not {text!r}")


def _parse_weights(text: str) -> list[float]:
    return [make_number_type(float, 0)(part) for part in text.split(",")]
