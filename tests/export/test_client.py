import logging
import os
import runpy
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse

import tfbezier
from tests.drawings import assert_sketches_close, write_drawings
from tests.export.comparisons import assert_path_has_points, create_polygons
from tests.export.fake_server import (
    MAX_CONCURRENT_CALLS,
    FakePredictor,
    find_free_port,
    serve_export,
    serve_predictor,
)
from tfbezier import Client, Error, Sketch
from tfbezier.cli import run_command
from tfbezier.inference.grpc_messages import parse_response, serialize_request


@pytest.fixture(scope="module")
def signatures(small_export):
    loaded = tf.saved_model.load(str(small_export / "1"))
    yield dict(loaded.signatures)


@pytest.fixture(scope="module")
def address(small_export, signatures):
    with serve_export(small_export, signatures) as address:
        yield address


@pytest.fixture
def predictor(signatures):
    return FakePredictor({1: signatures})


@given(
    numpy_strategies.arrays(
        st.sampled_from(["float32", "float64", "int32", "int64"]),
        numpy_strategies.array_shapes(min_side=0),
    ),
    st.none() | st.integers(0, 2**63 - 1),
)
def test_messages_agree_with_the_generated_classes(array, version):
    content = serialize_request("owls", version, "fit", {"x": array.T})
    request = PredictRequest.FromString(content)
    spec = request.model_spec
    assert (spec.name, spec.signature_name) == ("owls", "fit")
    np.testing.assert_array_equal(tf.make_ndarray(request.inputs["x"]), array.T, strict=True)
    response = PredictResponse(model_spec=spec, outputs={"x": tf.make_tensor_proto(array)})
    outputs, parsed_version = parse_response(response.SerializeToString())
    np.testing.assert_array_equal(outputs["x"], array, strict=True)
    assert parsed_version == version


def test_a_seed_gives_the_same_sketch_over_grpc_in_a_job_of_any_size(address):
    with Client(address) as client:
        sketches = client.sample("Alarm_Clock", 40, seed=4)
        assert_sketches_close(
            sketches[:3], tfbezier.sample("alarm clock", 3, seed=4, model="small")
        )
        assert_sketches_close(sketches[39:], client.sample("alarm clock", seed=4 + (39 << 32)))
    with pytest.raises(Error, match="the client is closed"):
        client.sample("cat")


@pytest.mark.parametrize(
    ("command", "style"), [("complete", {}), ("complete", {"quality": 0.2}), ("vary", {})]
)
def test_commands_give_the_local_result(command, style, address, tmp_path):
    source, output = str(tmp_path / "in.ndjson"), tmp_path / "out.ndjson"
    tfbezier.write(create_polygons(2), source, quickdraw=True)
    options = {"seed": 1, "category": "cat", **style}
    flags = [f"--{name}={value}" for name, value in options.items()]
    assert run_command([command, source, *flags, "-n2", "--server", address, f"-o{output}"]) == 0
    expected = getattr(tfbezier, command)(tfbezier.read(source), n=2, model="small", **options)
    assert_sketches_close(tfbezier.read(output), expected, 0.5)


def test_latent_vectors_are_the_local_ones(address):
    client, drawings = Client(address), create_polygons(2)
    z = client.encode(drawings)
    np.testing.assert_allclose(z, tfbezier.encode(drawings, model="small"), atol=0.02)
    assert_sketches_close(client.decode(z, seed=1), tfbezier.decode(z, seed=1, model="small"))


def test_style_signatures_are_used_only_for_other_styles_than_the_default(predictor):
    with serve_predictor(predictor) as address, Client(address) as client:
        for style in ({}, {"quality": "any"}, {"detail": 0.1}):
            expected = tfbezier.sample("cat", seed=1, model="small", **style)
            assert_sketches_close(client.sample("cat", seed=1, **style), expected)
    expected = ["describe", "serving_default", "sample_with_style", "sample_with_style"]
    assert predictor.requested_signatures == expected


def test_fit_runs_on_the_server_in_requests_under_the_message_limit(predictor):
    line = Sketch([np.column_stack([np.arange(1000.0), np.zeros(1000)])])
    with serve_predictor(predictor) as address:
        fitted = Client(address).fit([line] * 250)
    assert [np.concatenate(s.strokes[0]).tolist() for s in fitted] == [[[0, 0], [999, 0]]] * 250
    assert predictor.requested_signatures == ["fit", "fit"]


def test_the_client_does_not_import_tensorflow(address, tmp_path):
    source = write_drawings(tmp_path / "in.ndjson", 1)
    program = (
        f"import sys, tfbezier; client = tfbezier.Client({address!r}); client.sample('cat');"
        f"client.fit(tfbezier.read({source!r})); assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_example_prints_the_sketch_of_its_seed(address, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["grpc_request.py", address, "cat"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/grpc_request.py"))
    expected = tfbezier.sample("cat", seed=1, temperature=0.3, model="small")
    assert_path_has_points(capsys.readouterr().out, expected[0])


