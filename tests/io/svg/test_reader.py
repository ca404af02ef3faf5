"""Reading SVG: geometry, warnings and limits. test_visibility.py compares with a browser."""

from itertools import pairwise

import numpy as np
import pytest

from tfbezier import Sketch, io
from tfbezier.geometry import bezier
from tfbezier.io.svg import hit_testing

LINE = '<path d="M1 2L3 4" stroke="black"/>'
LINE_CURVES = [[[[1, 2], [3, 4]]]]
OTHER = '<path id="other" class="a b" d="M50 50L60 70" stroke="black" {}/>'
PLAIN = OTHER.format("")


def format_svg(body, attributes='viewBox="0 0 100 100"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}</svg>'


@pytest.fixture
def read_curves(save_file):
    def read(text):
        (sketch,) = io.read(save_file("a.svg", text))
        return [[curve.round(9).tolist() for curve in stroke] for stroke in sketch.strokes]

    return read


@pytest.mark.parametrize(
    "data",
    [
        "M1 1L2 1H3V2C3 3 4 3 4 4S5 5 6 4Q7 3 8 4T10 4S11 5 12 4Z",
        "m1,1 1,0h1v1c0,1 1,1 1,2s1,1 2,0q1-1 2,0t2,0s1,1 2,0z",
        "M01 1.L.2e1+1\nH3.0V2C3 3 4 3 4 4 4 5 5 5 6 4Q7 3 8 4 9 5 10 4C10 4 11 5 12 4L1 1z",
    ],
)
def test_path_commands_give_their_exact_curves(read_curves, data):
    assert read_curves(format_svg(f'<path d="{data}"/>')) == [
        [
            [[1, 1], [2, 1]],
            [[2, 1], [3, 1]],
            [[3, 1], [3, 2]],
            [[3, 2], [3, 3], [4, 3], [4, 4]],
            [[4, 4], [4, 5], [5, 5], [6, 4]],
            [[6, 4], [7, 3], [8, 4]],
            [[8, 4], [9, 5], [10, 4]],
            [[10, 4], [10, 4], [11, 5], [12, 4]],
            [[12, 4], [1, 1]],
        ]
    ]


@pytest.mark.parametrize(
    ("shape", "radii"),
    [
        ('<circle cx="50" cy="40" r="20"/>', (20, 20)),
        ('<ellipse cx="50%" cy="40" rx="10" ry="30"/>', (10, 30)),
        ('<rect x="30" y="30" width="40" height="20" rx="99"/>', (20, 10)),
        ('<path d="M30 40a20 10 0 1040 0a2 1 0 00-40 0"/>', (20, 10)),
        ('<path d="M30 40A10 20 90 0 1 70 40A10 20 -90 0 1 30 40"/>', (20, 10)),
    ],
)
def test_arcs_stay_on_their_ellipse(save_file, shape, radii):
    (sketch,) = io.read(save_file("a.svg", format_svg(shape)))
    (stroke,) = bezier.flatten_sketch(sketch).strokes
    unit = (stroke - (50, 40)) / radii
    assert np.abs(np.hypot(*unit.T) - 1).max() < 1e-4
    assert np.ptp(unit, axis=0) == pytest.approx([2, 2], abs=1e-3)


def test_straight_shapes_subpaths_and_dots(read_curves):
    body = """<line x1="1" x2="1in"/><polyline points="0,0 1,0 1,1"/><polygon points="0 0 2 0 2 2"/>
        <rect x="1" y="1" width="2" height="1"/><path d="M9 9M5 5h0M6 6zm1 1"/>
        <polyline points="8,8"/><rect width="0" height="5"/><path d=""/>"""
    strokes = read_curves(format_svg(body, 'stroke="black" stroke-linecap="round" fill="none"'))
    assert [[curve[-1] for curve in stroke] for stroke in strokes] == [
        [[96, 0]],
        [[1, 0], [1, 1]],
        [[2, 0], [2, 2], [0, 0]],
        [[3, 1], [3, 2], [1, 2], [1, 1]],
        [[5, 5]],
        [[6, 6]],
        [[8, 8]],
    ]


UNIT = '<path id="u" d="M0 0L1 1"/>'
POSITIONED_LINES = [
    format_svg(f'<g transform="translate(1,2)"><a transform="scale(2)">{UNIT}</a></g>'),
    format_svg('<path d="M0 0L2-2" transform="rotate(90 -.5 1.5)"/>'),
    format_svg('<path d="M0 0L0 2" transform="matrix(1 0 0 1 1 2), skewX(45)"/>'),
    format_svg('<path d="M1 2L2 3" style="transform:scale(2);transform-origin:1px 2px"/>'),
    format_svg(UNIT, 'viewBox="-.5 -1 48 48" width="25.4mm" height="72pt"'),
    format_svg(UNIT, 'viewBox="0 -1 10 10" width="22" height="20"'),
    format_svg(
        '<path d="M1 1L3 2"/>', 'viewBox="0 0 9 9" width="9" height="18" preserveAspectRatio="none"'
    ),
    format_svg(f'<svg x="1" y="2" width="4" height="4" viewBox="0 0 2 2">{UNIT}</svg>'),
    format_svg(f'<use xlink:href="#u" x=".5" y="1" transform="scale(2)"/><defs>{UNIT}</defs>'),
    format_svg(
        f'<symbol id="s" viewBox="0 0 1 1">{UNIT}</symbol>'
        '<use href="#s" x="1" y="2" width="2" height="2"/>'
    ),
    format_svg('<path d="M3e9 6e9 9e9 12e9"/>', 'viewBox="0 0 3e11 3e11" width="100"'),
    f'\ufeff<s:svg xmlns:s="http://www.w3.org/2000/svg"><s:{LINE[1:]}</s:svg>',
    f"""\n<?xml version="1.0"?><!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd"
    [<!ENTITY ns "http://www.w3.org/2000/svg">]><svg xmlns="&ns;"><switch>
    <foreignObject requiredExtensions="ai"/><g>{LINE}</g>{PLAIN}</switch></svg>""",
]


@pytest.mark.parametrize("text", POSITIONED_LINES, ids=range(len(POSITIONED_LINES)))
def test_transforms_viewports_and_references_position_the_stroke(read_curves, text):
    assert read_curves(text) == LINE_CURVES


@pytest.mark.parametrize(
    "body",
    [
        '<path d="M1 2L3 4" fill="none" stroke="white"/>',
        '<path d="M1 2L3 4" fill="none"/>',
        '<rect width="100" height="100" fill="white"/><path d="M1 2L3 4"/>',
    ],
)
def test_white_or_unpainted_shapes_are_read_if_there_is_nothing_else(read_curves, body):
    assert read_curves(format_svg(body)) == LINE_CURVES


@pytest.mark.parametrize(
    "color", ["color-mix(in srgb, red, blue)", "var(--undefined)", "canvastext"]
)
def test_a_stroke_of_unresolved_color_is_kept(read_curves, color):
    assert len(read_curves(format_svg(OTHER.format(f'style="stroke:{color}"') + LINE))) == 2


@pytest.mark.parametrize("style", ["opacity:0", "clip-path:inset(50%)"])
def test_an_element_that_an_animation_reveals_is_read(read_curves, style):
    css = f"<style>.a{{{style};animation:show 1s}}@keyframes show{{from{{{style}}}}}</style>"
    assert len(read_curves(format_svg(css + PLAIN + LINE))) == 2


@pytest.mark.parametrize(
    ("name", "expected_bounds"),
    [
        ("skew-one-argument", [[13.64, 10], [50.92, 30]]),
        ("fill-box", [[40, 30], [60, 70]]),
        ("eraser", [[10, 38.45], [70, 61.55]]),
        ("nan-path", [[10, 38.45], [70, 61.55]]),
        ("pressure-segments", [[10, 25], [90, 75]]),
    ],
)
def test_cases_give_one_stroke_in_the_right_position(cases_directory, name, expected_bounds):
    (sketch,) = io.read(cases_directory / f"{name}.svg")
    assert len(sketch.strokes) == 1
    np.testing.assert_allclose(bezier.compute_bounds(sketch), expected_bounds, atol=0.05)


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (
            '\n<path d="M1 2L3 4LNaN 1L9 9" stroke="red"/>',
            "line 2: <path>: is read up to the error",
        ),
        ('<polyline points="1,2 3,4 5" stroke="red"/>', "is read up to the error"),
        (f'<circle r="wide"/>{LINE}', "the invalid r 'wide' is ignored"),
        (f'<g transform="scale(2) spin(3)">{LINE}</g>', "the invalid transform"),
        (
            f'<g clip-path="shape(from 0 0, line to 9px 9px)">{LINE}</g>',
            "clip-path is not supported",
        ),
        (f'<g mask="linear-gradient(red, #0000)">{LINE}</g>', "mask is not supported"),
        (
            f'<clipPath id="c"><foreignObject/></clipPath><g clip-path="url(#c)">{LINE}</g>',
            "clip-path is not supported",
        ),
    ],
)
def test_malformed_values_warn_and_do_not_stop_the_file(read_curves, caplog, body, warning):
    assert read_curves(format_svg(body)) == LINE_CURVES
    assert len(caplog.messages) == 1
    assert warning in caplog.text


