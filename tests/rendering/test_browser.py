"""Chromium shows the SVG as the PNG and the GIF show the same page."""

import io
import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from tests.rendering.samples import CAT, CROSS, read_frames, read_pixels
from tfbezier import CurveSketch, Scene
from tfbezier.geometry.morph import morph_sketches

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs chromium")


@pytest.fixture(scope="module")
def take_screenshot():
    def take(path, seconds=0):
        page.set_content(f"<body style='margin:0'>{path.read_text()}")
        svg = page.locator("svg")
        svg.evaluate("(svg, t) => { svg.pauseAnimations(); svg.setCurrentTime(t); }", seconds)
        return read_pixels(io.BytesIO(svg.screenshot()), "RGB")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        yield take


def assert_images_match(actual, expected):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).mean() < 1
    assert np.abs(actual - expected).max() < 128


@pytest.mark.parametrize("options", [{"page_size": "4x3in", "margin": "0.25in"}, {"size": 300}])
def test_a_styled_scene_matches_its_png(take_screenshot, write_file, options):
    scene = Scene((-10, -10, 200, 100))
    scene.add(CAT, color="gold", stroke_width=6, rotation=20)
    scene.add(CROSS, size=150, position=(120, 40), color="#ff000080", stroke_width="3mm")
    scene.add(CurveSketch(CAT.strokes, {"stroke_widths": [3, 20]}), position=(150, 50), scale=0.5)
    options = options | {"background": "navy", "color": "white"}
    actual = take_screenshot(write_file(scene, "a.svg", **options))
    assert_images_match(actual, read_pixels(write_file(scene, "a.png", **options)))


def test_the_animated_svg_plays_the_frames_of_the_gif(take_screenshot, write_file):
    morph = morph_sketches(CAT, CROSS.transform(np.eye(2) * 10), 4)
    path = write_file(morph, "a.svg", animate=True, size=200, stroke_width=4)
    frames = read_frames(write_file(morph, "a.gif", size=200, stroke_width=4), "RGB")
    for seconds, frame in zip((0, 1, 1.5, 2.5), frames, strict=True):
        assert_images_match(take_screenshot(path, seconds), frame)
