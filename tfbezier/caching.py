"""Caching loaded models."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path


class FileCache[Value]:
    """Wraps a function that loads a file, so that it runs once, and again when the file changes.

    It keeps the values of the last four files. Concurrent first calls load a file once.
    """

    def __init__(self, load_file: Callable[[Path], Value]) -> None:
        self._load_file = lru_cache(maxsize=4)(lambda path, identity: load_file(path))
        self._lock = threading.Lock()

    def __call__(self, path: Path) -> Value:
        status = path.stat()
        identity = status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
        with self._lock:
            return self._load_file(path, identity)

    def cache_clear(self) -> None:
        """Discard the loaded values."""
        self._load_file.cache_clear()
