"""Argument types and parser pieces that commands share."""

import argparse
import math
from collections.abc import Callable
from typing import Any, NoReturn

Commands = Any  # What `add_subparsers` returns, which argparse gives no public name.


class Parser(argparse.ArgumentParser):
    """Reports a usage error in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def add_command(
    commands: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    """Add a command that calls `run` with its parsed arguments."""
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    return parser


def make_number_type(kind: type, low: float, high: float = math.inf) -> Callable[[str], Any]:
    """An argument type for a finite int or float from `low` to `high`."""

    def parse_number(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high or value == math.inf:
            noun = "a whole number" if kind is int else "a number"
            span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"expected {noun} {span}, not {text!r}")
        return value

    return parse_number
