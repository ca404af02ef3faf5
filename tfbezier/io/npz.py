"""sketch-rnn's npz files: arrays of pen offsets or positions, as stroke-3 or stroke-5."""

import io
import logging
import math
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from tfbezier import limits
from tfbezier.categories import normalize_split
from tfbezier.errors import Error
from tfbezier.io import ndjson, restricted_pickle
from tfbezier.io.diagnostics import Diagnostics, NoStrokesError, prefix_errors
from tfbezier.rendering.outline import flatten_to_points
from tfbezier.sketch import AnySketch, Array, Sketch

SPLITS = ("train", "valid", "test")
METADATA_KEY = "tfbezier"
"""A uint8 array of ndjson that `write_sketches` adds: one line for each sketch, in input order.

A line has the sketch's "fields", its "split" and "point_count", and the "origin" and "scale" that
map the sums of its offsets back to its coordinates. Sketches keep their order within a split.
"""

_logger = logging.getLogger(__name__)
_ROW_SIZES = {False: (3, 5), True: (2, 3, 5)}  # By the value of `absolute`.
_MAGENTA_MAX_OFFSET = 1000
_MAGENTA_BATCH_SIZE = 100
_MAX_HELD_OUT_COUNT = 2500


def read_sketches(file: BinaryIO, absolute: bool, diagnostics: Diagnostics) -> Iterator[Sketch]:
    """Yield the sketches under every key that holds strokes, `train`, `valid` and `test` first.

    A file from `write_sketches` yields its sketches with their original order and fields.
    """
    members = dict(_read_members(limits.read_limited(file, limits.MAX_ARCHIVE_BYTES)))
    metadata = members.pop(METADATA_KEY, None)
    sketches = _parse_members(members, absolute and metadata is None, diagnostics)
    if metadata is None:
        return sketches
    stored = list(sketches)
    try:
        return iter(_restore_sketches(stored, metadata))
    except ValueError, TypeError, LookupError, ArithmeticError:
        diagnostics.warn(f"{METADATA_KEY!r} does not match the arrays, so its labels are ignored")
        return iter(stored)


def _parse_members(
    members: dict[str, bytes], absolute: bool, diagnostics: Diagnostics
) -> Iterator[Sketch]:
    errors = []
    for key, data in members.items():
        split = normalize_split(key)
        try:
            with prefix_errors(key and repr(key)):
                for number, rows in enumerate(_load_arrays(data, absolute), 1):
                    with prefix_errors(f"sketch {number}"):
                        strokes = _decode_strokes(rows, absolute)
                    yield Sketch(strokes, {"split": split} if split else {})
        except NoStrokesError as error:
            if split:
                raise Error(str(error)) from None
            errors.append(error)
    if errors and len(errors) == len(members):
        raise errors[0]
    diagnostics.omitted["npz arrays without strokes"] += len(errors)


def _restore_sketches(stored: list[Sketch], metadata: bytes) -> list[Sketch]:
    """Undo the writer's splits and scaling. Raise if another program has changed the arrays."""
    by_split = {split: [s for s in stored[::-1] if s.fields["split"] == split] for split in SPLITS}
    sketches = []
    for line in metadata.partition(b"\n")[2].splitlines():
        entry = ndjson.parse_json(line.decode())
        strokes = by_split[entry["split"]].pop().strokes
        if sum(map(len, strokes)) != entry["point_count"]:
            raise ValueError
        if "origin" in entry and strokes:
            x, y = map(float, entry["origin"])
            with np.errstate(all="raise"):
                strokes = [stroke * float(entry["scale"]) + (x, y) for stroke in strokes]
            limits.check_coordinates(np.concatenate(strokes))
        sketches.append(Sketch(strokes, dict(entry["fields"])))
    if len(sketches) != len(stored):
        raise ValueError
    return sketches


