"""InkML."""

import pytest

from tfbezier import io

POINTS = [[10, 20], [13, 18], [17, 16], [22, 14]]
PLAIN = "10 20, 13 18, 17 16, 22 14"
YX = "20 10, 18 13, 16 17, 14 22"


def format_ink(body):
    return f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'


def format_channels(*names, attributes=""):
    listed = "".join(f'<channel name="{name}"/>' for name in names)
    return f"<traceFormat {attributes}>{listed}</traceFormat>"


def format_transform(mappings, points, trace_format=""):
    context = f"<context><canvasTransform>{mappings}</canvasTransform>{trace_format}</context>"
    return f"{context}<trace>{points}</trace>"


def format_affine(rows, *binds):
    bound = "".join(f"<bind {bind}/>" for bind in binds)
    return f'<mapping type="affine">{bound}<affine>{rows}</affine></mapping>'


def format_source(x_resolution, y_resolution):
    properties = "".join(
        f'<channelProperty channel="{axis}" name="resolution" value="{value}" units="{units}"/>'
        for axis, (value, units) in zip("XY", (x_resolution, y_resolution))
    )
    source = f"{format_channels('X', 'Y')}<channelProperties>{properties}</channelProperties>"
    return f"<context><inkSource>{source}</inkSource></context>"


SWAPPED = f"<context>{format_channels('Y', 'X')}</context>"
DEFINITIONS = """<definitions><traceGroup xml:id="g"><trace xml:id="t">1 1, 2 2, 3 3</trace>
<traceGroup><trace>4 4, 5 5</trace><trace>6 6, 7 7</trace></traceGroup></traceGroup>
<traceView xml:id="tail" traceDataRef="#t" from="2"/></definitions>"""
ENCODINGS = [
    f'{SWAPPED}<trace contextRef="#DefaultContext">{PLAIN}</trace>',
    f'{SWAPPED}<context contextRef="#DefaultContext"/><trace>{PLAIN}</trace>',
    f'{SWAPPED}<context traceFormatRef="#DefaultTraceFormat"/><trace>{PLAIN}</trace>',
    f"{SWAPPED}<context><brush/></context><trace>{YX}</trace>",
    f'{SWAPPED}<definitions><context id="c"/></definitions><trace contextRef="#c">{PLAIN}</trace>',
    format_transform(format_affine("0 1 10, -2 0 20,"), "0 0, 1 3, 2 7, 3 12"),
    format_transform('<mapping type="unknown"/>' + format_affine("0 1 0, 1 0 0"), YX),
    format_transform('<mapping type="identity"/>', PLAIN),
    format_transform(
        format_affine("0 1 0 0, 1 0 0 0, 0 0 2 0"),
        "20 10 1, 18 13 1, 16 17 1, 14 22 1",
        format_channels("X", "Y", "T"),
    ),
    format_transform(
        '<mapping type="product">'
        + format_affine("1 10", 'source="X"', 'target="X"')
        + format_affine("-1 20", 'source="Y"', 'target="Y"')
        + '<mapping type="mathml"><bind target="F"/></mapping></mapping>',
        "0 0, 3 2, 7 4, 12 6",
    ),
    '<definitions><canvasTransform xml:id="t">'
    + format_affine("0 1 0, 1 0 0")
    + "</canvasTransform>"
    '<context xml:id="a" canvasTransformRef="#t"/><context xml:id="b" contextRef="#a"/>'
    f'</definitions><trace contextRef="#b">{YX}</trace>',
    format_source((10, "1/cm"), (2, "1/mm")) + "<trace>10 40, 13 36, 17 32, 22 28</trace>",
    format_channels("X", "Y", "S")
    + "<trace>0 0 F, 10 20 T, 13 18 T, 17 16 *, 22 14 T, 9 9 F</trace>",
    format_channels("X", "Y", "S") + f"<trace>{PLAIN}</trace>",
    format_channels("X", "Y", "S") + "<trace>10 20,'3'-2,4-2,5-2</trace>",
    f"<trace>\n{PLAIN},\n</trace>",
    "<trace>10 20 0, 13 18 1, 17 16 2, 22 14 3</trace>",
    format_channels("T", "Y", "X") + "<trace>0 20 10, 1 18 13, 2 16 17, 3 14 22</trace>",
    "<trace>10 20,'3'-2,4-2,5-2</trace>",
    """<trace>10 20,'3'-2,"1"0,**</trace>""",
    "<trace>#A #14,'3'-2,!17-2,22!14</trace>",
    format_channels("X", "Y", "B") + "<trace>10 20 T, 13 18, 17 16 ?, 22 14F</trace>",
    f'<definitions><context xml:id="c"><inkSource>{format_channels("Y", "X")}</inkSource></context>'
    f'</definitions><traceGroup contextRef="#c"><trace>{YX}</trace></traceGroup>',
    "<definitions>" + format_channels("Y", "X", attributes='xml:id="f"') + "</definitions>"
    f'<context traceFormatRef="#f"/><trace>{YX}</trace>',
    '<traceFormat><channel name="X"/><channel name="Y" orientation="-ve"/></traceFormat>'
    "<trace>10-20,13-18,17-16,22-14</trace>",
    f"<context><inkSource>{format_channels('X', 'Y')}<channelProperties>"
    '<channelProperty channel="X" name="resolution" value="100"/>'
    '<channelProperty channel="Y" name="resolution" value="50"/>'
    "</channelProperties></inkSource></context><trace>10 10, 13 9, 17 8, 22 7</trace>",
    f'<trace type="penUp">0 0, 1 1</trace><trace id="0">{PLAIN}</trace><trace/>'
    '<traceGroup><traceView traceDataRef="0"/></traceGroup>',
    f'<definitions><trace xml:id="t">{PLAIN}</trace><trace>0 0</trace></definitions>'
    '<traceView traceDataRef="#t"/>',
    '<trace continuation="begin">10 20, 13 18</trace>'
    '<trace continuation="end">17 16, 22 14</trace>',
]


