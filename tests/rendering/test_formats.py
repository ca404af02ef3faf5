"""SVG, PNG and PDF with the default style."""

import re
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from tests.rendering.samples import CAT, CROSS, CURVES, SVG
from tfbezier import CurveSketch, Sketch, io
from tfbezier.geometry import bezier
from tfbezier.rendering import backend, raster


def test_svg_has_a_path_of_curve_commands_for_each_stroke(write_file):
    paths = ElementTree.parse(write_file(CAT, "a.svg")).iter(f"{SVG}path")
    assert [path.get("d") for path in paths] == [
        "M0 0L100 0Q140 50 100 100C60 130 30 60 0 100",
        "M50 50L50 50",
    ]


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 0), (1, 1e7), (1e9, 0)])
def test_svg_reads_back_as_the_same_curves_at_any_scale(write_file, scale, shift):
    moved = CurveSketch([[curve * scale + shift for curve in s] for s in CAT.strokes])
    (result,) = io.read(write_file(moved, "a.svg"))
    assert [[len(curve) for curve in stroke] for stroke in result.strokes] == [[2, 3, 4], [1]]
    points = np.concatenate(result.strokes[0] + result.strokes[1])
    points = (points - points[0]) * 100 / (points[1, 0] - points[0, 0])
    assert points == pytest.approx(np.concatenate(CURVES[0] + CURVES[1]), abs=0.02)


def test_a_label_stays_text_in_svg(write_file):
    label = '</title><script>&"\x00'
    root = ElementTree.parse(write_file(Sketch(CROSS.strokes, {"word": label}), "a.svg"))
    assert root.find(f".//{SVG}title").text == label.replace("\x00", " ")


def test_the_png_matches_the_svg(write_file):
    sheet = [CAT, CROSS, Sketch([]), Sketch([np.array([[1e7, 1e7]])])]
    pixels = np.asarray(Image.open(write_file(sheet, "a.png", size=600)))
    assert np.array_equal(pixels, raster.rasterize_sketches(sheet, 600))
    strokes = bezier.convert_to_curves(io.read(write_file(sheet, "a.svg", size=600))[0]).strokes
    t = np.linspace(0, 1, 500)
    points = np.concatenate(
        [bezier.evaluate_curve(curve, t) for stroke in strokes for curve in stroke]
    )
    assert pixels[tuple(points.astype(int).T[::-1])].max() < 64
    assert KDTree(points).query(np.argwhere(pixels < 255)[:, ::-1] + 0.5)[0].max() < 2.5
    assert len(np.unique(pixels)) > 100


def test_a_sheet_scales_each_sketch_to_its_cell():
    large = Sketch([stroke * 1000 - 77 for stroke in CROSS.strokes])
    pixels = raster.rasterize_sketches([CROSS, large, CROSS], size=300, columns=3).astype(int)
    assert pixels.shape == (100, 300)
    assert np.abs(pixels[:, :100] - pixels[:, 100:200]).max() <= 2


def test_bands_and_long_strokes_leave_no_seams(monkeypatch):
    whole = raster.rasterize_sketches([CAT] * 2, 300).astype(int)
    thick = raster.rasterize_sketches(CAT, 300, stroke_width=30).astype(int)
    monkeypatch.setattr(raster, "_MAX_BAND_PIXELS", 300 * 7)
    assert np.abs(raster.rasterize_sketches(CAT, 300, stroke_width=30) - thick).max() < 16
    assert np.abs(raster.rasterize_sketches([CAT] * 2, 300) - whole).max() < 16
    monkeypatch.setattr(backend, "_MAX_PATH_POINTS", 5)
    assert np.abs(raster.rasterize_sketches([CAT] * 2, 300) - whole).mean() < 0.2


def test_pdf_is_vector(write_file):
    data = write_file(CAT, "a.pdf", size=300).read_bytes()
    content = zlib.decompress(data.split(b"stream\n")[1])
    assert len(re.findall(rb" c\s", content)) == 2
    assert re.search(rb"MediaBox \[ 0 0 300 ", data)
    assert b"/Subtype /Image" not in data


def test_control_points_are_marked_in_color(write_file):
    pixels = np.asarray(Image.open(write_file(CAT, "a.png", control_points=True))).astype(int)
    colored = np.argwhere(pixels[..., 0] - pixels[..., 2] > 100)
    assert colored[:, 1].max() > np.argwhere(pixels.sum(axis=2) == 0)[:, 1].max() + 30
