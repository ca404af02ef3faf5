"""The strokes that are read are those that Chromium shows."""

from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from tfbezier import io
from tfbezier.geometry import bezier

SCALE = 2
MAX_DISTANCE = 2.5
"""In px: half a stroke's width, plus antialiasing."""

LINE = '<path id="p" class="a b" d="M20 30L70 60" {}/>'
PLAIN = LINE.format("")
DISC = '<circle cx="45" cy="45" r="20" stroke="none" {}/>'
LEFT_HALF = '<rect width="45" height="100" stroke="none" {}/>'
FONT = 'style="font:bold 70px DejaVu Sans"'
WHITE_PAGE = '<rect width="100" height="100" fill="white" stroke="none"/>'


def apply_style(declarations):
    return LINE.format(f'style="{declarations}"')


def apply_css(css, body=PLAIN):
    return f"<style>{css}</style>{body}"


def apply_clip(content, body=PLAIN, attributes=""):
    return f'<clipPath id="c" {attributes}>{content}</clipPath><g clip-path="url(#c)">{body}</g>'


def apply_mask(content, attributes=""):
    return f'<mask id="m" {attributes}>{content}</mask><g mask="url(#m)">{PLAIN}</g>'


def clip_disc(clip_path):
    return DISC.format(f'fill="red" style="clip-path:{clip_path}"')


def format_gradient(last_stop):
    return (
        f'<linearGradient id="s"><stop stop-color="red"/><stop offset="1" {last_stop}/>'
        '</linearGradient><linearGradient id="g" href="#s"/>'
    )


def format_eraser(data, attributes='stroke-width="12"'):
    return f'<path d="{data}" stroke="white" {attributes}/>'


