"""`tfbezier.write`: data formats, atomicity, and one file for each sketch."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.rendering.samples import CAT, CROSS, read_pixels
from tfbezier import CurveSketch, Error, Scene, Sketch, io
from tfbezier.geometry.morph import morph_sketches
from tfbezier.rendering import raster


@given(arrays(float, st.tuples(st.integers(1, 10), st.just(2)), elements=st.floats(-1e9, 1e9)))
def test_curve_files_keep_every_bit(tmp_path_factory, curve):
    path = tmp_path_factory.getbasetemp() / "exact.ndjson.gz"
    io.write(CurveSketch([[curve, curve[::-1]]], {"word": "é\n", "n": np.int64(3)}), path)
    (sketch,) = io.read(path)
    assert np.array_equal(sketch.strokes[0], [curve, curve[::-1]])
    assert sketch.fields == {"word": "é\n", "n": 3}


def test_points_are_written_as_lines_or_as_quickdraw(write_file):
    sketch = Sketch([np.array([[0.0, 1], [2, 3], [4, 5]]), np.array([[6.0, 7]])], {"key_id": "1"})
    assert json.loads(write_file(sketch, "a.ndjson").read_text()) == {
        "key_id": "1",
        "curves": [[[[0, 1], [2, 3]], [[2, 3], [4, 5]]], [[[6, 7]]]],
    }
    text = write_file(sketch, "a.ndjson", quickdraw=True).read_text()
    assert text == '{"key_id":"1","drawing":[[[0,2,4],[1,3,5]],[[6],[7]]]}\n'


@pytest.mark.parametrize(
    "extension", ["svg", "PNG", "jpg", "pdf", "gif", "ndjson", "ndjson.gz", "npz"]
)
def test_output_is_repeatable_and_atomic(write_file, tmp_path, extension):
    sketches = [CAT, CROSS, CurveSketch([])]
    first = write_file(sketches, f"a.{extension}", size=64).read_bytes()
    assert write_file(iter(sketches), f"b.{extension}", size=64).read_bytes() == first
    with pytest.raises(Error, match="a coordinate is .*finite"):
        write_file([CAT, Sketch([np.array([[np.nan, 0]])])], f"a.{extension}")
    assert (tmp_path / f"a.{extension}").read_bytes() == first
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("extension", ["svg", "png", "pdf", "gif", "npz"])
def test_a_blank_sketch_can_be_written(write_file, extension):
    assert (
        write_file(Sketch([]), f"a.{extension}", size=32, animate=extension == "svg").stat().st_size
        > 0
    )


def list_files(directory):
    return sorted(p.relative_to(directory).as_posix() for p in directory.rglob("*") if p.is_file())


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("out/", ["out/cat-0.svg", "out/cat-2.svg", "out/sketch-1.svg"]),
        ("", ["cat-0.svg", "cat-2.svg", "sketch-1.svg"]),
        ("a-{}.png", ["a-0.png", "a-1.png", "a-2.png"]),
        ("{category}/{index:03}.pdf", ["cat/000.pdf", "cat/002.pdf", "sketch/001.pdf"]),
        ("{name}.ndjson.gz", ["cat-2.ndjson.gz", "cat.ndjson.gz", "sketch.ndjson.gz"]),
    ],
)
def test_a_pattern_writes_one_file_for_each_sketch(tmp_path, pattern, expected):
    io.write(iter([CAT, CROSS, CAT]), f"{tmp_path}/{pattern}", size=32)
    assert list_files(tmp_path) == expected


def test_each_file_equals_the_sketch_written_alone(write_file, tmp_path):
    write_file([CROSS, CAT], "{}.svg", color="teal", page_size="a6")
    assert (tmp_path / "1.svg").read_text() == CAT.to_svg(color="teal", page_size="a6")


def test_labels_stay_in_the_directory_and_never_collide(tmp_path):
    labels = [
        "../up",
        "..",
        ".",
        "/a/b",
        "a\\b",
        "",
        None,
        7,
        "\0",
        "\ud800",
        "猫" * 500,
        "{index}",
    ]
    labels += ["cat", "CAT", "cat-2", "nul", "-rf", "\u00e9", "e\u0301"]
    sketches = [Sketch(CROSS.strokes, {"word": label}) for label in labels]
    io.write(sketches, tmp_path / "out/{category}/{category}.svg")
    names = list_files(tmp_path)
    assert len({name.casefold() for name in names}) == len(labels)
    assert all(re.fullmatch(r"out/[^/.-][^/.]*/[^/.]+\.svg", name) for name in names)


def test_a_failure_publishes_no_file_of_a_pattern(tmp_path):
    with pytest.raises(Error, match="a coordinate is .*finite"):
        io.write([CAT, Sketch([np.array([[np.nan, 0]])])], f"{tmp_path}/out/")
    assert not list(tmp_path.iterdir())


def test_an_unknown_placeholder_is_refused(write_file):
    with pytest.raises(Error, match="unknown placeholder {label}"):
        write_file(CAT, "{label}.svg")


def test_the_files_of_layers_and_of_frames_share_one_page(write_file, tmp_path):
    scene = Scene()
    scene.add(CAT)
    scene.add(CROSS, position=(200, 0), size=50)
    write_file(scene, "layer{}.png", size=200)
    layers = [read_pixels(tmp_path / f"layer{index}.png") for index in range(2)]
    assert np.array_equal(np.minimum(*layers), raster.rasterize_sketches(scene, 200))
    write_file(morph_sketches(CAT, CAT.transform([[2, 0], [0, 1]]), 3), "frame{}.png", size=64)
    assert len({read_pixels(path).shape for path in tmp_path.glob("frame*")}) == 1