def test_a_client_keeps_its_version_until_the_server_unloads_it(predictor, signatures, caplog):
    with serve_predictor(predictor) as address:
        client, explicit_client = Client(address), Client(address, version=1)
        client.sample("cat")
        predictor.versions[2] = signatures
        client.sample("cat")
        assert client.version == 1
        predictor.versions = {2: signatures, 3: signatures}
        with caplog.at_level(logging.WARNING):
            assert len(client.sample("cat")) == 1
        assert client.version == 3
        assert "version 1 was unloaded" in caplog.text
        with pytest.raises(Error, match="no model 'tfbezier' at version 1"):
            explicit_client.sample("cat")

        text = replace(client.metadata, categories=("cat",)).to_json()
        describe = tf.function(lambda *, row: {"description": tf.constant([text])}, autograph=False)
        describe = describe.get_concrete_function(row=tf.TensorSpec([None], tf.int32))
        predictor.versions = {4: {**signatures, "describe": describe}}
        with pytest.raises(Error, match="other metadata replaced version 3"):
            client.sample("dog")
        assert (client.categories, client.version) == (["cat"], 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model-name", "dodo"], "the server has no model 'dodo'"),
        (["--model-version", "7"], "the server has no model 'tfbezier' at version 7"),
    ],
)
def test_a_missing_model_gives_one_line(options, message, address, capsys, tmp_path):
    output = f"-o{tmp_path}/cat.svg"
    assert run_command(["sample", "cat", "--server", address, *options, output]) == 1
    assert capsys.readouterr().err == f"tfbezier: {address}: {message}\n"
    assert not list(tmp_path.iterdir())


def test_the_message_of_a_failed_assertion_is_passed_on(address):
    zigzag = Sketch([np.column_stack([np.arange(600) * 0.4, np.arange(600) % 2 * 200.0])])
    with pytest.raises(Error, match=rf"^{address}: the drawing is too long: .*moves\)$"):
        Client(address).complete(zigzag, "cat")


def test_a_drawing_longer_than_the_model_varies_as_it_does_locally(address):
    dashes = [[np.array([[x, y], [x + 9.0, y]])] for x, y in 15.0 * np.argwhere(np.ones((17, 17)))]
    drawings = [tfbezier.CurveSketch(dashes), tfbezier.CurveSketch(dashes[::40])]
    expected = tfbezier.vary(drawings, "cat", seed=1, model="small")
    assert_sketches_close(Client(address).vary(drawings, "cat", seed=1), expected)


def test_the_client_waits_for_a_server_that_is_starting(predictor):
    port = find_free_port()
    with ThreadPoolExecutor() as executor:
        future = executor.submit(Client(f"127.0.0.1:{port}").sample, "cat")
        time.sleep(2)
        assert not future.done()
        with serve_predictor(predictor, port=port):
            assert len(future.result()) == 1


def test_a_server_that_never_starts_fails_at_the_deadline():
    with pytest.raises(Error, match="unavailable .*Connection refused"):
        Client(f"127.0.0.1:{find_free_port()}", timeout=0.3).sample("cat")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"address": "127.0.0.1:85000"}, "HOST:PORT"),
        ({"address": 8500}, "HOST:PORT"),
        ({"timeout": None}, "timeout must be"),
        ({"version": "latest"}, "version must be"),
        ({"version": 2**63}, "version must be"),
        ({"tls": os.devnull}, "is not a PEM file"),
    ],
)
def test_invalid_arguments_are_refused_before_connecting(options, message):
    with pytest.raises(Error, match=message):
        Client(**{"address": f"127.0.0.1:{find_free_port()}"} | options)


def test_an_empty_certificate_path_does_not_disable_encryption():
    with pytest.raises(OSError, match="directory"):
        Client(f"127.0.0.1:{find_free_port()}", tls="")


def test_a_slow_server_fails_at_the_deadline():
    finished = threading.Event()
    with serve_predictor(lambda *_: finished.wait(60)) as address:
        with pytest.raises(Error, match=r"no response within 0\.3 s"):
            Client(address, timeout=0.3).sample("cat")
        finished.set()


def test_more_clients_than_server_threads_all_succeed(predictor):
    def predict_slowly(request, context):
        time.sleep(1.5)
        return predictor(request, context)

    client_count = MAX_CONCURRENT_CALLS + 5
    with serve_predictor(predict_slowly) as address, ThreadPoolExecutor(client_count) as executor:
        counts = executor.map(lambda _: len(Client(address).categories), range(client_count))
        assert list(counts) == [345] * client_count


@pytest.mark.parametrize(
    ("code", "failure_count", "message"),
    [
        ("UNAVAILABLE", 4, None),
        ("UNAVAILABLE", 5, r"unavailable \(rejected\)"),
        ("RESOURCE_EXHAUSTED", 7, None),
        ("INTERNAL", 1, "INTERNAL: rejected"),
    ],
)
def test_transient_failures_are_retried(code, failure_count, message, predictor):
    attempts = []

    def predict_after_failures(request, context):
        attempts.append(request)
        if len(attempts) <= failure_count:
            context.abort(grpc.StatusCode[code], "rejected")
        return predictor(request, context)

    with serve_predictor(predict_after_failures) as address:
        if message:
            with pytest.raises(Error, match=message):
                Client(address).sample("cat")
        else:
            assert "cat" in Client(address).categories
    assert len(attempts) == failure_count + (not message)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_trusts_only_the_given_certificate(predictor, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
    subprocess.run(command, check=True, capture_output=True)
    credentials = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    with serve_predictor(predictor, credentials) as address:
        assert "cat" in Client(address, tls=certificate).categories
        with pytest.raises(Error, match="(?i)handshake"):
            Client(address, tls=True, timeout=1).sample("cat")
