"""The server's checks of requests and files."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import tfbezier
from tfbezier.geometry.bezier import evaluate_curve
from tfbezier.studio import app, upload
from tfbezier.studio.operations import classify_sketch
from tfbezier.studio.server import create_server

SAMPLE = {"category": "cat", "n": 2}
STROKE = {"curves": [[[0, 0], [90, 40]]], "color": "#000000", "width": 4}
SKETCH = {"matrix": [1, 0, 0, 1, 0, 0], "strokes": [STROKE]}
PAGE = [0, 0, 400, 300]
DOWNLOAD = {"format": "svg", "size": 64, "background": "red", "pageBox": PAGE, "sketches": [SKETCH]}
COMPLETE = {**SAMPLE, "sketch": SKETCH, "visibleBox": PAGE}


@pytest.fixture(scope="module")
def client():
    return app.create_app(tfbezier.load("small")).test_client()


def upload_text(client, name, text):
    return client.post("/api/upload", query_string={"name": name}, data=text)


@pytest.mark.parametrize("path", ["sample", "download", "upload?name=a.svg"])
@pytest.mark.parametrize(
    ("headers", "status", "message"),
    [
        ({"Origin": "http://localhost:9"}, 403, "other origins"),
        ({"Origin": "null"}, 403, "other origins"),
        ({"Host": "other.example"}, 400, "not trusted"),
    ],
)
def test_other_origins_and_hosts_are_refused(client, path, headers, status, message):
    response = client.post(f"/api/{path}", json=SAMPLE, headers=headers)
    assert response.status_code == status
    assert message in response.json["error"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ({"data": "{}", "content_type": "text/plain"}, 415, "application/json"),
        ({"data": "[" * 1_000_000, "content_type": "application/json"}, 400, "nested too deeply"),
        ({"json": {**SAMPLE, "padding": " " * app.MAX_REQUEST_BYTES}}, 413, "2 MiB"),
        ({"json": []}, 400, "JSON object"),
    ],
)
def test_malformed_and_oversized_bodies_are_refused(client, options, status, message):
    response = client.post("/api/sample", **options)
    assert response.status_code == status
    assert message in response.json["error"]


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("sample", {**SAMPLE, "n": 10_000}, '"n" must be an integer from 1 to 64'),
        ("sample", {**SAMPLE, "category": "dodo"}, "unknown category"),
        ("sample", {**SAMPLE, "temperature": "hot"}, '"temperature"'),
        ("sample", {**SAMPLE, "temperature": 10**400}, '"temperature" must be finite'),
        ("fit", {"points": [], "tolerance": 1}, '"points" is empty'),
        ("fit", {"points": [[0, float("nan")]], "tolerance": 1}, "2 finite numbers"),
        ("complete", {**COMPLETE, "visibleBox": [0, 0, 0, 0]}, "positive width"),
        ("complete", {**COMPLETE, "sketch": {**SKETCH, "matrix": [0] * 6}}, "invertible"),
        ("complete", {**COMPLETE, "sketch": {**SKETCH, "strokes": []}}, "at least one stroke"),
        ("download", {**DOWNLOAD, "format": "exe"}, '"format" must be one of'),
        ("download", {**DOWNLOAD, "size": 30_000}, "at most 8,192 px"),
        ("download", {**DOWNLOAD, "background": "<b>"}, "background must be"),
    ],
)
def test_invalid_fields_are_named(client, path, body, message):
    response = client.post(f"/api/{path}", json=body, headers={"Origin": "http://localhost"})
    assert response.status_code == 400
    assert message in response.json["error"]


@pytest.mark.parametrize(("name", "expected"), [("a/b.svg", "a_b.svg: "), ("..", "_: ")])
def test_upload_error_names_the_file_and_no_directory(client, name, expected):
    assert upload_text(client, name, "<svg").json["error"].startswith(expected)


def test_upload_limits(client, monkeypatch):
    record = json.dumps({"curves": [[[[0, 0], [9, 9]]]] * 3}) + "\n"
    assert (
        upload_text(client, "a.ndjson", record * (app.MAX_REQUEST_BYTES // 50)).status_code == 200
    )
    monkeypatch.setattr(upload, "MAX_CURVE_COUNT", 2)
    assert "at most 2 curves" in upload_text(client, "a.ndjson", record).json["error"]
    monkeypatch.setattr(app, "MAX_UPLOAD_BYTES", 10)
    assert upload_text(client, "a.ndjson", record).status_code == 413


def test_curve_of_a_high_degree_arrives_as_joined_cubics(client):
    curve = np.array([[0, 0], [50, 90], [100, 0], [150, 120], [200, 10], [255, 40]])
    response = upload_text(client, "a.ndjson", json.dumps({"curves": [[curve.tolist()]]}))
    cubics = np.array(response.json["sketches"][0]["strokes"][0]["curves"])
    assert cubics.shape[1:] == (4, 2)
    assert (cubics[1:, 0] == cubics[:-1, 3]).all()
    expected = evaluate_curve(curve, np.arange(len(cubics)) / len(cubics))
    assert cubics[:, 0] == pytest.approx(expected, abs=0.2)


def test_suggestions_are_categories_of_the_model():
    pipeline = SimpleNamespace(metadata=SimpleNamespace(categories=("Cat", "my owls", "dog")))
    assert sorted(classify_sketch(pipeline, {"sketch": SKETCH, "n": 3})) == ["Cat", "dog"]


def test_port_in_use_is_an_error(server):
    with pytest.raises(tfbezier.Error, match="choose another with --port"):
        create_server(server.pipeline, server.port)