def test_omitted_content_is_counted(read_curves, caplog):
    caplog.set_level("INFO")
    read_curves(format_svg(f'<text>a</text><text>b</text><path d="M-9-9h5" stroke="red"/>{LINE}'))
    assert caplog.messages == [
        "Not read: SVG text elements (2), SVG outlines that are wholly or partly invisible (1)"
    ]


@pytest.mark.parametrize(
    ("first", "second", "attributes", "expected_curve_counts"),
    [
        ("M1 1H5", "M5 1V5", "", [2]),
        ("M1 1H5", "M5.01 1V5", "", [2]),
        ("M1 1H3H5", "M5 1H7H9", "", [4]),
        ("M1 1H3H5", "M5 1V3V5", 'stroke-width="2"', [4]),
        ("M1 1H3M3 1H5", "M5 1h0", 'stroke-linecap="round"', [2]),
        ("M1 1H3H5", "M5 1V3V5", "", [2, 2]),
        ("M1 1H5", "M5 1H9", 'stroke="red"', [1, 1]),
        ("M1 1H5", "M6 1H9", "", [1, 1]),
        ("M1 1H5V5Z", "M1 1L0 0", "", [3, 1]),
    ],
)
def test_paths_that_continue_each_other_are_one_stroke(
    read_curves, first, second, attributes, expected_curve_counts
):
    body = f'<path d="{first}"/><path d="{second}" {attributes}/>'
    strokes = read_curves(format_svg(body, 'fill="none" stroke="black"'))
    assert list(map(len, strokes)) == expected_curve_counts
    assert all(a[-1] == b[0] for stroke in strokes for a, b in pairwise(stroke))


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('viewBox="5 5 24 12"', [0, 0, 24, 12]),
        ('viewBox="0 0 24 12" width="1in"', [0, 0, 96, 48]),
        ('width="30" height="40"', [0, 0, 30, 40]),
        ('width="100%" height="100%"', None),
        ("", None),
    ],
)
def test_the_page_is_a_field_if_the_file_states_it(save_file, attributes, expected):
    (sketch,) = io.read(
        save_file("a.svg", format_svg('<path d="M6 6h9" stroke="red"/>', attributes))
    )
    assert sketch.fields.get("page") == expected


