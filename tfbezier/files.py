"""Atomic file output that never replaces an input, and the cache directory."""

import errno
import os
import stat
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO

from tfbezier.errors import Error

PathLike = str | os.PathLike[str]
type _FileId = tuple[int, int]

_protected_ids: ContextVar[frozenset[_FileId]] = ContextVar("protected_ids", default=frozenset())


@contextmanager
def protect_inputs(paths: Iterable[PathLike]) -> Iterator[None]:
    """Within the block, refuse to write the files `paths` under any name; "-" is standard input."""
    with _protected_ids.set(_protected_ids.get() | _get_file_ids(paths, sys.stdin)):
        yield


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raise if `output` ("-" for standard output) is a protected file or one of `inputs`."""
    output_ids = _get_file_ids([output], sys.stdout)
    if output_ids & _protected_ids.get() or output_ids & _get_file_ids(inputs, sys.stdin):
        name = "standard output" if output == "-" else output
        raise Error(f"{name}: is also an input; choose another output")


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same extension, which replaces `path` if the block succeeds.

    The data is synced before the rename, and an existing file keeps its mode. If the block fails,
    the temporary file and the directories that were created for it are removed.

    Raises:
        Error: `path` is protected by `protect_inputs`, or is not a regular file.
        OSError: The write failed, as on a full disk. Its `filename` is `path`.
    """
    target = Path(path).resolve()
    refuse_overwrite(path)
    previous = target.stat() if target.exists() else None
    if previous and not stat.S_ISREG(previous.st_mode):
        raise Error(f"{path}: is not a regular file, so it cannot be the output")
    if previous and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    new_directories = list(takewhile(lambda parent: not parent.exists(), target.parents))
    temporary_path = target.with_name(f".partial-{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        with _name_os_errors(path, temporary_path):
            if new_directories:
                target.parent.mkdir(parents=True, exist_ok=True)
            # The new content of a private file is private while it is written, too.
            temporary_path.touch(0o600 if previous else 0o666, exist_ok=False)
            yield temporary_path
            with temporary_path.open("r+b") as file:
                os.fsync(file.fileno())
            if previous:
                _copy_permissions(previous, temporary_path)
            temporary_path.replace(target)
    except BaseException:
        with suppress(OSError):
            temporary_path.unlink(missing_ok=True)
            for directory in new_directories:
                directory.rmdir()
        raise


@contextmanager
def open_output(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a binary file that `write_atomically` publishes, or standard output for "-"."""
    if path != "-":
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            yield file
        return
    refuse_overwrite(path)
    if sys.stdout is None:
        raise Error("standard output: is closed")
    with _name_os_errors("standard output"):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


def save_figure(figure: Any, path: PathLike) -> None:
    """Write a Matplotlib figure atomically."""
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, dpi=110)


def get_cache_directory(name: str) -> Path:
    """Create and return the subdirectory `name` of $TFBEZIER_CACHE or of the platform's cache."""
    import platformdirs

    root = os.environ.get("TFBEZIER_CACHE") or platformdirs.user_cache_dir("tfbezier")
    directory = Path(root, name)
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def _get_file_ids(paths: Iterable[PathLike], standard_stream: Any) -> frozenset[_FileId]:
    """Return the device and inode of each regular file in `paths`; "-" is `standard_stream`."""
    ids = set()
    for path in paths:
        # A missing file, or a stream that is closed or has no descriptor, cannot be overwritten.
        with suppress(OSError, ValueError, AttributeError):
            status = os.fstat(standard_stream.fileno()) if path == "-" else Path(path).stat()
            if stat.S_ISREG(status.st_mode):
                ids.add((status.st_dev, status.st_ino))
    return frozenset(ids)


def _copy_permissions(status: os.stat_result, path: Path) -> None:
    # Only root can set another owner, and some file systems have neither owners nor modes.
    if hasattr(os, "chown"):
        for user_id in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(path, user_id, status.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(status.st_mode))


@contextmanager
def _name_os_errors(name: PathLike, temporary_path: Path | None = None) -> Iterator[None]:
    """Set `name` as the `filename` of an `OSError` that names no file, or `temporary_path`."""
    try:
        yield
    except OSError as error:
        if error.filename is None or str(error.filename) == str(temporary_path):
            reason = error.strerror or f"the write failed ({error})"
            raise OSError(error.errno, reason, os.fspath(name)) from error
        raise
