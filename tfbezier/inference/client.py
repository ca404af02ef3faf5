"""The client of a TF Serving server that holds a tfbezier export."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Self

from tfbezier.files import PathLike
from tfbezier.inference.grpc_backend import GrpcBackend
from tfbezier.inference.grpc_messages import DEFAULT_MODEL_NAME
from tfbezier.inference.pipeline import SketchPipeline
from tfbezier.sketch import AnySketch, CurveSketch


class Client(SketchPipeline):
    """A `SketchPipeline` on a server, over gRPC. Large jobs go in requests of 3 MB or less.

    Args:
        address: HOST:PORT of the server's gRPC port.
        name: The model's name on the server.
        version: The model's version. By default, the latest at the first request, for as long as
            the server keeps it loaded.
        timeout: The deadline of each request in seconds. Until then, the client waits for a server
            that is starting, and retries one that is busy.
        tls: True encrypts and trusts the system's certificate authorities; the path of a PEM file
            trusts its certificates instead.

    Example:
        >>> with Client("localhost:8500") as client:
        ...     cats = client.sample("cat", n=16, seed=1)
    """

    backend: GrpcBackend

    def __init__(
        self,
        address: str,
        name: str = DEFAULT_MODEL_NAME,
        version: int | None = None,
        timeout: float = 30.0,
        tls: bool | PathLike = False,
    ) -> None:
        super().__init__(GrpcBackend(address, name, version, timeout, tls))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def version(self) -> int | None:
        """The version in use, or None before the first response."""
        return self.backend.version

    def close(self) -> None:
        """Close the connection."""
        self.backend.close()

    def fit_stream(
        self, sketches: Iterable[AnySketch], tolerance: float | None = None, max_degree: int = 3
    ) -> Iterator[CurveSketch]:
        """As `tfbezier.fit_stream`, on the server."""
        from tfbezier.fitting import fit_stream

        return fit_stream(sketches, tolerance, max_degree, run=partial(self.backend.run, "fit"))