def test_touching_strokes_stay_separate_in_a_round_trip(tmp_path):
    strokes = [np.array([[0.0, 0], [9, 0]]), np.array([[9.0, 0], [20, 1]]), np.array([[20.0, 1]])]
    io.write(Sketch(strokes), tmp_path / "a.svg")
    assert len(io.read(tmp_path / "a.svg")[0].strokes) == 3


def test_strokes_are_kept_with_a_warning_past_the_work_limit(read_curves, monkeypatch, caplog):
    monkeypatch.setattr(hit_testing, "_MAX_OPERATIONS", 1)
    assert len(read_curves(format_svg(f'{LINE}<circle r="9" fill="red"/>'))) == 2
    assert "too many overlaps" in caplog.text


def format_nested_uses(levels):
    groups = "".join(
        f'<g id="g{n}">' + f'<use href="#g{n - 1}"/>' * 10 + "</g>" for n in range(1, levels + 1)
    )
    return format_svg(f'<defs><g id="g0">{LINE}</g>{groups}</defs><use href="#g{levels}"/>')


def format_use_chain(link_count):
    uses = "".join(f'<use id="u{n}" href="#u{n + 1}"/>' for n in range(link_count))
    return format_svg(f'<defs>{uses}</defs><use href="#u0"/>')


