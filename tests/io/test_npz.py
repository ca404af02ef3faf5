"""sketch-rnn's npz files, and the unpickling that they need."""

import pickle
import struct
import tracemalloc
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfbezier import Sketch, io, limits

STROKE_3 = np.array([[1, 2, 0], [3, 0, 1], [0, 5, 1]], np.int16)
STROKE_5 = np.array([[1, 2, 1, 0, 0], [3, 0, 0, 1, 0], [0, 5, 0, 1, 0], [0, 0, 0, 0, 1]])
POINTS = [[[1, 2], [4, 2]], [[4, 7]]]


def create_object_array(*items):
    return np.fromiter(items, object, len(items))


def create_npz(**arrays):
    np.savez_compressed(file := BytesIO(), **arrays)
    return file.getvalue()


def create_npy(body, shape=(1,), descr="|O"):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := BytesIO(), header)
    return file.getvalue() + body


def get_points(sketch):
    return [stroke.tolist() for stroke in sketch.strokes]


@pytest.mark.parametrize(
    "array",
    [
        create_object_array(STROKE_3),
        create_object_array(STROKE_3.astype(">f4")),
        create_object_array(np.asfortranarray(STROKE_3)),
        create_object_array(STROKE_5),
        create_object_array(np.vstack([STROKE_5[:2], [0, 5, 0, 0, 1]])),
        STROKE_3,
        np.array([STROKE_3], dtype=object),
        np.pad(STROKE_3, [(0, 4), (0, 0)])[None],
        STROKE_5[None].astype(np.float16),
    ],
)
def test_each_layout_gives_the_known_drawing(save_file, array):
    (sketch,) = io.read(save_file("cat.full.npz", create_npz(sketches=array, labels=np.arange(1))))
    assert get_points(sketch) == POINTS
    assert sketch.fields == {"word": "cat"}


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_each_pickle_protocol_is_read(save_file, protocol):
    content = create_npy(pickle.dumps(create_object_array(STROKE_3), protocol))
    assert get_points(io.read(save_file("a.npy", content))[0]) == POINTS


def test_keys_give_the_split(save_file):
    one = create_object_array(STROKE_3)
    sketches = io.read(save_file("a.npz", create_npz(extra=one, test=one, val=one, train=one)))
    assert [sketch.fields.get("split") for sketch in sketches] == ["train", "valid", "test", None]


def test_arrays_without_strokes_are_skipped_and_logged(save_file, tmp_path, caplog):
    caplog.set_level("INFO")
    save_file("cat.npz", create_npz(train=STROKE_3, labels=np.arange(1)))
    np.save(tmp_path / "labels.npy", np.arange(1))
    assert [get_points(sketch) for sketch in io.read(tmp_path)] == [POINTS]
    assert "labels.npy: has no strokes" in caplog.messages[0]
    assert caplog.messages[1:] == ["Not read: npz arrays without strokes (1)"]


@pytest.mark.parametrize("class_count", [3, 5])
def test_one_hot_labels_are_not_a_sketch(save_file, class_count):
    path = save_file("cat.npz", create_npz(x=STROKE_3, y=np.eye(class_count)[[0, 2, 1, 0]]))
    assert [get_points(sketch) for sketch in io.read(path)] == [POINTS]


def test_python_2_pickles_match_numpy(shared_data):
    path = shared_data / "handwriting" / "omniglot.npz"
    expected = np.load(path, allow_pickle=True, encoding="latin1")["train"][:50]
    for rows, sketch in zip(expected, io.stream(path)):
        assert np.array_equal(np.concatenate(sketch.strokes), rows[:, :2].cumsum(axis=0))


