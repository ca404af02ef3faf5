"""Downloading a Quick, Draw! category by name, into the cache."""

import logging
import os
import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from tfbezier import files
from tfbezier.categories import normalize_category, suggest_categories
from tfbezier.errors import Error
from tfbezier.io.quickdraw_categories import QUICKDRAW_CATEGORIES, match_quickdraw_category
from tfbezier.io.reading import stream

DEFAULT_URL = "https://storage.googleapis.com/quickdraw_dataset/full/simplified"
URL_VARIABLE = "TFBEZIER_QUICKDRAW_URL"

_logger = logging.getLogger(__name__)
_MAX_BYTES = 2 << 30
_TIMEOUT_SECONDS = 30


def resolve_categories(data: Sequence[str]) -> list[Path | str]:
    """Replace each Quick, Draw! category name that is not an existing path with its cached file.

    Raises:
        Error: A download failed, or a bare name is neither a path nor one of the 345 categories.
    """
    categories = {
        name: _parse_category(name)
        for name in map(str, data)
        if re.fullmatch(r"\w[\w '-]*", name) and not os.path.lexists(name)
    }
    return [_fetch_category(categories[item]) if item in categories else item for item in data]


def _parse_category(name: str) -> str:
    if category := match_quickdraw_category(name):
        return category
    suggestion = suggest_categories(name, QUICKDRAW_CATEGORIES)
    raise Error(f"{name}: is not a file, a directory or a Quick, Draw! category{suggestion}")


def _fetch_category(category: str) -> Path:
    """Return the file of a category's simplified drawings, downloading it on first use."""
    path = files.get_cache_directory("quickdraw") / f"{normalize_category(category)}.ndjson"
    _logger.info("%s: no such path, so the Quick, Draw! category is used (%s)", category, path)
    if not path.exists():
        base_url = (os.environ.get(URL_VARIABLE) or DEFAULT_URL).rstrip("/")
        try:
            with files.write_atomically(path) as temporary_path:
                _download_file(f"{base_url}/{quote(category)}.ndjson", temporary_path, category)
        except Error as error:
            raise Error(f"{category}: is not a file or directory, and {error}") from None
    return path


def _download_file(url: str, path: Path, name: str) -> None:
    import requests
    from tqdm import tqdm

    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if response.status_code != 200:
                raise Error(f"its download failed with HTTP status {response.status_code}")
            length = response.headers.get("Content-Length", "")
            total = int(length) if length.isdecimal() else None
            progress_bar = tqdm(
                desc=f"Downloading {name}", total=total, unit="B", unit_scale=True, delay=0.5
            )
            with progress_bar, path.open("wb") as file:
                for block in response.iter_content(1 << 18):
                    progress_bar.update(file.write(block))
                    if file.tell() > _MAX_BYTES:
                        raise Error(f"its download is over the limit of {_MAX_BYTES >> 30} GiB")
    except requests.exceptions.ChunkedEncodingError:
        raise Error("its download was truncated; try again") from None
    except requests.RequestException as error:
        raise Error(
            f"its download failed ({type(error).__name__}); check the network, "
            f"or set {URL_VARIABLE} to a mirror"
        ) from None
    # Reading it detects a login page, and a truncated response that had no Content-Length.
    try:
        deque(stream(path), maxlen=0)
    except Error:
        raise Error("its download is truncated or is not Quick, Draw! ndjson") from None
