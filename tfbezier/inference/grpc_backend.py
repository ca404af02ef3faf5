"""Running a generator on a TF Serving server."""

import json
import logging
import re
import threading
import time
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc
import numpy as np

from tfbezier.errors import Error, extract_assertion_message
from tfbezier.files import PathLike
from tfbezier.inference.grpc_messages import SERVICE_NAME, parse_response, serialize_request
from tfbezier.inference.metadata import ModelMetadata
from tfbezier.ranges import check_integer, check_number
from tfbezier.sketch import Array
from tfbezier.style import MODEL_DEFAULT, STYLE_ATTRIBUTES

_logger = logging.getLogger(__name__)

_MAX_CONCURRENT_CALLS = 3
"""By default a server accepts 4 calls for each CPU, less one, and rejects further ones."""
_RETRY_POLICY = {
    "maxAttempts": 5,
    "initialBackoff": "0.05s",
    "maxBackoff": "1s",
    "backoffMultiplier": 2.5,
    "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"],
}
_METHOD_CONFIG = {
    "name": [{"service": SERVICE_NAME}],
    "waitForReady": True,
    "retryPolicy": _RETRY_POLICY,
}
_CHANNEL_OPTIONS = {
    "grpc.service_config": json.dumps({"methodConfig": [_METHOD_CONFIG]}),
    "grpc.max_receive_message_length": -1,
    # gRPC does not retry a request that is larger than this buffer.
    "grpc.per_rpc_retry_buffer_size": 64 << 20,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
}


class GrpcBackend:
    """A `Backend` for the signatures of a SavedModel. `Client` documents the arguments."""

    def __init__(
        self, address: str, name: str, version: int | None, timeout: float, tls: bool | PathLike
    ) -> None:
        match = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5})", str(address))
        if not match or not 1 <= int(match[1]) <= 65535:
            raise Error(f"a server's address is HOST:PORT, such as localhost:8500, not {address!r}")
        check_number("timeout", timeout, 0.001, 1e6)
        if version is not None:
            check_integer("version", version, 0, 2**63 - 1)
        self.address, self.name, self.version, self.timeout = address, name, version, timeout
        self._follows_latest, self._is_closed = version is None, False
        self._semaphore = threading.Semaphore(_MAX_CONCURRENT_CALLS)
        options = list(_CHANNEL_OPTIONS.items())
        if tls in (False, None):
            self._channel = grpc.insecure_channel(address, options)
        else:
            self._channel = grpc.secure_channel(address, _load_credentials(tls), options)
        self._predict = self._channel.unary_unary(f"/{SERVICE_NAME}/Predict")

    def close(self) -> None:
        """Close the channel, and cancel the calls in progress."""
        self._is_closed = True
        self._channel.close()

    @cached_property
    def metadata(self) -> ModelMetadata:
        """The generator's metadata, requested at its first use."""
        return self._request_metadata()

    def run(self, endpoint: str, **inputs: Array) -> dict[str, Array]:
        signature = "serving_default" if endpoint == "sample" else endpoint
        if "category" in inputs:
            names = [name.encode() for name in ("", *self.metadata.categories)]
            inputs["category"] = np.array(names, object)[inputs["category"]]
        # Format 1 has no signatures with style inputs.
        style = {name: inputs.pop(name) for name in STYLE_ATTRIBUTES if name in inputs}
        if any((x != MODEL_DEFAULT).any() for x in style.values()) and self.metadata.style_defaults:
            signature, inputs = f"{endpoint}_with_style", inputs | style
        version, previous = self.version, vars(self).get("metadata")
        try:
            return self._call_signature(signature, inputs, version)
        except _NotFoundError:
            if not self._follows_latest or version is None:
                raise
        # The server has unloaded the pinned version.
        self.version = None
        if previous is not None:
            self.metadata = self._request_metadata()
            if self.metadata != previous:
                cause = f"a model with other metadata replaced version {version}"
                raise Error(f"{self.address}: {cause}; repeat the call to use it")
        _logger.warning("%s: version %d was unloaded; using the latest", self.address, version)
        return self._call_signature(signature, inputs, self.version)

    def _request_metadata(self) -> ModelMetadata:
        outputs = self.run("describe", row=np.zeros(1, np.int32))
        return ModelMetadata.from_json(outputs["description"][0])

    def _call_signature(
        self, signature: str, inputs: dict[str, Array], version: int | None
    ) -> dict[str, Array]:
        if self._is_closed:
            raise Error(f"{self.address}: the client is closed")
        request = serialize_request(self.name, version, signature, inputs)
        with self._semaphore:
            deadline = time.monotonic() + self.timeout
            while True:
                try:
                    response = self._predict(request, timeout=deadline - time.monotonic())
                    break
                except grpc.RpcError as error:
                    # gRPC allows a policy five attempts, but a busy server gets the whole deadline.
                    is_busy = error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
                    if not is_busy or time.monotonic() >= deadline:
                        raise self._convert_error(error, signature, version) from None
        outputs, served_version = parse_response(response)
        if self.version is None:
            self.version = served_version
        return outputs

    def _convert_error(self, error: Any, signature: str, version: int | None) -> Error:
        code, details = error.code().name, extract_assertion_message(error.details() or "")
        if code == "DEADLINE_EXCEEDED" and (connection_error := self._get_connection_error()):
            code, details = "UNAVAILABLE", connection_error
        if code == "NOT_FOUND":
            suffix = "" if version is None else f" at version {version}"
            return _NotFoundError(f"{self.address}: the server has no model {self.name!r}{suffix}")
        message = {
            "UNAVAILABLE": f"the server is unavailable ({details})",
            "DEADLINE_EXCEEDED": f"the server sent no response within {self.timeout:g} s",
            "FAILED_PRECONDITION": f"the model {self.name!r} has no signature {signature!r}",
            "INVALID_ARGUMENT": details,
        }.get(code, f"{code}: {details}")
        return Error(f"{self.address}: {message}")

    def _get_connection_error(self) -> str | None:
        """Return why the channel is not connected, which a waitForReady call does not report."""
        try:
            self._channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=0.1)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                return extract_assertion_message(error.details())
        return None


def _load_credentials(tls: bool | PathLike) -> grpc.ChannelCredentials:
    if isinstance(tls, bool):
        return grpc.ssl_channel_credentials()
    # gRPC would wait for the deadline with a file of other content, and ignore an empty one.
    if b"-----BEGIN" not in (certificates := Path(tls).read_bytes()):
        raise Error(f"{tls}: is not a PEM file of certificates")
    return grpc.ssl_channel_credentials(certificates)


class _NotFoundError(Error):
    """The server has no such model or version."""
