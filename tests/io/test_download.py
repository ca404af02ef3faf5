"""Downloading categories, from a loopback server."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tfbezier import Error, io
from tfbezier.io import download
from tfbezier.io.quickdraw_categories import QUICKDRAW_CATEGORIES

BODY = b'{"drawing":[[[0,1],[2,3]]]}\n' * 3
RESPONSES = {  # Status, body, and the length that the header states.
    "/alarm%20clock.ndjson": (200, BODY, len(BODY)),
    "/The%20Mona%20Lisa.ndjson": (200, BODY, None),
    "/t-shirt.ndjson": (200, BODY, None),
    "/cat.ndjson": (200, BODY, len(BODY) + 9),
    "/dog.ndjson": (200, BODY[:-9], None),
    "/owl.ndjson": (200, b"<html>Sign in</html>", None),
    "/bee.ndjson": (200, BODY + BODY[:-9] + BODY, None),
    "/pig.ndjson": (503, b"", 0),
}


@pytest.fixture(autouse=True)
def requested_paths(monkeypatch, tmp_path):
    """Serve RESPONSES, and yield the list of requested paths."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            status, body, length = RESPONSES.get(self.path, (404, b"", 0))
            self.send_response(status)
            if length is not None:
                self.send_header("Content-Length", length)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv(download.URL_VARIABLE, f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("TFBEZIER_CACHE", str(tmp_path / "cache"))
        monkeypatch.chdir(tmp_path)
        yield paths
        server.shutdown()


def test_a_category_is_downloaded_once_under_any_spelling(requested_paths):
    paths = download.resolve_categories(["Alarm_Clock", "alarm clock"])
    assert requested_paths == ["/alarm%20clock.ndjson"]
    assert [sketch.fields["word"] for sketch in io.read(paths)] == ["alarm clock"] * 6


def test_names_with_capitals_or_hyphens_are_found():
    assert [p.read_bytes() for p in download.resolve_categories(["the_mona_lisa", "T shirt"])] == [
        BODY
    ] * 2


def test_paths_pass_through(requested_paths, tmp_path):
    (tmp_path / "owls").mkdir()
    data = ["owls", "-", "missing.ndjson", "../cat", "cat/", "..", "cat?x=1", "cat\n"]
    assert download.resolve_categories(data) == data
    assert requested_paths == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("zebra", "status 404"),
        ("cat", "truncated"),
        ("dog", "truncated"),
        ("bee", "truncated"),
        ("owl", "not Quick, Draw! ndjson"),
        ("pig", "status 503"),
    ],
)
def test_a_failed_download_leaves_nothing(tmp_path, name, cause):
    with pytest.raises(Error, match=f"^{name}: .*{cause}"):
        download.resolve_categories([name])
    assert list((tmp_path / "cache" / "quickdraw").iterdir()) == []


@pytest.mark.parametrize(
    ("name", "cause"), [("client_logos", "category$"), ("cats", "did you mean 'cat'")]
)
def test_other_names_are_refused_without_a_request(requested_paths, name, cause):
    with pytest.raises(Error, match=cause):
        download.resolve_categories(["alarm clock", name])
    assert requested_paths == []


def test_the_categories_are_those_of_the_dataset(shared_data):
    names = {path.name.split(".")[0] for path in (shared_data / "quickdraw/test").iterdir()}
    assert {name.lower() for name in QUICKDRAW_CATEGORIES} == names
    assert len(QUICKDRAW_CATEGORIES) == 345