# Each is the body of a file that also has one blue line, and the number of its other strokes.
BODIES = {
    **{tag: (f"<{tag}>{PLAIN}</{tag}>", 0) for tag in ("defs", "mask", "marker", "pattern")},
    **{tag: (f"<{tag}>{PLAIN}</{tag}>", 0) for tag in ("symbol", "metadata", "text", "clipPath")},
    "foreign namespace": ('<x:path xmlns:x="urn:x" d="M20 30L70 60"/>', 0),
    "display": (f'<g style="display:none"><g display="inline">{PLAIN}</g></g>', 0),
    "visibility": (f'<g visibility="hidden">{PLAIN}</g>', 0),
    "visibility override": (f'<g visibility="hidden"><g visibility="visible">{PLAIN}</g></g>', 1),
    "opacity": (f'<g opacity="0">{PLAIN}</g>', 0),
    "opacity percentage": (apply_style("stroke-opacity:0%"), 0),
    "zero width": (apply_style("stroke-width:0px"), 0),
    "zero scale": (apply_style("transform:scale(0)"), 0),
    "fill without area": (apply_style("stroke:none;fill:red"), 0),
    "butt dot": ('<path d="M40 40h0" stroke-width="3"/>', 0),
    "round dot": ('<path d="M40 40h0" stroke-width="3" stroke-linecap="round"/>', 1),
    "off the page": ('<path d="M120 30L170 60"/>', 0),
    "malformed path": ('<path d="M20 30L70 60L80 NaN 90 20"/>', 1),
    # Colors
    "currentColor": (apply_style("stroke:currentColor;color:#FFF"), 0),
    "transparent hex": (apply_style("stroke:#0000"), 0),
    "modern rgb": (apply_style("stroke:rgb(255 255 255 / 50%)"), 0),
    "white hsl": (apply_style("stroke:hsl(0deg 0% 100%)"), 0),
    "white oklch": (apply_style("stroke:oklch(100% 0 0)"), 0),
    "white p3": (apply_style("stroke:color(display-p3 1 1 1)"), 0),
    "lab": (apply_style("stroke:lab(40 50 20)"), 1),
    "color-mix": (apply_style("stroke:color-mix(in srgb, red, blue)"), 1),
    "var": (apply_css(":root{--w:#fff;--c:var(--w)}.a{stroke:var(--c,red)}"), 0),
    "var fallback": (apply_style("stroke:var(--no,var(--none,white))"), 0),
    "var in function": (apply_style("--v:255;stroke:rgb(var(--v),var(--v),var(--v))"), 0),
    "var through use": (
        f'<defs>{apply_style("stroke:var(--c,red)")}</defs><use href="#p" style="--c:#fff"/>',
        0,
    ),
    "light-dark": (apply_style("stroke:light-dark(white,black)"), 0),
    "dark scheme": (apply_style("color-scheme:dark;stroke:light-dark(white,black)"), 1),
    "missing gradient": (apply_style("stroke:url(#no)"), 0),
    "gradient fallback": (apply_style("stroke:url(#no) red"), 1),
    "gradient": (
        '<linearGradient id="g"><stop/></linearGradient>' + apply_style("stroke:url(#g)"),
        1,
    ),
    "filter": (apply_style("stroke:white;filter:invert(1)"), 1),
    "initial": (apply_style("stroke:initial"), 0),
    # Style sheets
    "specificity": (apply_css("#p{display:none} .a{display:inline}"), 0),
    "important": (apply_css(".a{display:none!important}", apply_style("display:inline")), 0),
    "inline style": (apply_css(".a{display:none}", apply_style("display:inline")), 1),
    "hover": (apply_css(".a:hover{opacity:0}"), 1),
    "cdata": (apply_css("<![CDATA[/* x */ svg > [id=p] { DISPLAY: none }]]>"), 0),
    "media print": (apply_css("@media print{.a{display:none}}"), 1),
    "media not print": (apply_css("@media not print{.a{display:none}}"), 0),
    "media dark": (apply_css("@media (prefers-color-scheme:dark){.a{stroke:#fff}}"), 1),
    "media width": (apply_css("@media screen and (max-width:10em){.a{display:none}}"), 0),
    "media range": (apply_css("@media print,(200px &lt;= width){.a{display:none}}"), 1),
    "media attribute": ('<style media="print">.a{display:none}</style>' + PLAIN, 1),
    "supports": (apply_css("@supports (fill:red){.a{display:none}}"), 0),
    "layer": (apply_css(".a{display:none}@layer x{#p{display:inline}}"), 0),
    "nesting": (apply_css("svg{.a{&amp;.b{display:none}}}"), 0),
    "switch language": (
        f'<switch><circle r="9" systemLanguage="fr"/><g systemLanguage="de, en">{PLAIN}</g>'
        '<circle r="30"/></switch>',
        1,
    ),
    "switch extension": (f'<switch><g requiredExtensions="urn:x"/>{PLAIN}</switch>', 1),
    "switch foreignObject": (f"<switch><foreignObject/>{PLAIN}</switch>", 0),
    "language outside switch": (LINE.format('systemLanguage="fr"'), 0),
    # Geometry
    "css circle": (apply_css("circle{cx:40px;cy:40%;r:20px}", '<circle r="5"/>'), 1),
    "css rect": ('<rect style="x:9px;y:20px;width:calc(50% + 2*5px);height:1cm;rx:9px"/>', 1),
    "css path": (apply_css('.a{d:path("M10 70Q40 0 80 70")}'), 1),
    "em": ('<g font-size="10"><circle cx="2em" cy="2rem" r="1em" font-size="200%"/></g>', 1),
    "font shorthand": ('<circle cx="5em" cy="40" r="2em" style="font:bold 8px serif"/>', 1),
    "skew": (apply_style("transform:skew(20deg)"), 1),
    "css units": (apply_style("transform:translate(10%,-1em) rotate(.02turn) scale(90%)"), 1),
    "css 3d": (apply_style("transform:translate3d(9px,9px,0) rotateY(40deg)"), 1),
    "unitless css": (LINE.format('transform="scale(.5)" style="transform:rotate(45)"'), 1),
    "css none": (LINE.format('transform="scale(.5)" style="transform:none"'), 1),
    "invalid transform": (LINE.format('transform="scale(.5) spin(3)"'), 1),
    "individual transforms": (apply_style("scale:.8;rotate:10deg;translate:20px -9px"), 1),
    "origin": (apply_style("transform:rotate(70deg);transform-origin:center"), 1),
    "fill-box group": (
        '<g style="transform-box:fill-box;transform-origin:right top;transform:scale(.5) '
        f'translate(-50%)">{PLAIN}<path d="M10 20Q40-20 80 20"/></g>',
        2,
    ),
    "stroke-box": (apply_style("transform-box:stroke-box;transform:translate(20%,-50%)"), 1),
    "nested viewport": (f'<svg x="10" width="45" height="80">{PLAIN}</svg>', 1),
    "nested overflow": (f'<svg x="10" width="9" height="9" overflow="visible">{PLAIN}</svg>', 1),
    "symbol": (
        f'<symbol id="s" viewBox="0 0 80 80">{PLAIN}</symbol>'
        '<use href="#s" x="30" width="60" height="40"/>',
        1,
    ),
    "marker": (
        '<marker id="k" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="16" markerHeight="16" '
        'orient="auto-start-reverse"><path d="M1 1L9 5L1 9" stroke-width=".5"/></marker>'
        + apply_style("marker:url(#k)"),
        3,
    ),
    # Clips and masks
    "clipped out": (apply_clip('<rect width="9" height="9"/>'), 0),
    "empty clip": (apply_clip(""), 0),
    "clipped in half": (apply_clip(LEFT_HALF.format("")), 1),
    "clip with a hole": (
        apply_clip('<path d="M0 0H99V99H0ZM40 9H55V90H40Z" clip-rule="evenodd"/>'),
        2,
    ),
    "clip by bounding box": (
        apply_clip('<rect width=".5" height="1"/>', PLAIN, 'clipPathUnits="objectBoundingBox"'),
        1,
    ),
    "clipped fill": (apply_clip(DISC.format(""), WHITE_PAGE.replace("white", "red")), 1),
    "partly clipped fill": (apply_clip(LEFT_HALF.format(""), DISC.format('fill="red"')), 2),
    "mask eraser": (apply_mask(WHITE_PAGE + '<path d="M45 0V99" stroke-width="14"/>'), 2),
    "black mask": (apply_mask(LEFT_HALF.format('fill="black"')), 0),
    "alpha mask": (apply_mask(LEFT_HALF.format('fill="black"'), 'style="mask-type:alpha"'), 1),
    "mask region": (apply_mask(WHITE_PAGE, 'x="-1" y="-1" width="1.5" height="3"'), 1),
    "css inset": (clip_disc("inset(25% 8px round 4px)"), 1),
    "css inset of a stroke": (apply_style("clip-path:inset(0 50% 0 10px)"), 1),
    "css inset of three values": (apply_style("clip-path:inset(20% 0 40%) fill-box"), 1),
    "css clip of a flat group": (
        '<g stroke="none" style="clip-path:inset(0 50% 0 0)">'
        '<path d="M20 30H70" stroke="red" stroke-width="2"/></g>',
        1,
    ),
    "mask with a filter": (
        f'<g filter="opacity(1)">{apply_mask(LEFT_HALF.format("fill='black'"))}</g>',
        0,
    ),
    "css clip to nothing": (apply_style("clip-path:inset(50%)"), 0),
    "css circle clip": (apply_style("clip-path:circle(12px at left top)"), 1),
    "css closest side": (apply_style("clip-path:circle()"), 1),
    "css ellipse clip": (clip_disc("ellipse(15% 10% at 45px 45%) view-box"), 1),
    "css polygon": (clip_disc("polygon(evenodd, 50% 10%, 80% 70%, calc(10% + 4px) 70%)"), 1),
    "css path clip": (apply_style("clip-path:view-box path('M0 0H45V99H0Z')"), 1),
    "css rect clip": (apply_style("clip-path:rect(auto 30px 100% 10%)"), 1),
    "css xywh": (apply_style("clip-path:xywh(10px 0 50% 100%)"), 1),
    "text clip": (apply_clip(f'<text x="50" y="80" text-anchor="middle" {FONT}>H</text>'), 2),
    "text clip of two lines": (
        apply_clip(f'<text {FONT} y="9"> <tspan x="30" dy="70">I</tspan></text>'),
        1,
    ),
    "fill clipped by text": (
        apply_clip(f'<text x="9" y="70" {FONT}>D</text>', WHITE_PAGE.replace("white", "red")),
        2,
    ),
    # Backdrops and overlaps
    "rounded page": ('<rect width="100" height="100" rx="50" fill="red" stroke="none"/>', 1),
    "disc with a square control polygon": (
        '<path d="M50 0Q100 0 100 50T50 100T0 50T50 0" fill="red" stroke="none"/>',
        1,
    ),
    "open fill": ('<path d="M20 20H70V70" fill="red" stroke="none"/>', 1),
    "pentagram": ('<path d="M50 9L72 78L14 35H86L28 78Z" fill="red" stroke="none"/>', 5),
    "behind a gradient": (
        format_gradient('stop-color="#c00"') + PLAIN + DISC.format('fill="url(#g)"'),
        3,
    ),
    "behind a translucent gradient": (
        format_gradient('stop-opacity=".5"').replace('"red"', '"#f008"')
        + PLAIN
        + DISC.format('fill="url(#g)"'),
        2,
    ),
    "white page": (WHITE_PAGE + PLAIN, 1),
    "dark page": (
        '<path d="M0 0h100v100H0z" fill="#111" stroke="none"/>' + apply_style("stroke:#fff"),
        1,
    ),
    "line in the page color": (WHITE_PAGE.replace("white", "#fc0") + apply_style("stroke:#fc0"), 0),
    "cleared page": (PLAIN + WHITE_PAGE, 0),
    "tint on top": (PLAIN + WHITE_PAGE.replace('"white"', '"#0002"'), 1),
    "frame": ('<rect x=".5" y=".5" width="99" height="99" fill="white"/>' + PLAIN, 2),
    "white fill": (DISC.format('fill="white"'), 0),
    "white on a fill": (DISC.format('fill="red"') + '<path d="M35 45h20" stroke="#fff"/>', 2),
    "white beside a fill": (DISC.format('fill="red"') + '<path d="M26 26l2 2" stroke="#fff"/>', 1),
    "black on black": (DISC.format('fill="black"') + '<path d="M35 45h20"/>', 1),
    "union of fills": (
        DISC.format('fill="red"') + DISC.format('fill="red" transform="translate(20)"'),
        2,
    ),
    "cusps": (
        '<path d="M20 20C45 20 45 20 45 50C45 20 45 20 70 20V80H20Z" fill="red" stroke="none"/>',
        1,
    ),
    "subpath inside its own fill": (
        '<path d="M9 9H80V80H9ZM20 20H50V50Z" fill="red" stroke="none"/>',
        1,
    ),
    "under a fill": ('<path d="M35 45h20"/>' + DISC.format('fill="red"'), 1),
    "behind a fill": (PLAIN + DISC.format('fill="red"'), 3),
    "behind a translucent fill": (PLAIN + DISC.format('fill="red" opacity=".5"'), 2),
    "in a hole": (PLAIN + '<path d="M5 5H90V80H5ZM12 12V70H80V12Z" fill="red"/>', 3),
    "crescent": (
        DISC.format('fill="red"') + '<circle cx="60" cy="45" r="20" fill="#fff" stroke="none"/>',
        2,
    ),
    "erased": (PLAIN + format_eraser("M15 27L75 63"), 0),
    "partly erased": (PLAIN + format_eraser("M45 9V80"), 2),
    "eraser caps": (PLAIN + format_eraser("M15 27L45 45", 'stroke-width="20"'), 1),
    "erased circle": ('<circle cx="45" cy="45" r="20"/>' + format_eraser("M45 9V45"), 1),
    "redrawn after erasing": (PLAIN + format_eraser("M15 27L75 63") + PLAIN, 1),
    "translucent eraser": (PLAIN + format_eraser("M45 9V80", 'stroke-width="9" opacity=".5"'), 1),
    "eraser on a panel": (
        '<rect x="9" y="9" width="75" height="70" fill="#fc0" stroke="none"/>'
        f'{PLAIN}<path d="M45 20V70" stroke="#fc0" stroke-width="12"/>',
        3,
    ),
    "crossing colors": (PLAIN + '<path d="M45 9V80" stroke="red" stroke-width="3"/>', 2),
}
ROOT_ATTRIBUTES = {
    "dark background": ('style="background:#123"', apply_style("stroke:white"), 1),
    "line in the background color": ('style="background:#123"', apply_style("stroke:#123"), 0),
    "gradient background": (
        'style="background:linear-gradient(#000,#000)"',
        apply_style("stroke:white"),
        1,
    ),
    "root transform": ('transform="scale(.8)"', PLAIN, 1),
}
FILE_STROKE_COUNTS = {"p3-frame": 3, "light-dark": 2, "tinted-page": 2, "dark-css-background": 2}
FILE_STROKE_COUNTS |= {"eraser": 1, "fill-box": 1, "nan-path": 1, "pressure-segments": 1}
FILE_STROKE_COUNTS |= {"skew-one-argument": 1, "media-rule": 1}


