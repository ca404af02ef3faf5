"""Truncated and mutated files give sketches that can be rendered, or a one-line `Error`."""

import gzip
import json
import pickle
import struct
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfbezier import Error, io
from tfbezier.io import ndjson

DRAWING = [[[0, 10, 20], [5, 15.5, 5]], [[7], [9]]]
LINE = json.dumps({"word": "cat", "drawing": DRAWING})
ARRAYS = np.fromiter([np.array([[1, 2, 0], [3, 4, 1]], np.int16)] * 2, object)


def serialize_arrays(save, *arrays):
    save(file := BytesIO(), *arrays)
    return file.getvalue()


FILES = {
    "a.ndjson": f'{LINE}\n{{"curves":[[[[0,0],[1,2],[3,0]],[[3,0],[4,4]]],[[[5,5]]]]}}\n'.encode(),
    "a.ndjson.gz": gzip.compress(LINE.encode(), mtime=0),
    "a.json": f"[{LINE},\n{LINE}]".encode(),
    "a.csv": f'word,drawing,recognized\ncat,"{DRAWING}",True\n'.encode(),
    "a.bin": struct.pack("<Q2sbIHH4B", 1, b"US", 1, 9, 1, 2, 1, 2, 3, 4) * 2,
    "a.npz": serialize_arrays(np.savez_compressed, ARRAYS),
    "pickled.npy": serialize_arrays(np.save, ARRAYS).split(b"\x80")[0] + pickle.dumps(ARRAYS, 3),
    "dense.npy": serialize_arrays(np.save, np.eye(5)[None]),
    "a.svg": b"""<svg viewBox="0 0 9 9" width="2cm" preserveAspectRatio="xMinYMid slice">
<style>g>.a:not(#b){fill:rgb(1,2,3);opacity:.5}</style><g id="g" transform="rotate(9 1 1)scale(2)">
<path class="a" d="M1 1c1 2 3 4 5 6s1 1 2 0q1 1 2 2t1 1a3 2 9 0 1 4 4h1v2z" stroke="#123"/>
<rect width="3" height="2" rx="1"/></g><use href="#g" x="1" clip-path="url(#c)"/>
<clipPath id="c"><circle r="5"/></clipPath><polygon points="1,2 3,4"/></svg>""",
    "styled.svg": b"""<svg width="20" height="20" style="--c:oklch(.5 .1 9);background:#eee">
<style>@media (width>1em){path{stroke:var(--c);marker:url(#k);rotate:9deg;transform-box:fill-box}}
</style><mask id="m"><rect width="calc(50% + 1px)" height="9" fill="#fff"/></mask>
<marker id="k" orient="auto"><circle r="1"/></marker><path d="M1 1 9 2 5 9" mask="url(#m)"/>
<path d="M0 3H9" stroke-width="3" style="stroke:#eee"/></svg>""",
    "views.inkml": b"""<ink><definitions><context id="c"><canvasTransform><mapping type="affine">
<affine>2 0 1,0 2 1</affine></mapping></canvasTransform></context><traceGroup id="g" contextRef="c">
<trace>1 2,3 4</trace></traceGroup></definitions><traceView traceDataRef="#g" from="1:2"/></ink>""",
    "a.inkml": b"""<ink><context id="c"><traceFormat><channel name="Y"/><channel name="X"/>
</traceFormat></context><trace contextRef="#c">1 2,'3'4,"5-6,* #A</trace><trace>1 2,3.5 4</trace>
</ink>""",
    "a.xml": b"""<WhiteboardCaptureSession><StrokeSet><Stroke><Point x="1" y="0" time="0.01"/>
<Point x="0" y="1"/></Stroke></StrokeSet></WhiteboardCaptureSession>""",
}
FRAGMENTS = st.binary(max_size=3) | st.sampled_from(
    [b"-", b"0", b"e999", b"e-320", b"9" * 400, b"NaN", b"[", b"]", b",", b'"', b"\n", b" ", b"z"]
)
EDITS = st.lists(
    st.tuples(st.integers(0, 10**4), st.integers(0, 3), FRAGMENTS), min_size=1, max_size=3
)


def check_read(path, content):
    """Return whether the content is readable; fail on anything but valid sketches or `Error`."""
    path.write_bytes(content)
    try:
        sketches = io.read(path)
    except Error as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error)
        return False
    for sketch in sketches:
        assert len(ndjson.from_record(ndjson.to_record(sketch)).strokes) == len(sketch.strokes)
    io.write(sketches, path.with_name("out.svg"))
    assert "nan" not in path.with_name("out.svg").read_text().replace("nan</title>", "")
    return True


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("mutations")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_every_truncation_gives_a_result_or_a_one_line_error(directory, name):
    results = [
        check_read(directory / name, FILES[name][:size]) for size in range(len(FILES[name]) + 1)
    ]
    assert results[-1]
    assert sum(results) < 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
@given(edits=EDITS)
def test_mutations_give_a_result_or_a_one_line_error(directory, name, edits):
    content = bytearray(FILES[name])
    for index, size, fragment in edits:
        start = index % len(content)
        content[start : start + size] = fragment
    check_read(directory / name, bytes(content))