REFUSED_FILES = [
    (format_svg(f'<g id="a">{LINE}<use href="#a"/></g>'), "used inside itself"),
    (
        format_svg(
            '<clipPath id="c"><path clip-path="url(#c)"/></clipPath><g clip-path="url(#c)"/>'
        ),
        "itself",
    ),
    (format_nested_uses(12), "expands to over the limit"),
    (format_nested_uses(4).replace("L3 4", " " * 10**4), "characters"),
    (format_use_chain(250), "nested"),
    (format_use_chain(5000), "nested"),
    (format_svg("<g>" * 5000 + "</g>" * 5000), "nested past the limit"),
    ('<!DOCTYPE svg [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><svg>&b;</svg>', "holds other entities"),
    (f'<!DOCTYPE svg [<!ENTITY a "{"x" * 10**5}">]><svg>{"&a;" * 10**4}</svg>', "expands too far"),
    ('<!DOCTYPE svg [<!ENTITY a SYSTEM "other.txt">]><svg>&a;</svg>', "is external"),
    (format_svg('<use href="other.svg#a"/>'), "never loaded"),
    (
        format_svg(f"<style>x{' g' * 12}{{opacity:0}}</style>" + "<g>" * 90 + "</g>" * 90),
        "too many steps",
    ),
    (format_svg(f"<style>a{{fill:{'(' * 5000}}}</style>"), "nested too deeply"),
    (format_svg('<path d="M0 0L1e999 1"/>'), "infinite"),
    (
        format_svg(f"<style>{'a,b{&amp; &amp;,&amp; &amp;{' * 20}{'}}' * 20}</style>"),
        "expand too far",
    ),
    (format_svg(LINE)[:-9], "truncated"),
    (
        format_svg('<rect width="100" height="100" fill="white"/><text>hi</text>'),
        "no visible paths",
    ),
]


@pytest.mark.parametrize(
    ("text", "cause"), REFUSED_FILES, ids=[cause for _, cause in REFUSED_FILES]
)
def test_excessive_or_malformed_files_are_refused(get_read_error, text, cause):
    assert cause in get_read_error("a.svg", text)


def test_modest_reuse_is_drawn(read_curves):
    assert read_curves(format_nested_uses(2)) == LINE_CURVES * 100


def test_real_files_match_their_known_strokes(shared_data):
    kana, plane = io.read(
        [
            shared_data / "formats" / f"{name}.svg"
            for name in ("kanjivg-03042", "tu-berlin-airplane")
        ]
    )
    assert [len(stroke) for stroke in kana.strokes] == [3, 3, 6]
    text = (shared_data / "formats" / "tu-berlin-airplane.svg").read_text()
    assert len(plane.strokes) == text.count("<path")
