"""Running a Keras generator in this process."""

import threading
from collections.abc import Callable

import tensorflow as tf

from tfbezier.inference.endpoints import GeneratorEndpoints, Tensors, trace_endpoint
from tfbezier.models.generator import Generator
from tfbezier.sketch import Array


class TensorFlowBackend:
    """A `Backend` that traces each endpoint at its first call."""

    def __init__(self, model: Generator) -> None:
        endpoints = GeneratorEndpoints(model)
        self.metadata, self._endpoints = endpoints.metadata, endpoints.get_endpoints()
        self._functions: dict[str, Callable[..., Tensors]] = {}
        self._lock = threading.Lock()

    def run(self, endpoint: str, **inputs: Array) -> dict[str, Array]:
        function, spec = self._endpoints[endpoint]
        with self._lock:
            if endpoint not in self._functions:
                self._functions[endpoint] = trace_endpoint(function, spec)
        tensors = {name: tf.constant(inputs[name], spec[name].dtype) for name in spec}
        return {name: x.numpy() for name, x in self._functions[endpoint](**tensors).items()}
