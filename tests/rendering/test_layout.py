"""The style and page options, and scenes."""

import re
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.rendering.samples import (
    CAT,
    CROSS,
    CURVES,
    INKSCAPE,
    SVG,
    compute_mask_bounds,
    read_pixels,
)
from tfbezier import CurveSketch, Error, Scene, Sketch, io
from tfbezier.geometry import bezier
from tfbezier.rendering import raster


def read_pdf_content(path):
    data = path.read_bytes()
    size = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+) ", data).groups()
    return np.array(size, float), zlib.decompress(data.split(b"stream\n")[1])


@pytest.mark.parametrize(
    ("page_size", "millimeters"),
    [("A4", (210, 297)), ("letter-landscape", (279.4, 215.9)), ("12.5x8cm", (125, 80))],
)
def test_svg_and_pdf_have_the_physical_size_width_and_margin(write_file, page_size, millimeters):
    options = {"page_size": page_size, "stroke_width": 0.5, "margin": "1cm"}
    path = write_file(CROSS, "a.svg", **options)
    root = ElementTree.parse(path).getroot()
    assert [root.get("width"), root.get("height")] == [f"{side}mm" for side in millimeters]
    assert root.get("viewBox") == "0 0 {} {}".format(*millimeters)
    assert root.find(f"{SVG}g/{SVG}g").get("stroke-width") == "0.5"
    half_side = min(millimeters) / 2 - 10.25
    expected = np.divide(millimeters, 2) + [[-half_side], [half_side]]
    svg_bounds = np.array(bezier.compute_bounds(io.read(path)[0])) * 25.4 / 96
    assert svg_bounds == pytest.approx(expected, abs=0.01)

    size, content = read_pdf_content(write_file(CROSS, "a.pdf", **options))
    assert size * 25.4 / 72 == pytest.approx(millimeters)
    assert float(re.search(rb"(\S+) w\s", content)[1]) * 25.4 / 72 == pytest.approx(0.5)
    points = np.array(re.findall(rb"(\S+) (\S+) [ml]\s", content), float) * 25.4 / 72
    assert np.array([points.min(axis=0), points.max(axis=0)]) == pytest.approx(expected, abs=0.01)


def test_a_physical_width_holds_without_a_page_size(write_file):
    _, content = read_pdf_content(write_file(CROSS, "a.pdf", stroke_width="3pt"))
    assert float(re.search(rb"(\S+) w\s", content)[1]) == pytest.approx(3)
    pixels = raster.rasterize_sketches(CROSS, stroke_width="0.25in")
    assert (pixels[:, 100] < 128).sum() == 24


def test_size_sets_the_resolution_of_a_physical_page(write_file):
    path = write_file(CROSS, "a.png", page_size="2x1in", size=600, stroke_width="0.1in", margin=0)
    with Image.open(path) as image:
        assert image.size == (600, 300)
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert (read_pixels(path)[:, 200] < 128).sum() == 30


@given(st.integers(1, 12), st.integers(0, 20), st.sampled_from([None, 2, 9]), st.booleans())
def test_strokes_reach_the_margin_and_never_cross_it(count, margin, stroke_width, has_page):
    options = {"page_size": "160x120px"} if has_page else {"size": 160}
    pixels = raster.rasterize_sketches(
        [CROSS] * count, margin=margin, stroke_width=stroke_width, **options
    )
    left, top, right, bottom = compute_mask_bounds(pixels < 235)
    assert min(left, top, pixels.shape[1] - right, pixels.shape[0] - bottom) == margin


def test_color_and_background(write_file):
    pixels = read_pixels(write_file(CROSS, "a.png", color="rgb(200 0 50)", background="#102030"))
    assert [pixels[0, 0].tolist(), pixels[256, 256].tolist()] == [[16, 32, 48], [200, 0, 50]]
    pixels = read_pixels(write_file(CROSS, "a.png", color="#ff000080", background="none"))
    assert [pixels[0, 0, 3], pixels[256, 256].tolist()] == [0, [255, 0, 0, 128]]
    _, content = read_pdf_content(write_file(CROSS, "a.pdf", color="blue", background="red"))
    assert re.search(rb"1\s0\s0\srg.*0\s0\s1\sRG", content, re.DOTALL)
    assert "background" not in CROSS.to_svg(background="none")


def test_the_background_is_not_read_back_as_a_stroke(write_file):
    (sketch,) = io.read(write_file(CROSS, "a.svg", color="white", background="black"))
    assert len(sketch.strokes) == 2