def test_a_pickle_cannot_run_code(get_read_error, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    assert "only NumPy arrays" in get_read_error(
        "a.npz", create_npz(train=create_object_array(Touch()))
    )
    assert not (tmp_path / "ran").exists()


OVERSTATED_SIZES = {
    "memo index": create_npy(b"\x80\x03Nr" + struct.pack("<I", 2**27) + b"."),
    "bytes length": create_npy(b"\x80\x03B" + struct.pack("<I", 2**31) + b"."),
    "frame length": create_npy(b"\x80\x04\x95" + struct.pack("<Q", 2**32) + b"N."),
    "bytearray": create_npy(b"\x80\x05\x96" + struct.pack("<Q", 2**31) + b"."),
    "argument copies": create_npy(
        b"\x80\x03cnumpy\ndtype\nq\x00(" + b"N" * 9000 + b"tq\x01" + b"h\x00h\x01R" * 9000 + b".",
        (1000,),
    ),
    "many lists": create_npy(b"\x80\x03" + b"]" * 500_000 + b"."),
    "ndarray call": create_npy(
        b"\x80\x03cnumpy\nndarray\nJ" + struct.pack("<i", 2**30) + b"\x85R."
    ),
    "object count": create_npy(pickle.dumps(create_object_array(STROKE_3), 3), (10**10,)),
    "array shape": create_npy(bytes(64), (10**6, 10**3, 3), "<f8"),
}


@pytest.mark.parametrize("name", OVERSTATED_SIZES)
def test_a_size_stated_in_the_file_is_not_allocated(get_read_error, name):
    tracemalloc.start()
    get_read_error("a.npy", OVERSTATED_SIZES[name])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 << 20


def test_compression_and_repeats_count_against_the_limit(get_read_error, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 1 << 20)
    assert "limit" in get_read_error("a.npz", create_npz(train=np.zeros((10**5, 3))))
    assert "limit" in get_read_error(
        "a.npz", create_npz(train=create_object_array(*[np.zeros((10**4, 3))] * 10))
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.npy", create_npy(bytes(784), (1, 784), "|u1"), "has no strokes: it is 28x28 bitmaps"),
        ("a.npz", create_npz(train=create_object_array(STROKE_3))[:-30], "truncated"),
        ("a.npz", "Not Found", "not an npz file"),
        ("a.npz", create_npz(train=create_object_array([[1, 2, 0]])), "only NumPy arrays"),
        (
            "a.npz",
            create_npz(train=create_object_array(STROKE_3, STROKE_3[:, :2])),
            "'train': sketch 2: has shape",
        ),
        ("a.npz", create_npz(train=create_object_array(STROKE_3 * 9)), "pen states"),
        ("a.npz", create_npz(train=STROKE_5 * [1, 1, 1, 7, 1]), "pen states"),
        ("a.npz", create_npz(train=np.arange(3), test=STROKE_3), "'train': has no strokes"),
        ("a.npz", create_npz(train=create_object_array(STROKE_3 * [np.nan, 1, 1])), "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_contents_are_refused_with_the_cause(get_read_error, name, content, cause):
    assert cause in get_read_error(name, content)


def test_written_npz_is_what_magenta_loads(tmp_path):
    io.write([Sketch([np.array(s, float) for s in POINTS])] * 20, tmp_path / "a.npz")
    parts = load_magenta_splits(tmp_path / "a.npz")
    assert [len(part) for part in parts] == [16, 2, 2]
    assert all(
        rows.dtype == np.int16 and (rows == STROKE_3).all() for rows in np.concatenate(parts)
    )
    assert b"numpy._core" not in zipfile.ZipFile(tmp_path / "a.npz").read("train.npy")
    assert get_points(io.read(tmp_path / "a.npz")[-1]) == POINTS


def test_each_spelling_of_a_split_is_written_under_its_key(tmp_path):
    names = ["Test", "validation", "dev", "other"]
    io.write([Sketch([], {"split": name}) for name in names], tmp_path / "a.npz")
    assert [len(part) for part in load_magenta_splits(tmp_path / "a.npz")] == [1, 2, 1]
    assert [sketch.fields["split"] for sketch in io.read(tmp_path / "a.npz")] == names


def load_magenta_splits(path):
    data = np.load(path, encoding="latin1", allow_pickle=True)
    return [data[key] for key in ("train", "valid", "test")]


COORDINATE = st.floats(-1e6, 1e6) | st.integers(0, 255)
STROKE = st.lists(st.tuples(COORDINATE, COORDINATE), min_size=1, max_size=3)
FIELDS = st.fixed_dictionaries(
    {"word": st.sampled_from(["A", "a", "é\n"])},
    optional={"split": st.sampled_from(["train", "valid", "test", "other"]), "id": st.integers()},
)


@given(st.lists(st.tuples(st.lists(STROKE, max_size=2), FIELDS), min_size=1, max_size=12))
def test_a_round_trip_keeps_order_fields_and_coordinates(tmp_path_factory, items):
    path = tmp_path_factory.getbasetemp() / "round-trip.npz"
    io.write([Sketch([np.array(s, float) for s in strokes], f) for strokes, f in items], path)
    for sketch, (strokes, fields) in zip(io.read(path), items, strict=True):
        assert sketch.fields == fields
        for stroke, expected in zip(sketch.strokes, strokes, strict=True):
            np.testing.assert_allclose(stroke, expected, rtol=0, atol=1e-8)
    assert all(
        abs(rows).max(initial=0) <= 1000 for part in load_magenta_splits(path) for rows in part
    )


def test_long_offsets_scale_all_sketches_alike(tmp_path):
    starts_and_lengths = [(1500, 3000), (900, 100)]
    sketches = [Sketch([np.array([[x, 0.0], [x + n, 0]])]) for x, n in starts_and_lengths]
    io.write(sketches, tmp_path / "a.npz")
    train = load_magenta_splits(tmp_path / "a.npz")[0]
    assert [rows[:, 0].tolist() for rows in train] == [[0, 750], [0, 25]]


@pytest.mark.parametrize(("count", "held_out_count"), [(200, 20), (400, 100), (1200, 120)])
def test_labels_are_held_out_evenly_and_small_splits_warn(tmp_path, caplog, count, held_out_count):
    labels = [0] * (count // 2) + [1] * (count // 2)
    io.write([Sketch([np.array([[x, 0.0]])], {"word": str(x)}) for x in labels], tmp_path / "a.npz")
    for part in load_magenta_splits(tmp_path / "a.npz")[1:]:
        assert np.bincount([rows[0, 0] for rows in part]).tolist() == [held_out_count // 2] * 2
    assert ("division by zero" in caplog.text) == (held_out_count < 100)


def test_metadata_of_edited_arrays_is_ignored(save_file, tmp_path, caplog):
    io.write([Sketch([np.zeros((2, 2))], {"word": "cat"})] * 2, tmp_path / "a.npz")
    arrays = dict(np.load(tmp_path / "a.npz", allow_pickle=True))
    assert len(io.read(save_file("same.npz", create_npz(**arrays)))) == 2
    assert "does not match" not in caplog.text
    arrays["train"] = arrays["train"][:1]
    (sketch,) = io.read(save_file("edited.npz", create_npz(**arrays)))
    assert sketch.fields == {"split": "train", "word": "edited"}
    assert "does not match" in caplog.text


def test_rows_of_x_and_y_need_absolute(save_file, get_read_error):
    content = create_npz(points=np.array([[1, 2], [4, 2]]))
    assert "--absolute" in get_read_error("a.npz", content)
    assert get_points(io.read(save_file("a.npz", content), absolute=True)[0]) == POINTS[:1]
