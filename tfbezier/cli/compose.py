"""`tfbezier compose`: arrange sketches in a scene."""

import argparse
from itertools import islice
from typing import Any

from tfbezier.cli import output
from tfbezier.cli.arguments import Commands, add_command
from tfbezier.cli.input import SketchPath, add_input_options, read_inputs
from tfbezier.errors import Error

_NUMERIC_KEYS = ("position", "size", "scale", "rotation")
_KEYS = (*_NUMERIC_KEYS, "color", "stroke-width", "name", "index")


class _AppendLayer(argparse.Action):
    """Parses `INPUT KEY=VALUE...`, and records INPUT as an input of the command."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        settings: dict[str, Any] = {}
        for setting in values[1:]:
            key, separator, value = setting.partition("=")
            if not separator or key.replace("_", "-") not in _KEYS:
                keys = ", ".join(_KEYS)
                parser.error(f"--layer: expected KEY=VALUE with a key of {keys}, not {setting!r}")
            if key == "index" and not (value.isdecimal() and len(value) < 13):
                parser.error(f"--layer: index must be an integer of 0 or more, not {value!r}")
            settings[key.replace("-", "_")] = value.split(",") if key in _NUMERIC_KEYS else value
        namespace.inputs = [*namespace.inputs, SketchPath(values[0])]
        namespace.layers = [*(namespace.layers or []), settings]


def register_commands(commands: Commands) -> None:
    """Add the command."""
    parser = add_command(commands, "compose", "arrange sketches in a scene", _compose_scene)
    parser.set_defaults(inputs=[])
    parser.add_argument(
        "--layer",
        dest="layers",
        action=_AppendLayer,
        nargs="+",
        required=True,
        metavar=("INPUT", "KEY=VALUE"),
        help="add the sketches of INPUT on top, or only the one at index=I (from 0); the other "
        "keys are position=X,Y (of the center), size=LONGER_SIDE, scale=K or KX,KY, "
        "rotation=DEGREES, color=COLOR, stroke-width=W and name=TEXT",
    )
    parser.add_argument(
        "--view-box",
        nargs=4,
        type=float,
        metavar=("X", "Y", "WIDTH", "HEIGHT"),
        help="the region that the picture shows (default: all the sketches)",
    )
    add_input_options(parser, positional=False)
    output.add_output_options(parser)


def _compose_scene(args: argparse.Namespace) -> None:
    from tfbezier.rendering.layout import MAX_SKETCHES
    from tfbezier.rendering.scene import Scene

    writer = output.check_output(args)
    scene = Scene(args.view_box)
    for path, settings in zip(args.inputs, args.layers):
        index = settings.pop("index", None)
        start, stop = (0, MAX_SKETCHES + 1) if index is None else (int(index), int(index) + 1)
        sketches = list(islice(read_inputs(args, [path]), start, stop))
        if not sketches:
            raise Error(f"{path}: has no sketch at index {start}")
        for sketch in sketches:
            scene.add(sketch, **settings)
    writer.write(scene)