def test_measured_widths_are_used_unless_a_width_is_given():
    sketch = Sketch(CROSS.strokes, {"stroke_widths": [2, 0.5]})
    pixels = raster.rasterize_sketches(sketch, 1200, margin=0)
    assert (pixels[:, 200] < 128).sum() == pytest.approx(200, abs=3)
    assert (pixels[200] < 128).sum() == pytest.approx(50, abs=2)
    paths = ElementTree.fromstring(sketch.to_svg()).iter(f"{SVG}path")
    assert [path.get("stroke-width") for path in paths] == ["2", "0.5"]
    assert sketch.to_svg(stroke_width=3) == CROSS.to_svg(stroke_width=3)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.svg", {"color": '"/><script>'}, "color must be a CSS name"),
        ("a.svg", {"background": "#0008"}, "opaque color or none"),
        ("a.svg", {"stroke_width": 0}, "greater than 0"),
        ("a.svg", {"stroke_width": float("nan")}, "non-negative number"),
        ("a.svg", {"margin": "-1mm"}, "non-negative number"),
        ("a.svg", {"page_size": "210x297"}, "WxH with one unit"),
        ("a.svg", {"page_size": "0x10mm"}, "page size must be from"),
        ("a.svg", {"page_size": "a6", "margin": 60}, "leave no area"),
        ("a.gif", {"size": 3000}, "at most 2,048 px"),
        ("a.jpg", {"background": "none"}, "use .png"),
        ("a.ndjson", {"color": "red"}, "need a picture format"),
    ],
)
def test_invalid_options_are_refused(write_file, tmp_path, name, options, message):
    with pytest.raises(Error, match=message):
        write_file(CROSS, name, **options)
    assert not list(tmp_path.iterdir())


def test_a_scene_scales_and_rotates_about_the_center():
    scene = Scene()
    scene.add(Sketch([np.array([[0.0, 0], [10, 0]])]), position=(100, 50), size=20, rotation=90)
    scene.add(CAT)
    line, cat = scene
    assert line.strokes[0] == pytest.approx(np.array([[100, 40], [100, 60]]))
    assert [[curve.tolist() for curve in stroke] for stroke in cat.strokes] == CURVES


def test_each_sketch_of_a_scene_is_an_inkscape_layer_with_its_style():
    scene = Scene((0, 0, 297, 210))
    scene.add(CAT, color="red", stroke_width=2)
    scene.add(CROSS, name='<sky & "sun">')
    svg = scene.to_svg(page_size="a4-landscape", color="blue", stroke_width="0.3mm")
    layers = ElementTree.fromstring(svg).findall(f"{SVG}g[@{INKSCAPE}groupmode='layer']")
    assert [layer.get(f"{INKSCAPE}label") for layer in layers] == ["1 cat", '<sky & "sun">']
    assert [layer[0].attrib for layer in layers] == [
        {"stroke": "#ff0000", "stroke-width": "2"},
        {"stroke": "#0000ff", "stroke-width": "0.3"},
    ]
    assert layers[1][0][0].get("d") == "M0 5L10 5"


@pytest.mark.parametrize("options", [{"stroke_width": 1e12}, {"scale": 1e12}])
def test_a_layer_far_larger_than_the_view_box_is_refused(options):
    scene = Scene((0, 0, 1, 1))
    scene.add(CROSS, **options)
    with pytest.raises(Error, match="layer 1 sketch: .* px"):
        raster.rasterize_sketches(scene)


def test_the_view_box_fixes_the_picture_and_clips_at_the_margin():
    scene = Scene((2, 4, 4, 2))
    assert raster.rasterize_sketches(scene, 40).shape == (20, 40)
    scene.add(CROSS, stroke_width=1)
    pixels = raster.rasterize_sketches(scene, 60, margin=10)
    assert compute_mask_bounds(pixels < 128) == [10, 10, 50, 30]
    assert np.flatnonzero(pixels[11] < 128).tolist() == list(range(35, 45))


def test_scenes_in_one_html_page_keep_their_own_clip_paths():
    scenes = [Scene((0, 0, width, 10)) for width in (10, 20)]
    assert len({re.search('clipPath id="(.*?)"', s.to_svg(margin=9))[1] for s in scenes}) == 2


def test_strokes_may_be_lists_or_empty():
    sketch = Sketch([[], *(stroke.tolist() for stroke in CROSS.strokes)])
    assert sketch.to_svg() == CROSS.to_svg()
    Scene().add(sketch)


@pytest.mark.parametrize("sketch", [None, Sketch([np.ones((2, 3))]), CurveSketch(CROSS.strokes)])
def test_an_invalid_sketch_is_refused(write_file, sketch):
    with pytest.raises(Error, match="expected a Sketch|must have shape"):
        write_file(sketch, "a.png")
    with pytest.raises(Error, match="expected a Sketch|must have shape"):
        Scene().add(sketch)
