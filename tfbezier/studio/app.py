"""The studio's Flask application: routes, limits and origin checks."""

from typing import Any

import flask
from werkzeug.exceptions import HTTPException

from tfbezier.errors import Error
from tfbezier.inference.pipeline import SketchPipeline
from tfbezier.io.sources import FORMATS
from tfbezier.studio.download import create_download
from tfbezier.studio.messages import Message
from tfbezier.studio.operations import OPERATIONS
from tfbezier.studio.upload import read_upload
from tfbezier.style import DEFAULT_STRENGTH

MAX_REQUEST_BYTES = 2 << 20
MAX_SCENE_BYTES = 32 << 20
MAX_UPLOAD_BYTES = 128 << 20
"""Admits the simplified Quick, Draw! file of a typical category, which is streamed to disk."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(pipeline: SketchPipeline) -> flask.Flask:
    """Return the application, which samples and fits with `pipeline`."""
    app = flask.Flask(__name__)
    # With DNS rebinding, another site reaches a loopback port under its own Host.
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=["127.0.0.1", "localhost"]
    )
    app.before_request(_refuse_other_origins)
    app.after_request(_add_headers)
    app.register_error_handler(Error, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(HTTPException, _format_http_error)
    configuration = {
        "categories": pipeline.categories,
        "temperature": pipeline.metadata.temperature,
        "strength": DEFAULT_STRENGTH,
        "styleDefaults": pipeline.metadata.style_defaults,
        "extensions": [*FORMATS, ".gz"],
        "maxUploadBytes": MAX_UPLOAD_BYTES,
    }

    @app.get("/")
    def get_page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/configuration")
    def get_configuration() -> Message:
        return configuration

    @app.post(f"/api/<any({', '.join(OPERATIONS)}):name>")
    def run_operation(name: str) -> Any:
        return OPERATIONS[name](pipeline, _parse_request())

    @app.post("/api/upload")
    def upload_file() -> Message:
        flask.request.max_content_length = MAX_UPLOAD_BYTES
        return read_upload(pipeline, flask.request.stream, flask.request.args["name"])

    @app.post("/api/download")
    def download_file() -> flask.Response:
        flask.request.max_content_length = MAX_SCENE_BYTES
        content = create_download(_parse_request())
        return flask.Response(content, mimetype="application/octet-stream")

    return app


def _refuse_other_origins() -> None:
    origin = flask.request.headers.get("Origin")
    if origin not in (None, f"http://{flask.request.host}"):
        flask.abort(403, "requests from other origins are refused")


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    return response


def _format_http_error(error: HTTPException) -> tuple[Message, int]:
    if error.code == 413:
        limit = (flask.request.max_content_length or 0) >> 20
        return {"error": f"the drawing is too large: this request has a limit of {limit} MiB"}, 413
    return {"error": error.description}, error.code or 500


def _parse_request() -> Message:
    try:
        request = flask.request.get_json()
    except RecursionError:
        raise Error("the request is nested too deeply") from None
    if not isinstance(request, dict):
        raise Error("the request must be a JSON object")
    return request
