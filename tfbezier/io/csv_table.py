"""CSV and TSV tables with a `drawing` column, such as Kaggle's."""

import importlib.util
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.io import ndjson

_MAX_TITLE_LINES = 100


def _create_csv_module() -> Any:
    """Return a private instance of `_csv`, so that its field size limit is not the process's."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.MAX_RECORD_BYTES)
    return module


_csv = _create_csv_module()


def parse_records(text: TextIO) -> Iterator[tuple[str, Any]]:
    """Yield the location and the record of each row. Columns other than `drawing` are fields."""
    lines = ndjson.read_lines(text)
    header_number, delimiter, names = _find_header(lines)
    rows = _csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    location = f"line {header_number + 1}"
    try:
        for row in rows:
            # Concatenating files repeats the header.
            if any(map(str.strip, row)) and _normalize_names(row) != names:
                yield location, _parse_row(names, row)
            location = f"line {header_number + rows.line_num + 1}"
    except (Error, _csv.Error) as error:
        raise Error(f"{location}: {error}") from None


def _find_header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Return the header's line number, its delimiter and the column names."""
    for number, line in zip(range(1, _MAX_TITLE_LINES), lines):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            row = next(_csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if "drawing" in (names := _normalize_names(row)):
                if repeated := [name for name, n in Counter(names).items() if name and n > 1]:
                    raise Error(f'line {number}: two columns are named "{repeated[0]}"')
                return number, delimiter, names
    raise Error('has no header line with a column named "drawing"')


def _normalize_names(row: list[str]) -> list[str]:
    return [cell.lstrip("\ufeff").strip().lower().replace(" ", "_") for cell in row]


def _parse_row(names: list[str], row: list[str]) -> dict[str, Any]:
    if any(map(str.strip, row[len(names) :])):
        raise Error(f'has more cells than the header\'s {len(names)}; is "drawing" in quotes?')
    if any(names[len(row) :]):
        raise Error(f"has {len(row)} of the header's {len(names)} cells; is it truncated?")
    record: dict[str, Any] = {name: cell.strip() for name, cell in zip(names, row) if name}
    if not record["drawing"]:
        raise Error('its "drawing" cell is empty')
    record["drawing"] = ndjson.parse_json(record["drawing"])
    if (recognized := record.get("recognized", "").lower()) in ("true", "false"):
        record["recognized"] = recognized == "true"
    return record
