"""Directories, labels and the options that all formats share."""

import json

import pytest
from PIL import Image

from tfbezier import Error, io
from tfbezier.cli import run_command

SVG = '<svg><path d="M0 0L1 1" stroke="red"/></svg>'
BLANK = '{"drawing":[]}'


def read_labels(sources):
    return [sketch.fields["word"] for sketch in io.read(sources)]


def test_a_missing_path_is_refused_before_reading(save_file, tmp_path):
    with pytest.raises(Error, match="missing.npz: No such file"):
        io.stream([save_file("a.ndjson", BLANK), tmp_path / "missing.npz"])


@pytest.mark.parametrize("sources", [None, b"a.ndjson", [7]])
def test_a_source_that_is_not_a_path_is_refused(sources):
    with pytest.raises(Error, match="sources must be paths"):
        io.read(sources)


@pytest.mark.parametrize("image_format", ["PNG", "BMP", "PPM"])
def test_an_image_without_an_extension_is_recognized_by_content(tmp_path, image_format):
    image = Image.new("L", (40, 40), 255)
    image.paste(0, (5, 19, 35, 22))
    image.save(tmp_path / "scan", image_format)
    assert len(io.read(tmp_path / "scan")[0].strokes) == 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Alarm_Clock.ndjson", "alarm clock"),
        ("full_simplified_alarm clock.ndjson.gz", "alarm clock"),
        ("alarm-clock.full (1).json", "alarm clock"),
        ("t-shirt.json", "t-shirt"),
        ("A.json", "A"),
        ("e\u0301.json", "\u00e9"),
    ],
)
def test_the_file_name_labels_records_without_a_word(save_file, name, expected):
    assert read_labels(save_file(name, BLANK)) == [expected]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["x_1.json", "x-1.json", "alarm_clock.json"], ["x_1", "x-1", "alarm clock"]),
        (["Ab.json", "ab.json", "Cat.json", "Cat.ndjson"], ["Ab", "ab", "cat", "cat"]),
        (["A.svg", "a.svg", "B.svg", "b.svg", "7.svg"], ["A", "a", "B", "b", "7"]),
        (["Pi/1.svg", "Pi/2.svg", "pi/1.svg", "pi/2.svg"], ["Pi", "Pi", "pi", "pi"]),
        ([f"owls/{name}.svg" for name in ("a_1", "a-1", "b", "c", "d")], ["owls"] * 5),
    ],
)
def test_names_that_differ_in_case_or_separators_keep_distinct_labels(save_file, names, expected):
    paths = [save_file(name, SVG if name.endswith("svg") else BLANK) for name in names]
    assert read_labels(paths) == expected


def test_record_labels_are_exact(cases_directory):
    assert read_labels(cases_directory / "letter-case.ndjson") == ["A", "a"]


def test_the_directory_labels_a_set_of_single_drawings(save_file, tmp_path):
    names = ["Owls/barn10.svg", "Owls/barn9.SVG", "Owls/.hidden.svg", "Owls/notes.txt", "hen/a.svg"]
    paths = [save_file(name, SVG) for name in names]
    save_file("hen/07.json", '{"drawing":[]}')
    assert [(s.fields["word"], s.fields.get("name")) for s in io.read(tmp_path)] == [
        ("hen", None),
        ("hen", "a"),
        ("owls", "barn9"),
        ("owls", "barn10"),
    ]
    assert [sketch.fields["word"] for sketch in io.read(paths[:2])] == ["owls", "owls"]
    assert io.read(paths[0])[0].fields["word"] == "barn10"


def test_link_cycles_and_training_runs_in_a_directory_are_skipped(save_file, tmp_path):
    for name in ("a.svg", "run/samples.svg", "run/checkpoint.npz", "run/history.json"):
        save_file(name, SVG)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [sketch.fields["name"] for sketch in io.read(tmp_path)] == ["a"]


def test_files_without_strokes_do_not_stop_their_directory(save_file, tmp_path, caplog):
    for index in range(20):
        save_file(f"{index}.svg", '<svg><path d="M NaN,NaN"/></svg>')
    with pytest.raises(Error, match="no visible paths"):
        io.read(tmp_path)
    caplog.clear()
    save_file("valid.svg", SVG)
    assert len(io.read(tmp_path)) == 1
    assert caplog.messages[1].endswith("skipped")
    assert caplog.messages[10:] == ["30 more warnings"]


@pytest.mark.parametrize(
    ("name", "option", "expected"),
    [
        ("y-up.npy", "--flip-y", [[[0, 0, 30], [0, 60, 60]]]),
        ("absolute.npy", "--absolute", [[[27, 24, 21, 16, 14], [18, 16, 16, 19, 25]]]),
        ("media-rule.svg", "--flip-y", [[[100, 120], [-100, -130]]]),
        ("point-pairs.ndjson", "-n1", [[[0, 50, 100], [0, 90, 0]], [[20, 80], [40, 40]]]),
    ],
)
def test_input_options(cases_directory, capfd, name, option, expected):
    assert run_command(["render", str(cases_directory / name), option, "--quickdraw", "-o-"]) == 0
    assert json.loads(capfd.readouterr().out)["drawing"] == expected


def test_flip_y_flips_the_page(cases_directory):
    (sketch,) = io.read(cases_directory / "media-rule.svg", flip_y=True)
    assert sketch.fields["page"] == [0, -200, 200, 200]
