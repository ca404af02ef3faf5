"""The output options, through `tfbezier render` and `tfbezier compose`."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.rendering.samples import CAT, CROSS, CURVES, read_frames
from tfbezier import Scene, io
from tfbezier.cli import run_command
from tfbezier.geometry.morph import morph_sketches


def test_render_converts_the_first_n_to_standard_output(write_file, capfd):
    assert (
        run_command(["render", str(write_file([CAT] * 3, "a.ndjson")), "-n", "2", "-o", "-"]) == 0
    )
    lines = capfd.readouterr().out.splitlines()
    assert [json.loads(line) for line in lines] == [{"word": "cat", "curves": CURVES}] * 2


def test_render_jitters_repeatably(write_file, capfd):
    command = [
        "render",
        str(write_file(CAT, "a.ndjson")),
        "--jitter",
        "2",
        "--seed",
        "1",
        "-o",
        "-",
    ]
    assert run_command(command) == run_command(command) == 0
    first, second = capfd.readouterr().out.splitlines()
    assert first == second
    assert json.loads(first)["curves"] != CURVES


def test_render_finishes_in_pencil(write_file, tmp_path):
    command = ["render", str(write_file(CAT, "a.ndjson")), "--size", "128", "--finish", "pencil"]
    assert run_command([*command, "-o", str(tmp_path / "a.jpg")]) == 0
    with Image.open(tmp_path / "a.jpg") as image:
        assert (image.mode, image.width) == ("RGB", 128)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o in/a.svg", "is also an input"),
        ("in/a.svg -o ./in/../in/a.svg", "is also an input"),
        ("in -o a.bmp", "must end in one of"),
        ("in -o a.png --animate", "only .svg and .gif"),
        ("in -o a.svg --quickdraw", "ends in .ndjson"),
        ("in -o a.svg --finish pencil", "needs a .png or .jpg"),
        ("in -o a.png --finish ink", "neither `pencil` nor an image"),
        ("missing.svg -o a.png", "missing.svg: No such file"),
    ],
)
def test_render_refuses_in_one_line(write_file, tmp_path, monkeypatch, capsys, arguments, message):
    before = write_file(CAT, "in/a.svg").read_bytes()
    monkeypatch.chdir(tmp_path)
    assert run_command(["render", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_bytes() for path in tmp_path.rglob("*.*")] == [before]


def test_writing_svg_imports_no_slow_module(write_file, tmp_path):
    code = "import sys, tfbezier.cli as c; c.run_command(sys.argv[1:]); print(*sys.modules)"
    arguments = ["render", write_file(CAT, "a.ndjson"), "-o", tmp_path / "a.svg"]
    modules = subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split()
    assert "orjson" in modules
    assert not {"tensorflow", "matplotlib", "PIL", "scipy", "svgelements"} & set(modules)


def test_compose_equals_the_same_scene_in_python(write_file, tmp_path, monkeypatch):
    write_file([CROSS, CAT], "a.ndjson")
    monkeypatch.chdir(tmp_path)
    command = (
        "compose --layer a.ndjson index=1 position=50,60 size=40 rotation=-30 color=red "
        "--layer a.ndjson index=0 scale=-2,3 stroke-width=0.5mm name=sky "
        "--view-box -20 0 200 100 --page-size a5 --margin 1cm --background ivory -o a.svg"
    )
    assert run_command(command.split()) == 0
    scene = Scene((-20, 0, 200, 100))
    scene.add(CAT, position=(50, 60), size=40, rotation=-30, color="red")
    scene.add(io.read("a.ndjson")[0], scale=(-2, 3), stroke_width="0.5mm", name="sky")
    expected = scene.to_svg(page_size="a5", margin="1cm", background="ivory")
    assert (tmp_path / "a.svg").read_text() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o a.ndjson", "is also an input"),
        ("index=1 -o b.svg", "no sketch at index 1"),
        ("position=1 -o b.svg", "position must be 2 finite"),
    ],
)
def test_compose_refuses_in_one_line(write_file, tmp_path, monkeypatch, capsys, arguments, message):
    write_file(CAT, "a.ndjson")
    monkeypatch.chdir(tmp_path)
    assert run_command(["compose", "--layer", "a.ndjson", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(("name", "frame_count"), [("a.gif", 48), ("b.ndjson", 8)])
def test_interpolate_writes_the_morph_of_its_inputs(write_file, tmp_path, name, frame_count):
    ends = [CAT, CROSS.transform(np.eye(2) * 10)]
    path, output = write_file(ends, "a.ndjson", quickdraw=True), tmp_path / name
    assert run_command(["interpolate", str(path), "--size", "128", "-o", str(output)]) == 0
    expected = morph_sketches(*io.read(path), frame_count)
    assert output.read_bytes() == write_file(expected, f"expected-{name}", size=128).read_bytes()
    assert len(read_frames(output) if name == "a.gif" else io.read(output)) == frame_count


def test_a_pattern_never_overwrites_an_input(write_file, tmp_path, capsys):
    before = write_file([CAT, CROSS], "1.ndjson").read_bytes()
    assert run_command(["render", str(tmp_path), "-o", str(tmp_path / "{}.ndjson")]) == 1
    assert "1.ndjson: is also an input" in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
