"""Runs examples/scene.py, and the opening examples of docs/pictures.md."""

import re
import runpy
import shlex
from pathlib import Path
from xml.etree import ElementTree

from tests.rendering.samples import INKSCAPE, SVG, read_frames
from tfbezier.cli import run_command

ROOT = Path(__file__).parents[2]


def test_the_scene_example_writes_a_layer_for_each_object(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    objects = runpy.run_path(str(ROOT / "examples/scene.py"))["OBJECTS"]
    layers = ElementTree.parse("scene.svg").findall(f"{SVG}g[@{INKSCAPE}groupmode='layer']")
    expected = [f"{number} {category}" for number, (category, *_) in enumerate(objects, 1)]
    assert [layer.get(f"{INKSCAPE}label") for layer in layers] == expected
    frames = read_frames("scene.gif")
    assert frames[0].mean() > frames[len(frames) // 2].mean() > frames[-1].mean()


def test_the_documented_examples_write_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/pictures.md").read_text()
    commands, program = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    for line in commands.splitlines():
        assert run_command(shlex.split(line)[1:]) == 0
    exec(program, {})
    names = {path.name for path in tmp_path.rglob("*")}
    assert {"page.svg", "cat-5.png", "two.pdf", "plot.svg"} <= names
