"""`tfbezier studio` as a process, with the model on a gRPC server."""

import re
import signal
import subprocess
import sys

import pytest
import tensorflow as tf
from playwright.sync_api import expect

import tfbezier
from tests.export.fake_server import FakePredictor, serve_predictor
from tests.studio.driver import create_circle
from tfbezier.export.signatures import create_generator_signatures
from tfbezier.graphs import trace_function
from tfbezier.inference.endpoints import GeneratorEndpoints

SIGNATURE_NAMES = {"describe", "serving_default", "fit", "complete"}


@pytest.fixture(autouse=True)
def disable_graph_optimizer():
    """Optimizing the fitter's graph takes far longer than the few calls here."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def trace_signature(function, spec):
    return trace_function(lambda **inputs: function(**inputs)).get_concrete_function(**spec)


def test_page_fits_completes_and_samples_through_the_server(open_studio):
    endpoints = create_generator_signatures(GeneratorEndpoints(tfbezier.load_generator("small")))
    signatures = {name: trace_signature(*endpoints[name]) for name in SIGNATURE_NAMES}
    predictor = FakePredictor({1: signatures})
    with serve_predictor(predictor) as address:
        command = [sys.executable, "-m", "tfbezier", "studio", "--port", "0"]
        command += ["--server", address, "--timeout", "120"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                studio = open_studio(re.search(r"http\S+", process.stdout.readline())[0])
                studio.draw_strokes(create_circle())
                expect(studio.page.locator("#count")).to_contain_text("25 points")
                studio.select_alternative("Take completion 1")
                studio.add_sketch()
                sketches = tfbezier.read(studio.download_file("ndjson"))
            finally:
                process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert [sketch.fields["word"] for sketch in sketches] == ["cat", "cat"]
    # The warm-up fits and completes once too.
    expected = ["complete", "complete", "describe", "fit", "fit", "serving_default"]
    assert sorted(predictor.requested_signatures) == expected
