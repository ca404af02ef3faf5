"""Output paths that name one file for each sketch: a directory, or a pattern with placeholders."""

import os
import re
import unicodedata
from pathlib import Path

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.io.sources import split_name
from tfbezier.sketch import AnySketch

DIRECTORY_PATTERN = "{category}-{index}.svg"

_PLACEHOLDER = re.compile(r"\{(?:(category|name)|(?:index)?(?::(0?\d)d?)?)\}")
_ANY_PLACEHOLDER = re.compile(r"\{\w*(:[^{}]*)?\}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_MAX_LABEL_BYTES = 80


def parse_pattern(path: PathLike) -> str | None:
    """Return the pattern that `path` stands for, or None if it names a single file."""
    text = os.fspath(path)
    if text == "-":
        return None
    if text.endswith(("/", os.sep)) or (text and Path(text).is_dir() and not split_name(text)[1]):
        return str(Path(text, DIRECTORY_PATTERN))
    if unknown := _ANY_PLACEHOLDER.search(_PLACEHOLDER.sub("", Path(text).name)):
        raise Error(
            f"{text}: unknown placeholder {unknown[0]}; "
            "use {}, {index}, {index:03}, {category} or {name}"
        )
    return text if _PLACEHOLDER.search(text) else None


class PathGenerator:
    """Expands a pattern into distinct paths, one for each sketch in order."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._index = 0
        self._use_counts: dict[str, int] = {}

    def generate_path(self, sketch: AnySketch) -> Path:
        """Return the next path. One that was returned before gets the suffix -2, -3, and so on."""

        def expand_placeholder(match: re.Match[str]) -> str:
            if match[1] is None:
                return str(self._index).zfill(int(match[2] or 0))
            name = sketch.fields.get("name") if match[1] == "name" else None
            return _sanitize_label(sketch.fields.get("word") if name is None else name)

        path = first_choice = Path(_PLACEHOLDER.sub(expand_placeholder, self._pattern))
        self._index += 1
        stem, first_key = split_name(path)[0], _get_path_key(path)
        key = first_key
        while key in self._use_counts:
            self._use_counts[first_key] += 1
            suffix = f"-{self._use_counts[first_key]}{first_choice.name[len(stem) :]}"
            path = first_choice.with_name(stem + suffix)
            key = _get_path_key(path)
        self._use_counts[key] = 1
        return path


def _sanitize_label(label: object) -> str:
    """Return one portable path component: no separator, dot or control character."""
    text = "".join(
        character if unicodedata.category(character)[0] in "LMN" or character in " -" else "_"
        for character in ("" if label is None else str(label)[:_MAX_LABEL_BYTES])
    )
    text = text.encode()[:_MAX_LABEL_BYTES].decode(errors="ignore").strip(" -_")
    return f"{text}_" if _WINDOWS_DEVICE.fullmatch(text) else text or "sketch"


def _get_path_key(path: Path) -> str:
    """Return a key that is equal for paths which may be one file on some file system."""
    return unicodedata.normalize("NFC", str(path.resolve())).casefold()
