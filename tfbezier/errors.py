"""The one error that tfbezier raises on purpose."""

import re


class Error(ValueError):
    """A problem that the user can mend. Its message is one line that names the cause."""


def extract_assertion_message(message: str) -> str:
    """The line that a failed in-graph check gave, out of TensorFlow's long report of it."""
    found = re.search(r"assertion failed: \[(.*?)\](?= \[|\s*$)", message, re.MULTILINE)
    return found[1] if found else " ".join(message.split())[:300]
