"""A server with the preset "small", and pages of it in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import tfbezier
from tests.studio.driver import ServerThread, Studio


@pytest.fixture(scope="session")
def server():
    thread = ServerThread(tfbezier.load("small"))
    yield thread
    thread.stop()


# Other test modules start Playwright too, and two instances cannot run in one thread.
@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium")
    if not executable and not os.environ.get("CI"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_studio(browser, tmp_path):
    """Return a function that opens a URL with empty storage. Script errors fail the test."""
    studios = []

    def open_url(url, width=1240, height=800, **options):
        viewport = {"width": width, "height": height}
        context = browser.new_context(viewport=viewport, reduced_motion="reduce", **options)
        studios.append(Studio(context.new_page(), url, tmp_path))
        return studios[-1]

    yield open_url
    for studio in studios:
        studio.page.context.close()
        assert not studio.errors


@pytest.fixture
def studio(open_studio, server):
    return open_studio(server.url)


@pytest.fixture
def phone(open_studio, server):
    return open_studio(server.url, 390, 700, has_touch=True, is_mobile=True)
