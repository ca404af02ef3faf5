"""Validating a data set as it is read."""

from collections.abc import Iterable, Iterator

from tfbezier.sketch import AnySketch
from tfbezier.validation import validate_sketch


def validate_sketches(sketches: AnySketch | Iterable[AnySketch]) -> Iterator[AnySketch]:
    """Yield the `validate_sketch` of each of `sketches`, which can also be a single sketch."""
    return map(validate_sketch, sketches if isinstance(sketches, Iterable) else [sketches])