def format_svg(attributes, body):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100" fill="none" '
        f'stroke="black" {attributes}>{body}<path d="M10 92H90" stroke="blue"/></svg>'
    )


CASES = {name: (format_svg("", body), count + 1) for name, (body, count) in BODIES.items()}
CASES |= {name: (format_svg(a, b), count + 1) for name, (a, b, count) in ROOT_ATTRIBUTES.items()}
CASES |= {
    name: (
        (Path(__file__).parents[1] / f"cases/{name}.svg")
        .read_text()
        .replace('width="200" height="200"', 'width="100" height="100" viewBox="0 0 200 200"'),
        count,
    )
    for name, count in FILE_STROKE_COUNTS.items()
}


@pytest.fixture(scope="module")
def screenshots(render_in_chromium):
    return dict(zip(CASES, render_in_chromium([t for t, _ in CASES.values()], (100, 100), SCALE)))


@pytest.mark.parametrize("name", CASES)
def test_strokes_lie_on_the_edges_that_chromium_shows(screenshots, save_file, name):
    text, expected_count = CASES[name]
    (sketch,) = io.read(save_file("a.svg", text))
    is_edge = abs(np.array(np.gradient(screenshots[name] * 1.0, axis=(0, 1)))).max(axis=(0, 3)) > 3
    is_stroke = np.zeros_like(is_edge)
    t = np.linspace(0, 1, 300)
    points = np.concatenate([bezier.evaluate_curve(c, t) for s in sketch.strokes for c in s])
    columns, rows = (points * SCALE).astype(int).clip(0, len(is_edge) - 1).T
    is_stroke[rows, columns] = True
    assert ndimage.distance_transform_edt(~is_edge)[is_stroke].max() <= MAX_DISTANCE * SCALE
    assert ndimage.distance_transform_edt(~is_stroke)[is_edge].max() <= MAX_DISTANCE * SCALE
    assert len(sketch.strokes) == expected_count
