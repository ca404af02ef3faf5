"""Fixtures that all tests share."""

import base64
import os
import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

# The settings of the command line, which must precede the import of TensorFlow.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# Hypothesis also draws constants from the modules imported so far. The examples would then depend
# on which tests a worker has run, despite the seed.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session")
def shared_data():
    """The directory of public data beside the checkout; skips where it is absent."""
    directory = Path(__file__).parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return directory


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["TFBEZIER_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def in_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def render_in_chromium():
    """Return a function that renders SVG texts on white, as RGB arrays of `size` * `scale`."""
    from PIL import Image
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium")
    if not executable and not os.environ.get("CI"):
        pytest.skip("needs chromium")

    def render(texts, size, scale):
        images = "".join(
            f'<div style="height:{size[1]}px;overflow:hidden"><img src="data:image/svg+xml;base64,'
            f'{base64.b64encode(text.encode()).decode()}" style="display:block"></div>'
            for text in texts
        )
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=executable)
            viewport = {"width": size[0], "height": size[1] * len(texts)}
            page = browser.new_page(viewport=viewport, device_scale_factor=scale, locale="en-US")
            page.set_content(f'<body style="margin:0">{images}</body>')
            screenshot = Image.open(BytesIO(page.screenshot())).convert("RGB")
        return np.split(np.asarray(screenshot), len(texts))

    return render
