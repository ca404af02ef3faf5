"""ndjson, JSON, CSV and bin, plain and gzipped."""

import csv
import gzip
import json
import struct
import sys
from io import BytesIO, TextIOWrapper

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfbezier import CurveSketch, Error, Sketch, io, limits
from tfbezier.io import ndjson

DRAWING = [[[0, 10, 20], [5, 15, 5]], [[7], [9]]]
POINTS = [[[0, 5], [10, 15], [20, 5]], [[7, 9]]]
RECORD = {"word": "cat", "recognized": True, "key_id": "42", "drawing": DRAWING}
LINE = json.dumps(RECORD)
CSV = f'word,recognized,key_id,drawing\ncat,True,42,"{DRAWING}"\ncat,True,42,"{DRAWING}"\n'
BIN = struct.pack("<Q2sbIH", 42, b"US", 1, 86400, 2) + bytes(
    [3, 0, 0, 10, 20, 5, 15, 5, 1, 0, 7, 9]
)


def get_points(sketch):
    return [stroke.tolist() for stroke in sketch.strokes]


ENCODED_FILES = {
    "plain.ndjson": f"{LINE}\n{LINE}",
    "windows.NDJSON": f"\ufeff{LINE}\r\n\r\n{LINE}\r\n",
    "concatenated.jsonl": f"\ufeff{LINE}\n\ufeff{LINE}\n",
    "powershell.ndjson": f"{LINE}\n{LINE}\n".encode("utf-16"),
    "compressed.ndjson.gz": gzip.compress(f"{LINE}\n{LINE}\n".encode()),
    "decompressed.ndjson.gz": f"{LINE}\n{LINE}\n",
    "quoted.ndjson": (LINE.replace("10", '"10"') + "\n") * 2,
    "array.json": json.dumps([RECORD] * 2),
    "indented.json": json.dumps([RECORD] * 2, indent=2),
    "jq.ndjson": json.dumps(RECORD, indent=2) * 2,
    "wrapped.json": (LINE.replace(", ", ",\n") + "\n") * 2,
    "kaggle.csv": CSV,
    "excel.CSV": "\ufeffMy cats;;;\r\n\r\nWord;Recognized;Key ID; Drawing ;\r\n;;;\r\n"
    + f"cat;TRUE;42;{DRAWING};\r\n" * 2,
    "tabs.tsv": "word\trecognized\tkey_id\tdrawing\n" + f"cat\ttrue\t42\t{DRAWING}\n" * 2,
    "no-extension": CSV,
}


@pytest.mark.parametrize("name", ENCODED_FILES)
def test_each_encoding_of_the_records_gives_the_same_sketches(save_file, name):
    sketches = io.read(save_file(name, ENCODED_FILES[name]))
    assert [get_points(sketch) for sketch in sketches] == [POINTS] * 2
    assert sketches[1].fields == {"word": "cat", "recognized": True, "key_id": "42"}


@pytest.mark.parametrize("content", [LINE.encode(), CSV.encode(), BIN, gzip.compress(BIN)])
def test_standard_input_is_recognized_by_content(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(content)))
    assert get_points(io.read("-")[0]) == POINTS


def test_bin_gives_the_fields_of_ndjson(save_file):
    (sketch,) = io.read(save_file("full_binary_owl.bin", BIN))
    assert get_points(sketch) == POINTS
    assert sketch.fields == {
        "word": "owl",
        "countrycode": "US",
        "timestamp": "1970-01-02 00:00:00 UTC",
        "recognized": True,
        "key_id": "42",
    }


def test_official_bin_equals_official_ndjson(shared_data):
    binary, text = io.read(
        [shared_data / "formats" / f"bed.{suffix}" for suffix in ("bin", "ndjson")]
    )
    assert get_points(binary) == get_points(text)
    assert text.fields.pop("timestamp").startswith(binary.fields.pop("timestamp")[:19])
    assert binary.fields == text.fields


def test_a_json_array_is_read_across_buffer_boundaries(save_file):
    long = {"drawing": [[list(range(100_000))] * 2], "note": "é\\" * 200_000}
    sketches = io.read(save_file("a.json", json.dumps([RECORD] * 4000 + [long, RECORD])))
    assert [len(sketch.strokes[0]) for sketch in sketches] == [3] * 4000 + [100_000, 3]


def test_times_and_empty_strokes_are_omitted_and_blank_drawings_kept(save_file):
    raw = {"drawing": [[[], []], [[1.5, 2], [3, 4], [0, 16]]]}
    first, blank = io.read(save_file("a.json", json.dumps([raw, {"drawing": []}])))
    assert get_points(first) == [[[1.5, 3], [2, 4]]]
    assert blank.strokes == []


