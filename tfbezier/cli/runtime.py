"""Process-wide settings. Only the command line applies them; library calls change none."""

import logging
import os
import platform
import signal
import sys


class Terminated(KeyboardInterrupt):
    """Raised on SIGTERM or SIGHUP, so that a command cleans up as it does on Ctrl-C."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def configure_process() -> None:
    """Set TensorFlow's environment and the log handlers. Call it before importing TensorFlow."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # This allocator keeps large buffers. Requesting them from the system for each step takes a
    # third of the time of training and of style transfer.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # It logs two lines for each retry.
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "0":
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")
        for name in ("tensorflow", "absl"):
            logging.getLogger(name).addFilter(lambda record: record.levelno >= logging.ERROR)
        _discard_native_log()
    # Loading the studio's page queues requests, which waitress would report as an overload.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    logger = logging.getLogger("tfbezier")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    for number in signal.Signals:
        # `nohup` ignores SIGHUP, and Windows has none.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _raise_terminated)


def configure_onednn(enabled: bool) -> None:
    """Turn oneDNN on or off, unless the user has set TF_ENABLE_ONEDNN_OPTS.

    oneDNN compiles a kernel for each new shape. That makes sampling in TensorFlow three times as
    slow, but it speeds up LSTM training. Its float32 convolution is very slow on some AVX2 CPUs.
    """
    is_supported = platform.machine().lower() in ("x86_64", "amd64")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", str(int(enabled and is_supported)))


def _raise_terminated(signal_number: int, frame: object) -> None:
    raise Terminated(signal_number)


def _discard_native_log() -> None:
    """Point descriptor 2 at the null device, and `sys.stderr` at a copy of the original.

    TensorFlow and LiteRT write some lines to descriptor 2 at every log level.
    """
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123
        return
    sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, sys.stderr.errors)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
