"""Category and split names. A label is exact in data and models, and loose where it is typed."""

import difflib
import re
import unicodedata
from collections.abc import Collection

from tfbezier.errors import Error
from tfbezier.sketch import AnySketch

ANY_CATEGORY = 0
"""The index of an unspecified category in a model. Named categories count from 1."""
SEPARATOR_PATTERN = r"[\s_-]+"
_MAX_LISTED_COUNT = 12
_SPLITS_BY_NAME = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "validation", "val", "dev"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def normalize_split(name: object) -> str:
    """Return "train", "valid" or "test" for a usual spelling of one in any case, or else ""."""
    return _SPLITS_BY_NAME.get(str(name).strip().lower(), "")


def get_category(sketch: AnySketch) -> str:
    """Return the label of `sketch` in NFC and without surrounding white space, or ""."""
    label = sketch.fields.get("word")
    return "" if label is None else unicodedata.normalize("NFC", str(label).strip())


def normalize_category(name: str) -> str:
    """Return the key by which names match loosely: `Alarm_Clock` becomes `alarm clock`."""
    key = re.sub(SEPARATOR_PATTERN, " ", unicodedata.normalize("NFC", name))
    return key.strip().lower() or name


def match_category(name: str, categories: Collection[str]) -> str | None:
    """Return the category that equals `name`, else its only loose match, else None."""
    if name in categories:
        return name
    matches = _find_loose_matches(name, categories)
    return matches[0] if len(matches) == 1 else None


def parse_category(name: str, categories: Collection[str]) -> str:
    """Return `match_category(name, categories)`, or raise an error with the nearest names."""
    if (category := match_category(name, categories)) is not None:
        return category
    if matches := _find_loose_matches(name, categories):
        raise Error(f"category {name!r} is ambiguous; use {' or '.join(map(repr, matches))}")
    hint = (
        suggest_categories(name, categories) or f"; the model has {format_categories(categories)}"
    )
    raise Error(f"unknown category {name!r}{hint}")


def suggest_categories(name: str, categories: Collection[str]) -> str:
    """Return "; did you mean ...?" with the categories that are similar to `name`, or ""."""
    key = normalize_category(name)
    by_key = {normalize_category(category): category for category in categories}
    sharing_word = [other for other in by_key if set(key.split()) & set(other.split())]
    nearest = dict.fromkeys(difflib.get_close_matches(key, by_key, 3, 0.65) + sharing_word[:3])
    names = " or ".join(repr(by_key[other]) for other in nearest)
    return f"; did you mean {names}?" if names else ""


def format_categories(categories: Collection[str]) -> str:
    """Return the first categories in alphabetical order, for a one-line message."""
    listed = ", ".join(sorted(categories, key=str.casefold)[:_MAX_LISTED_COUNT])
    omitted_count = len(categories) - _MAX_LISTED_COUNT
    return f"{listed} and {omitted_count} more (`sample --list`)" if omitted_count > 0 else listed


def _find_loose_matches(name: str, categories: Collection[str]) -> list[str]:
    key = normalize_category(name)
    return [category for category in categories if normalize_category(category) == key]