def test_streaming_gives_sketches_before_it_reaches_an_error(save_file):
    sketches = io.stream(save_file("a.ndjson", f"{LINE}\nbroken"))
    assert get_points(next(sketches)) == POINTS
    with pytest.raises(Error, match="line 2"):
        next(sketches)


MALFORMED_FILES = [
    ("a.ndjson", "", "is empty"),
    ("a.ndjson", "\n\n", "has no drawings"),
    ("a.ndjson", f"{LINE}\n\n{LINE[:-9]}", "line 3: the JSON is truncated"),
    ("a.ndjson", '{"drawing":[[[1,2],[3]]]}', "line 1: stroke 1 has 2 x values and 1 y values"),
    ("a.ndjson", '{"drawing":[[[NaN],[3]]]}', "NaN"),
    ("a.json", '[{"drawing":[[[NaN],[3]]]}]', "record 1: a number is NaN"),
    ("a.ndjson", '{"drawing":[[[1e300],[3]]]}', "over the limit"),
    ("a.ndjson", '{"drawing":[[[null],[3]]]}', "is null, not a number"),
    ("a.ndjson", '{"drawing":[[[true],[3]]]}', "is true, not a number"),
    ("a.ndjson", '{"strokes":[]}', '"drawing" or "curves"'),
    ("a.ndjson", '{"curves":[[[[0,0],[1,1]],[[2,2],[3,3]]]]}', "where the last ended"),
    ("a.ndjson", json.dumps({"curves": [[[[0, 0]] * 11]]}), "1 to 10 control points"),
    ("a.ndjson", '{"curves":[[[[0,0,0]]]]}', "not [x, y]"),
    ("a.ndjson", b'{"word":"caf\xe9"}', "not UTF-8"),
    ("a.json", f"[{LINE},", "record 2: the JSON is truncated"),
    ("a.json", "[" * 100_000, "nested past the limit"),
    ("a.json", f"[[{'9' * 5000},1,2],[3]]", "too many digits"),
    ("a.json", f"[{' ' * 6000}[{'9' * 5000},1,2],[3]]", "too many digits"),
    ("a.json", f"[[1e{'9' * 50},1,2],[3]]", "too many digits"),
    ("a.json", f"[{LINE} {LINE}]", "record 2: is not valid JSON near"),
    ("a.ndjson", '{"drawing":[[[1,2],[3,4],[5,6]]]}', "[xs, ys, times] or lists of three points"),
    ("a.ndjson", '{"drawing":[[{"x":1,"y":2},{"x":3,"y":4}]]}', "or a list of [x, y]"),
    ("a.csv", "id,id,drawing\n1,2,[]", 'two columns are named "id"'),
    ("a.ndjson.gz", gzip.compress(LINE.encode())[:-12], "truncated"),
    ("a.bin", BIN + BIN[:-1], "record 2: is truncated"),
    ("a.bin", bytes(100), "corrupt"),
    ("a.csv", "x,y\n1,2\n", 'named "drawing"'),
    ("a.csv", CSV[:-9], "line 3: the JSON is truncated"),
    ("a.csv", f"word,drawing\ncat,{DRAWING}", "in quotes"),
    ("a.npz", "<!DOCTYPE html><html>404</html>", "HTML page"),
    ("a.pdf", b"%PDF-1.7\n", "no known format"),
    ("a.xml", "<rss/>", "<rss>"),
]


@pytest.mark.parametrize(
    ("name", "content", "cause"), MALFORMED_FILES, ids=[case[2] for case in MALFORMED_FILES]
)
def test_malformed_files_are_refused_with_the_cause(get_read_error, name, content, cause):
    assert cause in get_read_error(name, content)


