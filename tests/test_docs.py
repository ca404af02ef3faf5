"""Runs the examples in the docs as they are written."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import tfbezier
from tests.drawings import create_drawings, write_drawings
from tfbezier.cli import run_command

ROOT = Path(__file__).parents[1]


pytestmark = pytest.mark.usefixtures("in_temporary_directory")


def read_example(page, language):
    """Return the first code block of `language` in `page`."""
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def read_commands(page):
    return [shlex.split(line)[1:] for line in read_example(page, "sh").splitlines()]


@pytest.mark.parametrize("page", ["docs/sampling.md", "docs/fitting.md"])
def test_each_command_in_the_opening_example_writes_its_output(page):
    write_drawings("drawings.ndjson", 2)
    for command in read_commands(page):
        assert run_command(command) == 0
        assert Path(command[command.index("-o") + 1]).stat().st_size


@pytest.mark.parametrize(
    ("page", "result"),
    [("README.md", "cats"), ("docs/sampling.md", "z"), ("docs/fitting.md", "curves")],
)
def test_the_python_example_runs(page, result):
    exec(read_example(page, "python"), names := {})
    assert len(names[result]) > 1


def test_the_model_fit_example_runs():
    cats = [tfbezier.Sketch(sketch.strokes) for sketch in create_drawings(6)]
    tfbezier.write(cats, "cat.ndjson", quickdraw=True)
    exec(read_example("docs/training.md", "python"), {})
    assert len(tfbezier.sample(n=2, model="cat.keras")) == 2
    assert Path("cats.svg").read_text().count("<title>cat</title>") == 16


def test_a_directory_of_svgs_becomes_a_fine_tuned_model_and_samples():
    for number, sketch in enumerate(create_drawings(30)):
        tfbezier.write(sketch, f"owls/{number}.svg")
    training, sampling = read_commands("docs/training.md")
    assert run_command([*training, "--steps", "3"]) == 0
    assert run_command(sampling) == 0
    assert Path("new-owls.svg").read_text().count("<title>owls</title>") == 16


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_links_in_the_docs_refer_to_existing_files_and_headings():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in list_anchors(target), f"{page.name}: {file}#{anchor}"


def test_custom_model_example_learns():
    losses = runpy.run_path(str(ROOT / "examples/custom_model.py"))["history"]["loss"]
    assert losses[-1] < 0.1 * losses[0]


def test_api_reference_is_current():
    format_reference = runpy.run_path(str(ROOT / "scripts/build_api_reference.py"))[
        "format_reference"
    ]
    assert (ROOT / "docs/api.md").read_text() == format_reference() + "\n", "run `make docs`"
