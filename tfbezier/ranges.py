"""Validating numeric arguments."""

import math
from numbers import Integral, Real
from typing import Any

from tfbezier.errors import Error


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> None:
    """Raise `Error` unless the argument `name` is a finite number from `low` to `high`."""
    _check_range(f"{name} must be a number", Real, value, low, high)


def check_integer(name: str, value: Any, low: float, high: float = math.inf) -> None:
    """Raise `Error` unless the argument `name` is an integer from `low` to `high`."""
    _check_range(f"{name} must be an integer", Integral, value, low, high)


def _check_range(requirement: str, number_type: Any, value: Any, low: float, high: float) -> None:
    if not (isinstance(value, number_type) and low <= value <= high and abs(value) != math.inf):
        bounds = f"of {low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
        raise Error(f"{requirement} {bounds}, not {value!r}")