def _read_members(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the key and bytes of each array of an npz file, or of the one in an npy file."""
    if data.startswith(npy.MAGIC_PREFIX):
        yield "", data
        return
    if not data.startswith(b"PK"):
        raise Error(f"is not an npz file: it starts with {data[:40].decode(errors='replace')!r}")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
        if sum(info.file_size for info in members.values()) > limits.MAX_ARCHIVE_BYTES:
            raise Error(f"unpacks to over the limit of {limits.MAX_ARCHIVE_BYTES >> 20:,} MiB")
        for key in sorted(members, key=lambda key: (*SPLITS, "").index(normalize_split(key))):
            info = members[key]
            # zipfile bounds its output by the stated size only for the methods that NumPy uses.
            if key == info.filename or info.compress_type > zipfile.ZIP_DEFLATED:
                raise Error("is a zip archive, not an npz file; extract it and pass the directory")
            with archive.open(info) as member:
                yield key, member.read(info.file_size)
    except Error:
        raise
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError:
        raise Error("the npz file is truncated or corrupt; download or copy it again") from None


def _load_arrays(data: bytes, absolute: bool) -> Iterable[Array]:
    """Return the arrays of the sketches in an npy file, or raise `NoStrokesError`."""
    file = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy warns about Python 2's headers.
            is_version_1 = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
            shape, fortran_order, dtype = read_header(file)
    except ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError:
        raise Error("the array's header is truncated or corrupt") from None
    count = math.prod(shape)
    if count == 0:
        return []
    if dtype.kind == "O":
        loaded = restricted_pickle.load_arrays(data[file.tell() :], shape)
        return [np.asarray(loaded)] if len(shape) in (0, 2) else loaded
    if shape[-1:] == (784,) or shape[-2:] == (28, 28):
        raise NoStrokesError("has no strokes: it is 28x28 bitmaps; use the ndjson or bin files")
    if dtype.kind not in "iuf" or len(shape) not in (2, 3) or shape[-1] not in _ROW_SIZES[absolute]:
        raise NoStrokesError(f"has no strokes: it is {dtype.name} of {_describe_shape(shape)}")
    if min(shape) < 0 or count * dtype.itemsize > len(data) - file.tell():
        raise Error("the array is truncated")
    array = np.frombuffer(data, dtype, count, file.tell())
    array = array.reshape(shape, order="F" if fortran_order else "C")
    is_table = array.ndim == 2 and shape[1] > 2
    if is_table and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        raise NoStrokesError(f"has no strokes: it is one-hot labels of shape {shape}")
    return map(_strip_padding, array) if array.ndim == 3 else [array]


def _describe_shape(shape: tuple[int, ...]) -> str:
    hint = "; for rows of x and y, use --absolute" if len(shape) > 1 and shape[-1] == 2 else ""
    return f"shape {shape}, not stroke-3 or stroke-5{hint}"


def _strip_padding(rows: Array) -> Array:
    """Return one sketch of a padded batch without its trailing rows of zeros."""
    used = np.flatnonzero(rows.any(axis=1))
    return rows[: used[-1] + 1 if len(used) else 0]


def _decode_strokes(rows: Array, absolute: bool) -> list[Array]:
    """Return strokes from rows of (dx, dy, lift), (dx, dy, down, lift, end) or absolute (x, y)."""
    if not rows.size:
        return []
    if rows.ndim != 2 or rows.shape[1] not in _ROW_SIZES[absolute]:
        raise Error(f"has {_describe_shape(rows.shape)}")
    limits.check_total(len(rows))
    if not {0, 1}.issuperset(rows[:, 2:].ravel().tolist()):
        raise Error("its pen states are not all 0 or 1, so it is not stroke-3 or stroke-5")
    if rows.shape[1] == 5 and len(ends := np.flatnonzero(rows[:, 4])):
        # Magenta's end rows are padding. Other tools set the flag on the last point itself.
        rows = rows[: ends[0] + rows[ends[0], :2].any()]
    lift_column = 3 if rows.shape[1] == 5 else 2
    stops = rows[:, lift_column].nonzero()[0].tolist() if rows.shape[1] > 2 else []
    points = rows[:, :2].astype(np.float64, order="C")
    limits.check_coordinates(points)
    if not absolute:
        np.add.accumulate(points, out=points)
    lengths = [last - before for before, last in pairwise([-1, *stops, len(rows) - 1])]
    return limits.validate_and_split_strokes(points, lengths)


def write_sketches(sketches: Iterable[AnySketch], file: BinaryIO) -> None:
    """Write stroke-3 under the three keys that Magenta's loader needs, and `METADATA_KEY`."""
    arrays, fields = [], []
    for sketch in sketches:
        arrays.append(_encode_stroke3(sketch))
        fields.append(sketch.fields)
    splits = _assign_splits(fields)
    transforms = _limit_offsets(arrays)
    metadata = bytearray()
    for i, split in enumerate(splits):
        entry = {"split": split, "point_count": len(arrays[i])} | transforms[i]
        with prefix_errors(f"sketch {i + 1}"):
            metadata += ndjson.serialize_record(entry | {"fields": fields[i]})
    with zipfile.ZipFile(file, "w") as archive:
        for split in SPLITS:
            part = [_narrow_dtype(rows) for rows, name in zip(arrays, splits) if name == split]
            pickled = restricted_pickle.dump_arrays(np.fromiter(part, object, len(part)))
            _write_member(archive, split, "|O", len(part), pickled)
        _write_member(archive, METADATA_KEY, "|u1", len(metadata), bytes(metadata))
    counts = [splits.count(split) for split in SPLITS]
    if min(counts) < _MAGENTA_BATCH_SIZE:
        _logger.warning(
            "The npz file has %d train, %d valid and %d test sketches. Magenta's sketch-rnn fails "
            "(for `valid`, with a division by zero) if one is under its batch_size, %d by default.",
            *counts,
            _MAGENTA_BATCH_SIZE,
        )


def _encode_stroke3(sketch: AnySketch) -> Array:
    points, lengths = flatten_to_points(sketch)
    rows = np.zeros((len(points), 3))
    rows[:, :2] = points
    rows[1:, :2] -= points[:-1]
    rows[np.cumsum(lengths, dtype=int) - 1, 2] = 1
    return rows


def _assign_splits(fields: list[dict[str, Any]]) -> list[str]:
    """Return each sketch's own split; if none has one, hold out an equal fraction of each label."""
    marked = [normalize_split(item.get("split")) for item in fields]
    splits = [split or "train" for split in marked]
    if any(marked):
        return splits
    held_out_count = min(len(fields) // 10, _MAX_HELD_OUT_COUNT)
    if len(fields) >= len(SPLITS) * _MAGENTA_BATCH_SIZE:
        held_out_count = max(held_out_count, _MAGENTA_BATCH_SIZE)
    order = sorted(range(len(fields)), key=lambda index: str(fields[index].get("word")))
    for i in range(1, held_out_count + 1):
        stop = i * len(fields) // held_out_count
        splits[order[stop - 2]], splits[order[stop - 1]] = "valid", "test"
    return splits


def _limit_offsets(arrays: list[Array]) -> list[dict[str, Any]]:
    """Move and scale all `arrays` in place if Magenta would clip an offset of any of them.

    Returns:
        For each array, the "origin" and "scale" that undo this, or an empty dict.
    """

    def find_max_offset() -> float:
        return max((float(np.abs(rows).max(initial=0)) for rows in arrays), default=0)

    if find_max_offset() <= _MAGENTA_MAX_OFFSET:
        return [{}] * len(arrays)
    origins = []
    for rows in arrays:
        origins.append(rows[:, :2].cumsum(axis=0).min(axis=0) if len(rows) else np.zeros(2))
        rows[:1, :2] -= origins[-1]
    # Dividing by a power of two is exact.
    scale = 2.0 ** math.ceil(math.log2(max(find_max_offset() / _MAGENTA_MAX_OFFSET, 1)))
    for rows in arrays:
        rows[:, :2] /= scale
    return [{"origin": origin.tolist(), "scale": scale} for origin in origins]


def _narrow_dtype(rows: Array) -> Array:
    """Return `rows` as int16, sketch-rnn's usual type, if that is exact."""
    integers = rows.astype(np.int16)
    return integers if (integers == rows).all() else rows


def _write_member(archive: zipfile.ZipFile, key: str, dtype: str, size: int, data: bytes) -> None:
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": dtype, "fortran_order": False, "shape": (size,)})
    # A bare ZipInfo has a fixed date, so the same sketches give the same bytes.
    info = zipfile.ZipInfo(f"{key}.npy")
    archive.writestr(info, header.getvalue() + data, zipfile.ZIP_DEFLATED, compresslevel=1)
