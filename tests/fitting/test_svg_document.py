"""Simplifying an SVG changes only path geometry, within the tolerance on the page."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import KDTree

import tfbezier
from tfbezier.cli import run_command
from tfbezier.geometry import bezier
from tfbezier.io.svg import editing, paths

CASES = Path(__file__).parents[1] / "io" / "cases"
TOLERANCE = 1.5


def format_points(x, y, scale=1.0):
    noise = np.random.default_rng(0).normal(0, 0.15, (len(x), 2))
    return " ".join(f"{a:.6f},{b:.6f}" for a, b in (np.column_stack([x, y]) + noise) / scale)


def format_wave(y, scale=1.0):
    x = np.linspace(10, 140, 120)
    return format_points(x, y + 12 * np.sin(x / 14), scale)


def format_ring(x, y, radius):
    angle = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    return format_points(x + radius * np.cos(angle), y + radius * np.sin(angle))


def format_svg(body):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200" fill="none" '
        f'stroke="black">{body}</svg>'
    )


STYLED = format_svg(f"""
<!-- café --><style>.wave{{stroke:#00f;stroke-width:2}} polygon{{fill:#fc0;stroke:none}}</style>
<g transform="scale(100)"><path id='small' class="wave" style="stroke-width:.02"
    d='M{format_wave(20, 100)}'/></g>
<g transform="translate(0 5) scale(.01)" stroke="#f00" stroke-width="200">
  <polyline points="{format_wave(50, 0.01)}"><title>a &amp; b</title></polyline></g>
<polygon points="{format_ring(190, 40, 30)}"/>
<path d="M{format_ring(260, 40, 30)}Z M{format_ring(260, 40, 15)}Z" fill="#080" stroke="none"
    fill-rule="evenodd"/>
<defs><path id="used" d="M{format_wave(0)}"/></defs>
<use href="#used" transform="translate(0 90) scale(.5)"/>
<use href="#used" transform="translate(0 160) scale(2)"/>
<clipPath id="clip"><path d="M{format_ring(190, 100, 20)}Z"/></clipPath>
<rect x="160" y="70" width="60" height="60" fill="#f0f" clip-path="url(#clip)"/>
<circle cx="260" cy="100" r="20"/><text x="90" y="110" fill="black" stroke="none">Text</text>
""")


@pytest.fixture
def simplify(tmp_path):
    def run(content, *args):
        source, destination = tmp_path / "in.svg", tmp_path / "out.svg"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        return tfbezier.simplify_svg(source, destination, *args), destination.read_bytes()

    return run


def remove_geometry(text):
    return re.sub(r"""\s(d|points)=("[^"]*"|'[^']*')""", "", text).replace("polyline", "path")


def sample_outlines(path):
    t = np.linspace(0, 1, 1000)
    strokes = tfbezier.read(path)[0].strokes
    return np.concatenate([bezier.evaluate_curve(c, t) for stroke in strokes for c in stroke])


def test_chromium_shows_the_same_picture_within_the_tolerance(simplify, render_in_chromium):
    report, data = simplify(STYLED, TOLERANCE)
    assert (report.element_count, report.changed_count) == (6, 6)
    assert report.points_after < report.points_before / 4
    assert (report.bytes_before, report.bytes_after) == (len(STYLED.encode()), len(data))
    assert remove_geometry(data.decode()) == remove_geometry(STYLED)
    scale = 4
    images = render_in_chromium([STYLED, data.decode()], (300, 200), scale)
    assert (images[0] != images[1]).any()
    for color in ("0000ff", "ff0000", "ffcc00", "008800", "ff00ff", "000000", "ffffff"):
        masks = [abs(image - list(bytes.fromhex(color))).max(axis=2) < 60 for image in images]
        for mask, other in (masks, masks[::-1]):
            # One more pixel allows for antialiasing.
            assert ndimage.distance_transform_edt(~other)[mask].max() <= TOLERANCE * scale + 1


@pytest.mark.parametrize("tolerance", [0.8, 3])
def test_the_tolerance_holds_on_the_page_under_any_transform(simplify, tmp_path, tolerance):
    body = (
        f'<path transform="matrix(200 9 0 3 0 9)" d="M{format_wave(20, 100)}" stroke-width=".01"/>'
    )
    assert simplify(format_svg(body), tolerance)[0].changed_count == 1
    before, after = (sample_outlines(tmp_path / name) for name in ("in.svg", "out.svg"))
    assert KDTree(before).query(after)[0].max() <= tolerance
    assert KDTree(after).query(before[::50])[0].max() <= tolerance + 0.1


def test_elements_that_would_grow_or_change_meaning_are_untouched(simplify):
    wave = format_wave(50)
    text = format_svg(f"""<path d="M1 1L9 9"/><path d="M30 40a20 20 0 1 0 40 0a20 20 0 1 0-40 0"/>
        <path d="M{wave}" stroke-dasharray="4"/><path d="M{wave}" marker-mid="url(#m)"/>
        <path d="M{wave} LNaN"/><path d="M{wave}" style="d:path('M{wave} 1 1')"/>
        <path id="p" d="M{wave}"/><text><textPath href="#p">a</textPath></text>
        <path d="M{wave}"><animate attributeName="d" to="M0 0"/></path>""")
    report, data = simplify(text, TOLERANCE)
    assert data.decode() == text
    assert report.points_after == report.points_before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_the_encoding_and_prefixes_are_kept(simplify, encoding):
    text = (
        f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
        '<s:svg xmlns:s="http://www.w3.org/2000/svg"><s:title>café</s:title>'
        f'<s:polyline note="a>b" points = "{format_wave(50)}" ></s:polyline ></s:svg>'
    )
    result = simplify(text.encode(encoding), TOLERANCE)[1].decode(encoding)
    assert re.sub(' d="[^"]*"', "", result) == re.sub(' points = "[^"]*"', "", text).replace(
        "polyline", "path"
    )


def test_the_command_changes_only_the_polyline(tmp_path, capsys):
    source, destination = CASES / "styled-page.svg", tmp_path / "out.svg"
    assert run_command(["fit", str(source), "-o", str(destination)]) == 0
    assert remove_geometry(destination.read_text()) == remove_geometry(source.read_text())
    assert re.search(r"14 -> \d+ points, .* 1 of 1 paths", capsys.readouterr().err)


def test_a_pattern_keeps_each_document_and_a_picture_option_redraws(tmp_path):
    sources = [str(CASES / f"{name}.svg") for name in ("styled-page", "eraser")]
    assert run_command(["fit", *sources, "-o", str(tmp_path / "{name}.svg")]) == 0
    assert "Plate 3" in (tmp_path / "styled-page.svg").read_text()
    assert 'stroke="white"' in (tmp_path / "eraser.svg").read_text()
    assert run_command(["fit", sources[0], "--color", "red", "-o", str(tmp_path / "a.svg")]) == 0
    assert "Plate 3" not in (tmp_path / "a.svg").read_text()


def test_pen_segments_are_fitted_as_one_stroke(capfd):
    assert run_command(["fit", str(CASES / "pressure-segments.svg"), "-o", "-"]) == 0
    (stroke,) = json.loads(capfd.readouterr().out)["curves"]
    assert len(stroke) <= 8


def test_a_css_clip_is_not_taken_for_the_geometry_of_its_element(simplify):
    path = f'<path d="M{format_wave(50)}" style="clip-path:circle(40%)"/>'
    plain = simplify(format_svg(path.replace("clip-path", "outline")), TOLERANCE)[1]
    assert simplify(format_svg(path), TOLERANCE)[1] == plain.replace(b"outline", b"clip-path")


@pytest.mark.parametrize(("arguments", "name"), [(("1",), "tolerance"), ((1, "3"), "max_degree")])
def test_an_argument_of_the_wrong_type_is_refused(simplify, arguments, name):
    with pytest.raises(tfbezier.Error, match=f"{name} must be"):
        simplify(STYLED, *arguments)


def test_the_source_is_refused_as_the_destination(tmp_path):
    (path := tmp_path / "a.svg").write_text(STYLED)
    with pytest.raises(tfbezier.Error, match="is also an input"):
        tfbezier.simplify_svg(path, path)


COORDINATE = st.floats(-1e4, 1e4) | st.sampled_from([0, 0.5, -0.5, 10, 100])
SEGMENTS = st.lists(st.lists(st.tuples(COORDINATE, COORDINATE), min_size=1, max_size=3), min_size=1)


@given(SEGMENTS, st.integers(0, 4))
def test_formatted_paths_parse_to_the_rounded_points(segments, decimals):
    starts = [(1.0, 2.0), *(segment[-1] for segment in segments)]
    curves = [np.array([start, *segment], float) for start, segment in zip(starts, segments)]
    path = paths.parse_path(editing.format_path([editing.Subpath(curves, False, decimals)]))
    np.testing.assert_allclose(path.points, np.concatenate(curves).round(decimals), atol=1e-6)
