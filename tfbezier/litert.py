"""Running `.tflite` files with LiteRT, without TensorFlow."""

import threading
import zlib
from collections import deque
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.parallel import WORKER_COUNT
from tfbezier.sketch import Array

_CHECKSUM_MARKER = b"tfbezier-crc32"


def append_checksum(content: bytes) -> bytes:
    """Return a TFLite model with a trailing CRC-32, which other readers ignore."""
    return content + _CHECKSUM_MARKER + zlib.crc32(content).to_bytes(4)


class LiteRTModel:
    """The signatures of a `.tflite` file. Up to `WORKER_COUNT` calls run at once.

    Attributes:
        signatures: The names of the signatures.
        has_checksum: Whether the file has a checksum, which has then been verified.
    """

    def __init__(self, path: PathLike) -> None:
        self._path, self._content = path, (content := Path(path).read_bytes())
        # Each concurrent call needs an interpreter, with its own packed copy of the weights.
        self._semaphore = threading.Semaphore(WORKER_COUNT)
        self.has_checksum = content.endswith(_CHECKSUM_MARKER, 0, -4)
        covered = memoryview(content)[: -4 - len(_CHECKSUM_MARKER)]
        if self.has_checksum and zlib.crc32(covered) != int.from_bytes(content[-4:]):
            raise Error(f"{path}: is damaged (its checksum does not match)")
        try:
            self._idle_runners = deque([self._create_runners()])
        except (ValueError, RuntimeError) as error:
            raise Error(f"{path}: is not a TFLite model") from error
        self.signatures = list(self._idle_runners[0])

    def call(self, signature: str, **inputs: Array) -> dict[str, Array]:
        """Return the outputs of `signature` for `inputs`."""
        with self._semaphore:
            try:
                runners = self._idle_runners.pop()
            except IndexError:
                runners = self._create_runners()
            try:
                outputs = dict(runners[signature](**inputs))
            except (ValueError, RuntimeError) as error:
                cause = " ".join(str(error).split())[:200]
                raise Error(f"{self._path}: signature {signature!r} failed ({cause})") from error
            self._idle_runners.append(runners)
        return outputs

    def _create_runners(self) -> dict[str, Any]:
        interpreter = Interpreter(model_content=self._content, num_threads=1)
        interpreter.allocate_tensors()
        names = interpreter.get_signature_list()
        return {name: interpreter.get_signature_runner(name) for name in names}