@pytest.mark.parametrize("body", ENCODINGS, ids=range(len(ENCODINGS)))
def test_each_inkml_coding_gives_the_known_stroke(save_file, body):
    (sketch,) = io.read(
        save_file("a.inkml", format_ink(f'<annotation type="truth">x</annotation>{body}'))
    )
    assert [stroke.tolist() for stroke in sketch.strokes] == [POINTS]
    assert sketch.fields["word"] == "x"


@pytest.mark.parametrize(
    ("body", "expected_xs"),
    [
        (DEFINITIONS + '<traceView traceDataRef="#t" from="2" to="3"/>', [[2, 3]]),
        (DEFINITIONS + '<traceView traceDataRef="#g" from="1:3" to="2:2:1"/>', [[3], [4, 5], [6]]),
        (DEFINITIONS + '<traceView traceDataRef="#g" from="2"/>', [[4, 5], [6, 7]]),
        (
            DEFINITIONS + '<traceView traceDataRef="#t" to="1"/>'
            '<traceView traceDataRef="#tail" from="2"/>',
            [[1], [3]],
        ),
        (
            '<trace xml:id="a" continuation="begin">1 1</trace>'
            '<trace xml:id="b" continuation="begin">5 5</trace>'
            '<trace xml:id="c" continuation="middle" priorRef="#a">2 2</trace>'
            '<trace continuation="end" priorRef="#b">6 6</trace>'
            '<trace continuation="end" priorRef="#c">3 3</trace>',
            [[1, 2, 3], [5, 6]],
        ),
        (
            "".join(format_source(*[(n, "1/cm")] * 2) + f"<trace>{n} 0</trace>" for n in (10, 40)),
            [[10], [10]],
        ),
    ],
    ids=range(6),
)
def test_views_continuations_and_devices_give_their_strokes(save_file, body, expected_xs):
    (sketch,) = io.read(save_file("a.inkml", format_ink(body)))
    assert [stroke[:, 0].tolist() for stroke in sketch.strokes] == expected_xs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (format_ink("\n<trace>1 2, 3</trace>"), "line 2: <trace>: a point has 1 values"),
        (format_ink("<trace>1 2 3 4 5 6</trace>"), "commas separate points"),
        (format_ink("<trace>1 2, NaN 4</trace>"), "NaN"),
        (format_ink("<trace>1 2; 3 4</trace>"), "';' where a number is expected"),
        (format_ink(format_channels("X", "T") + "<trace>1 2</trace>"), "no X and Y"),
        (format_ink('<context id="c" contextRef="#c"/>'), "form a cycle"),
        (format_ink('<trace contextRef="other.inkml#c">1 2</trace>'), "not in this file"),
        (format_ink(""), "has no strokes"),
        (
            format_ink(DEFINITIONS + '<traceView traceDataRef="#g" from="9"/>'),
            "not within the 2 items",
        ),
        (format_ink(DEFINITIONS + '<traceView id="v" traceDataRef="#v"/>'), "form a cycle"),
        (
            format_ink(format_transform('<mapping type="mathml"/>', PLAIN)),
            "'mathml' is not supported",
        ),
    ],
    ids=lambda value: "" if value.startswith("<") else value,
)
def test_malformed_inkml_is_refused(get_read_error, text, cause):
    assert cause in get_read_error("a.xml", text)


def test_mathwriting_has_its_label_and_traces(shared_data):
    path = shared_data / "formats" / "mathwriting.inkml"
    (sketch,) = io.read(path)
    assert f'"label">{sketch.fields["word"]}<' in path.read_text()
    assert len(sketch.strokes) == path.read_text().count("</trace>")


def test_an_undeclared_encoding_is_named(cases_directory, get_read_error, save_file):
    content = (cases_directory / "latin1-note.inkml").read_bytes()
    assert "line 2: is not in its encoding (UTF-8" in get_read_error("a.inkml", content)
    declared = b'<?xml version="1.0" encoding="ISO-8859-1"?>' + content
    assert len(io.read(save_file("a.inkml", declared))[0].strokes) == 1
