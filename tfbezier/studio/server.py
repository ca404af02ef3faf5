"""Serving the studio on the loopback address."""

import os
import socket
import threading
from contextlib import suppress

import numpy as np
import waitress
from waitress.server import BaseWSGIServer

from tfbezier.errors import Error
from tfbezier.inference.pipeline import SketchPipeline
from tfbezier.sketch import Sketch
from tfbezier.studio.app import MAX_UPLOAD_BYTES, create_app

_THREAD_COUNT = 6
"""A browser opens this many connections, so a fit never waits for a thread."""


def create_server(pipeline: SketchPipeline, port: int) -> BaseWSGIServer:
    """Return a server that listens on `port`, or on a free port if that is 0. `run` starts it."""
    app = create_app(pipeline)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise Error(f"cannot listen on port {port} ({cause}); choose another with --port") from None
    return waitress.create_server(
        app, sockets=[listener], threads=_THREAD_COUNT, max_request_body_size=MAX_UPLOAD_BYTES + 1
    )


def start_warm_up(pipeline: SketchPipeline) -> None:
    """Fit and complete a stroke in the background, because the first call of each is slow."""

    def run_calls() -> None:
        # The page reports a failure of its own calls.
        with suppress(Error):
            pipeline.complete(pipeline.fit(Sketch([np.array([[60.0, 60], [120, 40], [180, 90]])])))

    threading.Thread(target=run_calls, daemon=True).start()