@pytest.mark.parametrize("limit", ["MAX_STROKE_POINTS", "MAX_SKETCH_POINTS", "MAX_STROKES"])
def test_input_past_a_limit_is_refused(get_read_error, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "over the limit" in get_read_error("a.ndjson", LINE)


@pytest.mark.parametrize("as_array", [False, True])
def test_long_integer_fields_pass_through(save_file, tmp_path, as_array):
    fields = {"word": "cat", "id": 10**30 + 1, "nested": [{"id": -(2**63) - 1}], "large": 1e30}
    record = fields | {"drawing": DRAWING}
    path = save_file("a.json", json.dumps([record] if as_array else record))
    io.write(io.stream(path), tmp_path / "out.ndjson", quickdraw=True)
    assert repr(json.loads((tmp_path / "out.ndjson").read_text())) == repr(record)


def test_a_long_csv_cell_is_read_without_changing_the_global_limit(save_file):
    path = save_file("a.csv", f'drawing\n"{[[list(range(50_000))] * 2]}"\n')
    assert len(io.read(path)[0].strokes[0]) == 50_000
    assert csv.field_size_limit() == 131_072


@pytest.mark.parametrize(
    ("drawings", "expected"),
    [
        ([[[[0, 0], [50, 90], [100, 0]], [[20, 40], [80, 40]]]], [[0, 0], [50, 90], [100, 0]]),
        ([[[[0, 0], [50, 90], [100, 0]]]], [[0, 0], [50, 90], [100, 0]]),
        ([[[[1, 2]]]], [[1, 2]]),
        ([[[[1, 2, 0], [3, 4, 9], [5, 6, 18], [7, 8, 27]]]], [[1, 2], [3, 4], [5, 6], [7, 8]]),
        # A later record decides the layout of an ambiguous one.
        ([[[[1, 2], [3, 4]]], [[[0, 0]] * 4]], [[1, 2], [3, 4]]),
        ([[[[1, 2], [3, 4]]], DRAWING], [[1, 3], [2, 4]]),
        ([[[[1, 2], [3, 4]]]], [[1, 3], [2, 4]]),
        ([[[[1, 2], [3, 4], [0, 16]]]], [[1, 3], [2, 4]]),
    ],
)
def test_strokes_of_points_are_not_transposed(save_file, drawings, expected):
    text = "".join(json.dumps({"drawing": drawing}) + "\n" for drawing in drawings)
    sketches = io.read(save_file("a.ndjson", text))
    assert len(sketches) == len(drawings)
    assert get_points(sketches[0])[0] == expected


def test_omitted_times_are_counted_in_one_log_line(save_file, caplog):
    caplog.set_level("INFO")
    io.read(save_file("a.ndjson", '{"drawing":[[[1],[2],[0]]]}\n' * 3 + LINE))
    assert caplog.messages == ["Not read: times or pressures of sketches (3)"]


@pytest.mark.parametrize("template", ["{}", "[{}]"])
def test_a_record_past_the_size_limit_is_refused(get_read_error, monkeypatch, template):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 1000)
    record = json.dumps(RECORD | {"note": "x" * 50_000})
    assert "over the limit" in get_read_error("a.json", template.format(record))


def test_the_stored_curve_format_still_opens():
    line = '{"word":"cat","curves":[[[[0,0],[4,0]],[[4,0],[6,1],[6,3],[4,4.5]]],[[[2,2]]]]}'
    sketch = ndjson.from_record(json.loads(line))
    assert [[len(curve) for curve in stroke] for stroke in sketch.strokes] == [[2, 4], [1]]
    assert ndjson.to_record(sketch) == json.loads(line)


@pytest.mark.parametrize(
    ("name", "sketch", "cause"),
    [
        ("a.ndjson", np.zeros((2, 2)), "expected a Sketch"),
        ("a.npz", np.zeros((2, 2)), "expected a Sketch"),
        ("{}.svg", np.zeros((2, 2)), "expected a Sketch"),
        ("a.ndjson", Sketch([np.ones((2, 3))]), "shape"),
        ("a.npz", Sketch([np.ones((2, 3))]), "shape"),
        ("a.ndjson", Sketch([np.full((2, 2), 1e16)]), "over the limit"),
        ("a.ndjson", CurveSketch([[np.ones((11, 2))]]), "sketch 1: a curve must have 1 to 10"),
        ("a.ndjson", CurveSketch([[np.zeros((2, 2)), np.ones((2, 2))]]), "where the last ended"),
        ("a.ndjson", Sketch([], {"note": object()}), "sketch 1: its fields"),
    ],
)
def test_a_sketch_that_could_not_be_read_back_is_not_written(tmp_path, name, sketch, cause):
    with pytest.raises(Error, match=cause):
        io.write([sketch], tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_strokes_may_be_lists_and_empty_ones_are_not_written(tmp_path):
    io.write(Sketch([[], [[0, 1], [2, 3]]]), tmp_path / "a.ndjson")
    assert (tmp_path / "a.ndjson").read_text() == '{"curves":[[[[0.0,1.0],[2.0,3.0]]]]}\n'


JSON = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=2), st.lists)


@given(st.sampled_from(["drawing", "curves"]), JSON)
def test_any_json_gives_a_sketch_or_a_one_line_error(key, value):
    try:
        sketch = ndjson.from_record({key: value})
    except Error as error:
        assert "\n" not in str(error)
    else:
        assert all(len(stroke) for stroke in sketch.strokes)
