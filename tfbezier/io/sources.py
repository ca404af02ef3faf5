"""Expanding input paths to files, and deriving labels from file names."""

import errno
import logging
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tfbezier.categories import normalize_category
from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.io.quickdraw_categories import match_quickdraw_category

Sources = PathLike | Iterable[PathLike]

_EXTENSIONS = {
    "json": ".ndjson .jsonl .json",
    "csv": ".csv .tsv",
    "bin": ".bin",
    "npz": ".npz .npy",
    "xml": ".svg .svgz .inkml .xml",
    "image": ".png .jpg .jpeg .tif .tiff .webp .bmp .gif .avif .pbm .pgm .ppm",
}
FORMATS = {extension: name for name, text in _EXTENSIONS.items() for extension in text.split()}
SINGLE_SKETCH_FORMATS = ("xml", "image")

_logger = logging.getLogger(__name__)

# The affixes that Quick, Draw!'s downloads and a browser's second copy add to a category.
_AFFIX_PATTERN = re.compile(
    r"^(full_(simplified|raw|binary|numpy_bitmap)|sketchrnn)_|(\.full)?( \(\d+\))?$", re.I
)


class Source(NamedTuple):
    """An input file.

    Attributes:
        path: None for standard input.
        label: The label of its sketches that have none.
        is_in_set: Whether it is in a directory, or is one of several files listed from one.
    """

    path: Path | None
    label: str | None = None
    is_in_set: bool = False


def split_name(path: PathLike) -> tuple[str, str]:
    """Return a file's stem and its extension in lower case, both without a final `.gz`."""
    name = (path if isinstance(path, Path) else Path(path)).name
    stem, dot, extension = (name[:-3] if name.lower().endswith(".gz") else name).rpartition(".")
    return (stem, dot + extension.lower()) if stem else (dot + extension, "")


def decode_name(name: str) -> str:
    """Return a file name as valid Unicode in NFC. macOS stores accents as separate characters."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def get_format(path: PathLike) -> str | None:
    """Return the value of `FORMATS` for the extension of `path`, if any."""
    return FORMATS.get(split_name(path)[1])


def is_sketch_file(path: PathLike) -> bool:
    """Return whether the extension of `path` is that of a format of strokes; images are not."""
    return get_format(path) not in (None, "image")


def list_sketch_files(directory: Path, images_only: bool = False) -> tuple[list[Path], int]:
    """Return the sketch files under `directory` in natural order, and the ignored image count.

    Images are input only if there are no other sketch files, beside which they are likely previews.
    """
    stroke_files: list[Path] = []
    images: list[Path] = []
    for path in _walk_directory(directory, set()):
        if file_format := get_format(path):
            (images if file_format == "image" else stroke_files).append(path)
    return (stroke_files, len(images)) if stroke_files and not images_only else (images, 0)


def find_sources(sources: Sources, images_only: bool = False) -> list[Source]:
    """Expand directories, check that each file exists, and label it."""
    names: list[Any] = [sources]
    if isinstance(sources, Iterable) and not isinstance(sources, str | bytes):
        names = list(sources)
    if invalid := [name for name in names if not isinstance(name, str | os.PathLike)]:
        raise Error(f"sources must be paths, not {type(invalid[0]).__name__}")
    file_counts = Counter(
        Path(name).parent for name in names if get_format(name) in SINGLE_SKETCH_FORMATS
    )
    found = []
    for name in names:
        path = Path(name)
        if name == "-":
            found.append(Source(None))
        elif name == "" or not path.exists():
            raise Error(f"{name}: {os.strerror(errno.ENOENT)}")
        elif path.is_dir():
            files, ignored_count = list_sketch_files(path, images_only)
            if not files:
                noun = "images" if images_only else "sketch files"
                extensions = _EXTENSIONS["image"] if images_only else " ".join(FORMATS)
                raise Error(f"{name}: the directory has no {noun} ({extensions})")
            if ignored_count > len(files):
                message = "%s: ignored %d images beside other sketch files; list them to trace them"
                _logger.warning(message, name, ignored_count)
            found += [Source(file, is_in_set=True) for file in files]
        else:
            # The shell expands `owls/*.svg` to many names, which are labeled as `owls/` is.
            found.append(Source(path, is_in_set=file_counts[path.parent] > 1))
    labels = _assign_labels({source.path: source.is_in_set for source in found if source.path})
    return [item._replace(label=labels[item.path]) if item.path else item for item in found]


def _walk_directory(directory: Path, visited: set[Path]) -> Iterator[Path]:
    if directory.resolve() in visited:
        return
    visited.add(directory.resolve())
    for path in sorted(directory.iterdir(), key=_get_natural_sort_key):
        if path.name.startswith("."):
            continue
        if not path.info.is_dir():
            yield path
        # The checkpoint, history and previews of a training run are not data.
        elif not (path / "checkpoint.npz").exists():
            yield from _walk_directory(path, visited)


def _get_natural_sort_key(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower()), path.name


def _assign_labels(is_in_set: dict[Path, bool]) -> dict[Path, str | None]:
    """Return each file's label: its normalized name, or its exact name if another would match."""
    names = {path: _AFFIX_PATTERN.sub("", decode_name(split_name(path)[0])) for path in is_in_set}
    # An XML file or an image holds one drawing, so in a set the directory names the category.
    sets = defaultdict(list)
    for path, name in names.items():
        if is_in_set[path] and (get_format(path) in SINGLE_SKETCH_FORMATS or name.isdigit()):
            sets[path.parent].append(path)
    for directory, paths in sets.items():
        # An alphabet (A.svg, a.svg, B.svg...) is the exception: its file names are the labels.
        if 2 * len(_find_collisions(names[path] for path in paths)) <= len(paths):
            name = directory.name if directory.name.strip(".") else directory.resolve().name
            names |= dict.fromkeys(paths, decode_name(name))
    collisions = _find_collisions(names.values())
    labels = {name: _normalize_label(name) for name in set(names.values()) - collisions}
    return {path: labels.get(name, name) or None for path, name in names.items()}


def _find_collisions(names: Iterable[str]) -> set[str]:
    """Return the names that differ from another only in case or separators."""
    keys = {name: normalize_category(name) for name in set(names)}
    counts = Counter(keys.values())
    return {name for name, key in keys.items() if counts[key] > 1}


def _normalize_label(name: str) -> str:
    # A single letter keeps its case. `t-shirt.npz` gets the label of its ndjson.
    return name if len(name) == 1 else match_quickdraw_category(name) or normalize_category(name)
