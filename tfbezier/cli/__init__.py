"""The `tfbezier` command. Each module adds its commands, and imports the library only to run."""

import argparse
import sys
from collections.abc import Sequence

from tfbezier import __version__
from tfbezier.cli import (
    compose,
    convert,
    evaluate,
    export,
    fit,
    generate,
    studio,
    texture,
    trace,
    train,
)
from tfbezier.cli.arguments import Parser
from tfbezier.cli.input import list_input_files
from tfbezier.cli.runtime import Terminated, configure_onednn, configure_process
from tfbezier.errors import Error
from tfbezier.files import protect_inputs, refuse_overwrite


def main(argv: Sequence[str] | None = None) -> int:
    """Configure the process, run one command, and return its exit status."""
    args = _parse_arguments(argv)
    configure_process()
    configure_onednn(args.prefers_onednn(args))
    return _dispatch_command(args)


def run_command(argv: Sequence[str]) -> int:
    """Run one command without configuring the process, and return its exit status."""
    return _dispatch_command(_parse_arguments(argv))


def _parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(prog="tfbezier", description="Fit Bézier curves, and generate vector sketches.")
    parser.add_argument("--version", action="version", version=f"tfbezier {__version__}")
    parser.set_defaults(prefers_onednn=lambda args: False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    modules = generate, fit, trace, convert, compose, train, evaluate, export, texture, studio
    for module in modules:
        module.register_commands(commands)
    return parser.parse_args(argv)


def _dispatch_command(args: argparse.Namespace) -> int:
    try:
        with protect_inputs(list_input_files(args)):
            # Each write is checked too; these two fail before any slow work.
            for output in ("-", getattr(args, "output", None) or "-"):
                refuse_overwrite(output)
            args.run(args)
    except BrokenPipeError:
        return 141
    except Error as error:
        return _report_error(str(error))
    except OSError as error:
        return _report_error(
            f"{error.filename}: {error.strerror}" if error.filename else str(error)
        )
    except Terminated as termination:
        print("tfbezier: terminated", file=sys.stderr)
        return 128 + termination.signal_number
    except KeyboardInterrupt:
        print("tfbezier: interrupted", file=sys.stderr)
        return 130
    return 0


def _report_error(message: str) -> int:
    print("tfbezier:", " ".join(message.splitlines()), file=sys.stderr)
    return 1
