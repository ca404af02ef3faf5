"""Opening and downloading files in the page."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage

import tfbezier
from tests.drawings import create_drawings
from tests.studio.driver import create_circle
from tests.tracing.scans import FIGURE, render_coverage

WHISKERS = {
    "word": "cat",
    "box": [-300, 200, 1700, 400],
    "strokes": [{"curves": [[[-300, 300], [400, 380]]]}, {"curves": [[[620, 380], [1400, 300]]]}],
}


def assert_same_picture(image, expected):
    """Compare RGB images, after blurring away the differences in antialiasing."""
    pixels = [np.asarray(i.convert("RGB").resize(expected.size), float) for i in (image, expected)]
    difference = ndimage.gaussian_filter(pixels[0] - pixels[1], (2, 2, 0))[4:-4, 4:-4]
    assert np.ptp(pixels[1]) > 200
    assert abs(difference).max() < 30


def test_downloads_show_what_the_pad_shows_after_a_completion_with_long_whiskers(studio):
    page = studio.page
    page.route("**/api/complete", lambda route: route.fulfill(json=[WHISKERS]))
    studio.draw_strokes(create_circle())
    studio.click_buttons("Red")
    page.get_by_label("Width").fill("10")
    studio.select_alternative("Take completion 1")
    studio.click_buttons("Move", "Rotate left", "Erase", "Page")
    page.locator("#page-color").fill("#ffeecc")
    studio.press_keys("Escape")
    box = page.locator("#paper").bounding_box()
    assert (abs(studio.sample_paths()) < (box["width"] / 2, box["height"] / 2)).all()
    corners = box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]
    shown = Image.open(BytesIO(page.screenshot())).resize((800, 600), box=corners)

    assert_same_picture(Image.open(studio.download_file("PNG", size=1600)), shown)
    svg_page = page.context.new_page()
    svg_page.goto(studio.download_file("SVG", size=800).as_uri())
    screenshot = svg_page.screenshot(clip={"x": 0, "y": 0, "width": 800, "height": 600})
    assert_same_picture(Image.open(BytesIO(screenshot)), shown)


def test_download_options_set_name_size_background_finish_and_animation(studio):
    expect(studio.get_button("Download")).to_be_disabled()
    studio.choose_category("hot air balloon")
    studio.draw_strokes(create_circle())
    studio.click_buttons("Page")
    studio.page.get_by_label("Shape").select_option(label="Portrait, 3:4")
    path = studio.download_file("PNG", size=200, background="Transparent")
    assert path.name == "hot-air-balloon.png"
    image = Image.open(path)
    assert (image.size, image.getpixel((0, 0))[3]) == ((150, 200), 0)
    path = studio.download_file("JPEG", pencil=True, stem="my drawing")
    assert path.name == "my drawing.jpg"
    assert np.asarray(Image.open(path).convert("L"))[:20, :20].std() > 0.5
    assert Image.open(studio.download_file("Animated GIF")).n_frames > 20
    assert "<animate" in studio.download_file("Animated SVG").read_text()
    assert studio.download_file("PDF").read_bytes().startswith(b"%PDF")


def test_ndjson_download_restores_the_scene(studio):
    studio.add_sketch()
    studio.click_buttons("Green")
    studio.add_sketch("Take sketch 2")
    studio.click_buttons("Move", "Rotate right")
    expected = studio.sample_paths()
    path = studio.download_file("ndjson")
    studio.click_buttons("Clear", "Blue")
    studio.open_file(path)
    assert studio.sample_paths() == pytest.approx(expected, abs=0.5)
    expect(studio.strokes.last).to_have_attribute("stroke", "#2f8a4c")
    expect(studio.page.locator("#sketch-list button")).to_have_text(["cat", "cat"])


def test_data_set_offers_its_first_drawings(studio, tmp_path):
    tfbezier.write(create_drawings(15), tmp_path / "shapes.npz")
    studio.open_file(tmp_path / "shapes.npz")
    expect(studio.page.locator("#file-sketches .grid button:enabled")).to_have_count(12)
    studio.add_sketch("Take drawing 12")
    expect(studio.page.locator("#sketch-list button")).to_have_count(2)


def test_dropped_scan_is_traced_and_an_invalid_file_is_reported(studio):
    scan = BytesIO()
    Image.fromarray((255 * (1 - render_coverage(FIGURE))).astype(np.uint8)).save(scan, "png")
    transfer = studio.page.evaluate_handle(
        """(bytes) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File(["<svg"], "broken.svg"));
          transfer.items.add(new File([new Uint8Array(bytes)], "scan.png"));
          return transfer;
        }""",
        list(scan.getvalue()),
    )
    studio.pad.dispatch_event("drop", {"dataTransfer": transfer})
    expect(studio.strokes).to_have_count(len(FIGURE))
    expect(studio.page.get_by_role("alert")).to_contain_text("broken.svg: ")
