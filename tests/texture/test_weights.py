import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tfbezier import Error
from tfbezier.texture import save_image
from tfbezier.texture.weights import load_weights


class FailingHandler(BaseHTTPRequestHandler):
    """A proxy that requires authentication, and a hub that truncates each download."""

    def do_CONNECT(self):
        self.send_error(407)

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", "b" * 64)
        self.send_header("Content-Length", "1000")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(bytes(10))

    def log_message(self, *args):
        pass


@pytest.fixture
def server_address():
    with ThreadingHTTPServer(("127.0.0.1", 0), FailingHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("scheme", "cause"), [("https", "407"), ("http", "complete message body")])
def test_failed_download_prints_one_line_with_its_cause(tmp_path, server_address, scheme, cause):
    save_image(np.zeros((16, 16)), tmp_path / "in.png")
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().endswith("_PROXY") and not name.startswith(("HF_", "HUGGING"))
    } | {
        "HF_HOME": str(tmp_path / "hub"),
        "HF_ENDPOINT": f"{scheme}://{server_address}",
        "HTTPS_PROXY": f"http://{server_address}",
    }
    image, output = tmp_path / "in.png", tmp_path / "out.png"
    command = [sys.executable, "-m", "tfbezier", "stylize", image, image, "-o", output]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert process.returncode == 1
    assert len(process.stderr.splitlines()) == 1, process.stderr
    assert process.stderr.startswith("tfbezier: cannot download timm/vgg16.tv_in1k")
    assert cause in process.stderr
    assert not output.exists() and not list(tmp_path.rglob("*.safetensors"))


def test_network_name_selects_the_repository(networks, monkeypatch):
    paths = {"timm/vgg19.tv_in1k": networks["vgg19"]}
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda repo, name: paths[repo] / name)
    assert list(load_weights("VGG-19"))[-1] == "conv5_4"


def test_files_that_are_not_a_vgg_are_refused(networks, tmp_path):
    path = tmp_path / "model.safetensors"
    with pytest.raises(Error, match="is not vgg16, vgg19"):
        load_weights(tmp_path)
    path.write_bytes(b"junk")
    with pytest.raises(Error, match="cannot be read"):
        load_weights(tmp_path)
    tensors = load_file(networks["vgg16"] / path.name)
    for key, message in [("features.1.weight", "is not VGG"), ("features.2.weight", "shape")]:
        save_file(tensors | {key: np.ones(6, "f")}, path)
        with pytest.raises(Error, match=message):
            load_weights(tmp_path)
