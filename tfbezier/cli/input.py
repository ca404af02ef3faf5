"""The input arguments and options of every command."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfbezier.files import PathLike
    from tfbezier.sketch import AnySketch

_MODEL_SUFFIXES = (".keras", ".tflite", ".safetensors")


class InputPath(str):
    """The argument type of a file that a command reads, and therefore refuses to write.

    A directory stands for the model files in it.
    """


class SketchPath(InputPath):
    """The argument type of a sketch file, a directory of them, or "-" for standard input."""


class ImagePath(SketchPath):
    """The argument type of an image to trace, a directory of them, or "-"."""


def add_input_options(parser: argparse.ArgumentParser, *, positional: bool = True) -> None:
    """Add the options of `read_inputs`, and `INPUT...` as `args.inputs` if `positional` is set."""
    if positional:
        parser.add_argument(
            "inputs",
            nargs="+",
            type=SketchPath,
            metavar="INPUT",
            help="files or directories of sketches or scans; - for standard input",
        )
    add = parser.add_argument_group("input").add_argument
    add("--flip-y", action="store_true", help="the input's y axis points up, not down")
    add(
        "--absolute",
        action="store_true",
        help="rows of .npy and .npz arrays are positions, not offsets",
    )


def read_inputs(
    args: argparse.Namespace, paths: Iterable[PathLike] | None = None
) -> Iterator[AnySketch]:
    """Stream the sketches of `paths` (default: `args.inputs`), as the input options specify."""
    from tfbezier.io import stream

    sources = args.inputs if paths is None else paths
    return stream(sources, flip_y=args.flip_y, absolute=args.absolute)


def list_input_files(args: argparse.Namespace) -> Iterator[PathLike]:
    """Yield the files that the `InputPath` values of `args` refer to."""
    for value in vars(args).values():
        for path in value if isinstance(value, list) else [value]:
            if not isinstance(path, InputPath) or not path:
                continue
            if path == "-" or not Path(path).is_dir():
                yield path
            elif isinstance(path, SketchPath):
                from tfbezier.io.sources import list_sketch_files

                yield from list_sketch_files(Path(path), isinstance(path, ImagePath))[0]
            else:
                yield from (file for file in Path(path).iterdir() if file.suffix in _MODEL_SUFFIXES)
