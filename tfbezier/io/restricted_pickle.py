"""Reading a pickled array of arrays without calling anything that the file names.

NumPy's own unpickling trusts its input, so the pickle is loaded into inert placeholders, and each
array is then made from its checked bytes.
"""

import io
import math
import pickle
import pickletools
import re
from functools import partial
from typing import Any

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.sketch import Array

_ALLOWED_CONTENT = "only NumPy arrays of numbers are unpickled"
_MAX_ITEMS, _MAX_OPCODES = 1_000_000, 32_000_000
_MAX_OPCODES_PER_ITEM = 80  # NumPy writes about 25, or 50 where each array has a dtype of its own.
_ALLOWED_GLOBALS = re.compile(
    r"numpy\._?core\.(multiarray|_multiarray_umath)\._reconstruct|numpy\.(ndarray|dtype)|"
    r"_codecs\.encode"
)
_ALLOWED_OPCODES = re.compile(
    r"PROTO|FRAME|STOP|MARK|(STACK_)?GLOBAL|REDUCE|BUILD|MEMOIZE|(LONG_)?BIN(PUT|GET)|NONE|"
    r"NEW(TRUE|FALSE)|BININT[12]?|LONG1|(SHORT_)?BIN(STRING|BYTES|UNICODE)|(EMPTY_)?TUPLE[123]?|"
    r"EMPTY_LIST|APPENDS?|BINFLOAT"
)
_ARGUMENT_BYTES = {
    ord(opcode.code): opcode.arg.n if opcode.arg else 0
    for opcode in pickletools.opcodes
    if _ALLOWED_OPCODES.fullmatch(opcode.name)
}
_MEMO_PUT, _FRAME, _STOP = pickle.LONG_BINPUT + pickle.FRAME + pickle.STOP
_DTYPES = {
    order + code: np.dtype(order + code)
    for order in "<>|="
    for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
}
_decode_integer = partial(int.from_bytes, byteorder="little")


class _Placeholder:
    """Stores the first constructor argument and the state of an array or a dtype."""

    __slots__ = ("argument", "state")

    def __init__(self, argument: Any, shape: Any = None, flag: Any = None) -> None:
        self.argument = argument

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        path = f"{module}.{name}"
        if not _ALLOWED_GLOBALS.fullmatch(path):
            raise Error(f"holds a pickled {path[:80]!r}; {_ALLOWED_CONTENT}")
        return _Placeholder


def load_arrays(data: bytes, shape: tuple[int, ...]) -> list[Array] | Array:
    """Return the numeric arrays in the pickle of a NumPy object array of `shape`.

    From arrays of equal length NumPy makes one of more dimensions, which holds plain numbers.
    """
    count = math.prod(shape)
    if count > _MAX_ITEMS:
        raise Error(f"is over the limit of {_MAX_ITEMS:,} pickled items")
    try:
        _check_opcodes(data, min(_MAX_OPCODES_PER_ITEM * (count + 2), _MAX_OPCODES))
        items = _Unpickler(io.BytesIO(data), encoding="latin1").load().state[-1]
        if not isinstance(items, list) or len(items) != count:
            raise TypeError
        if len(shape) == 1:
            return _build_arrays(items)
        if not {int, float}.issuperset(map(type, items)):
            raise TypeError
        return np.array(items, np.float64).reshape(shape)
    except Error:
        raise
    except Exception:  # `pickle` does not restrict the exceptions that a corrupt file causes.
        raise Error(f"holds a corrupt pickle or other objects; {_ALLOWED_CONTENT}") from None


def _check_opcodes(data: bytes, max_opcode_count: int) -> None:
    """Raise for opcodes that would allocate by a number in the file instead of by its size."""
    position = 0
    for opcode_index in range(max_opcode_count):
        opcode = data[position]
        position += 1
        size = _ARGUMENT_BYTES.get(opcode)
        if size == 0:
            if opcode == _STOP:
                return
        elif size is None:
            break
        elif size > 0:
            position += size
            if opcode in (_MEMO_PUT, _FRAME):
                argument = _decode_integer(data[position - size : position])
                if argument > (opcode_index if opcode == _MEMO_PUT else len(data)):
                    break
        elif size == pickletools.TAKEN_FROM_ARGUMENT1:
            position += 1 + data[position]
        elif size == pickletools.UP_TO_NEWLINE:  # A module and a name, a line each.
            position = data.index(b"\n", data.index(b"\n", position) + 1) + 1
        else:
            position += 4 + _decode_integer(data[position : position + 4])
    raise pickle.UnpicklingError


def _build_arrays(items: list[Any]) -> list[Array]:
    arrays = []
    size = 0
    for item in items:
        arrays.append(_build_array(item))
        # A pickle can refer to one large array many times.
        size += arrays[-1].nbytes
        if size > limits.MAX_ARCHIVE_BYTES:
            raise Error(f"is over the limit of {limits.MAX_ARCHIVE_BYTES >> 20:,} MiB")
    return arrays


def _build_array(item: Any) -> Array:
    _, shape, dtype, fortran_order, data = item.state
    # Protocol 2 has no bytes, and calls `_codecs.encode` for them.
    if isinstance(data, _Placeholder):
        data = data.argument
    if isinstance(data, str):
        data = data.encode("latin1")
    order, code = dtype.state[1], dtype.argument
    flat = np.frombuffer(data, _DTYPES["".join((order, code))])
    return flat.reshape(shape, order="F" if fortran_order else "C")


def dump_arrays(arrays: Array) -> bytes:
    """Return a pickle of the object array `arrays` that both NumPy 1 and NumPy 2 load."""
    # sketch-rnn runs on NumPy 1, which has no `numpy._core`; NumPy 2 still accepts the old name.
    return pickle.dumps(arrays, protocol=3).replace(b"cnumpy._core.", b"cnumpy.core.", 1)
