"""The locations of errors, and a bounded log of warnings and of content that readers omit."""

import logging
from collections import Counter
from contextlib import AbstractContextManager

from tfbezier.errors import Error

EXTRA_CHANNELS = "times or pressures of sketches"

_logger = logging.getLogger(__name__)
_MAX_WARNING_COUNT = 10


class NoStrokesError(Error):
    """A valid file has no strokes. In a directory such a file is skipped with a warning."""


class prefix_errors(AbstractContextManager):  # `contextmanager` would add 10% to each record.
    """Prefix the message of an `Error` in the block with `location`, unless that is empty."""

    def __init__(self, location: str) -> None:
        self._location = location

    def __exit__(self, error_type: object, error: object, traceback: object) -> None:
        if isinstance(error, Error) and self._location:
            error.args = (f"{self._location}: {error}",)


class Diagnostics:
    """The warnings and omissions of one pass over input files.

    Attributes:
        source_name: The file that is being read, which prefixes each warning.
        omitted: For each kind of content that a sketch cannot hold, how many were omitted.
    """

    def __init__(self) -> None:
        self.source_name = ""
        self.omitted: Counter[str] = Counter()
        self._warning_count = 0

    def warn(self, message: str) -> None:
        """Log a problem in the current file, unless `_MAX_WARNING_COUNT` have been logged."""
        self._warning_count += 1
        if self._warning_count <= _MAX_WARNING_COUNT:
            _logger.warning("%s: %s", self.source_name, message)

    def log_summary(self) -> None:
        """Log the number of suppressed warnings, and the omissions."""
        if self._warning_count > _MAX_WARNING_COUNT:
            _logger.warning("%s more warnings", f"{self._warning_count - _MAX_WARNING_COUNT:,}")
        if counts := [f"{kind} ({count:,})" for kind, count in self.omitted.items() if count]:
            _logger.info("Not read: %s", ", ".join(counts))
