"""Images as input: `tfbezier trace`, `tfbezier.trace`, and the readers."""

import io
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tfbezier
import tfbezier.texture
from tests.tracing.scans import FIGURE, assert_same_strokes, compute_hausdorff_distance, render_scan
from tfbezier.cli import run_command
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.io import is_sketch_file
from tfbezier.sketch import get_control_points
from tfbezier.tracing import trace_strokes

SCAN = Image.fromarray(np.uint8(255 * render_scan(FIGURE))[:230])
BLANK = Image.new("L", SCAN.size, 255)


@pytest.fixture(autouse=True)
def write_scan(in_temporary_directory):
    SCAN.save("scan.png")
    Path("owls").mkdir()


@pytest.mark.parametrize("image", ["scan.png", Path("scan.png"), SCAN, np.asarray(SCAN)])
def test_trace_returns_few_curves_on_the_center_lines(image):
    sketch = tfbezier.trace(image)
    assert_same_strokes(flatten_sketch(sketch, 0.05), FIGURE, 2.0)
    assert len(get_control_points(sketch)[0]) <= 20
    assert sketch.fields["stroke_widths"] == pytest.approx([5] * 4, abs=0.3)
    assert sketch.fields["page"] == [0, 0, 240, 230]


def test_command_holds_the_tolerance_and_writes_the_widths():
    assert run_command(["trace", "scan.png", "--tolerance", "0.2", "-o", "out.ndjson"]) == 0
    (sketch,), center_lines = tfbezier.read("out.ndjson"), trace_strokes(SCAN)
    polylines = flatten_sketch(sketch, 0.01).strokes
    assert compute_hausdorff_distance(polylines, center_lines.strokes) < 0.25
    assert sketch.fields["stroke_widths"] == center_lines.fields["stroke_widths"]


def test_picture_uses_the_measured_widths():
    ink_areas = []
    for width in (3, 9):
        tfbezier.write(tfbezier.trace(render_scan(FIGURE, width)), "out.png", size=300)
        ink_areas.append(np.sum(255 - np.asarray(Image.open("out.png").convert("L"))))
    assert ink_areas[1] / ink_areas[0] == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize("extension", ["jpg", "tif", "webp", "bmp", "gif", "pgm"])
def test_reader_traces_each_format(extension):
    SCAN.save(f"owl.{extension}")
    (sketch,) = tfbezier.read(f"owl.{extension}")
    assert_same_strokes(sketch, FIGURE)
    assert sketch.fields["word"] == sketch.fields["name"] == "owl"


def test_exif_orientation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    SCAN.transpose(Image.Transpose.ROTATE_90).save("rotated.jpg", exif=exif)
    assert_same_strokes(tfbezier.read("rotated.jpg")[0], FIGURE)
    assert_same_strokes(trace_strokes(Image.open("rotated.jpg")), FIGURE)


def test_standard_input_is_detected(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("scan.png").read_bytes())))
    assert_same_strokes(tfbezier.read("-")[0], FIGURE)


def test_each_page_of_a_tiff_is_a_sketch(caplog):
    SCAN.save("pages.tif", save_all=True, append_images=[BLANK, SCAN])
    assert len(tfbezier.read("pages.tif")) == 2
    assert "page 2 has no lines" in caplog.text
    with pytest.raises(tfbezier.Error, match="more than one image"):
        tfbezier.trace("pages.tif")


def test_directory_of_scans_is_a_labeled_data_set_without_its_blank_pages(caplog):
    for name, image in {"a.png": SCAN, "b.png": BLANK, "c.JPG": SCAN}.items():
        image.save(f"owls/{name}")
    fields = [(sketch.fields["word"], sketch.fields["name"]) for sketch in tfbezier.read("owls")]
    assert fields == [("owls", "a"), ("owls", "c")]
    assert "b.png: has no lines" in caplog.text


def test_previews_beside_sketch_files_are_neither_read_nor_protected(caplog):
    tfbezier.write(tfbezier.Sketch([np.eye(2)]), "owls/line.ndjson")
    for _ in range(2):
        assert run_command(["render", "owls", "-o", "owls/previews/sheet.png"]) == 0
    assert len(tfbezier.read("owls")) == 1
    assert not caplog.text
    SCAN.save("owls/scan.png")
    assert len(tfbezier.read("owls")) == 1
    assert "ignored 2 images" in caplog.text


def test_command_traces_and_protects_the_images_of_a_mixed_directory(capsys):
    SCAN.save("owls/scan.png")
    for _ in range(2):
        assert run_command(["trace", "owls", "-o", "owls/traced.ndjson"]) == 0
    assert len(tfbezier.read("owls/traced.ndjson")) == 1
    assert run_command(["trace", "owls", "-o", "owls/scan.png"]) == 1
    assert np.array_equal(Image.open("owls/scan.png"), SCAN)
    assert "input" in capsys.readouterr().err


def test_image_is_not_a_sketch_file_for_texture_transfer():
    assert not is_sketch_file("scan.png")
    assert np.array_equal(tfbezier.texture.load_target("scan.png")[..., 0], SCAN)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("blank.png", "looks blank"),
        ("truncated.png", "cannot be read"),
        ("huge.pgm", "limit (is|of) 64 megapixels"),
        ("drawing.svg", "is not an image"),
        ("missing.png", "No such file"),
        ("owls", "has no images"),
    ],
)
def test_invalid_input_gets_one_line_and_no_output(name, message, capsys):
    BLANK.save("blank.png")
    Path("truncated.png").write_bytes(Path("scan.png").read_bytes()[:900])
    Path("huge.pgm").write_bytes(b"P5 9000 9000 255 ")
    Path("drawing.svg").write_text('<svg><path d="M0 0L9 9"/></svg>')
    assert run_command(["trace", name, "-o", "out.svg"]) == 1
    assert re.fullmatch(f"tfbezier: {name}: .*{message}.*\n", capsys.readouterr().err)
    assert not Path("out.svg").exists()


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((0, 5)), [["a"]], np.full((5, 5), np.nan)])
def test_invalid_array_is_refused(array):
    with pytest.raises(tfbezier.Error, match="image"):
        tfbezier.trace(array)


def test_examples_in_the_docs_run():
    page = (Path(__file__).parents[2] / "docs" / "tracing.md").read_text()
    SCAN.save("cat.jpg")
    SCAN.save("owls/1.png")
    for line in re.search(r"(?s)```sh\n(.*?)```", page)[1].splitlines():
        command = shlex.split(line)[1:]
        assert run_command(command) == 0
        assert Path(command[command.index("-o") + 1]).stat().st_size
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], names := {})
    assert len(names["widths"]) == len(FIGURE)


def test_libraries_are_imported_only_when_needed():
    tfbezier.write(tfbezier.Sketch([np.eye(2)]), "line.ndjson")
    program = (
        "import sys, tfbezier;"
        "tfbezier.read('line.ndjson'); assert 'skimage' not in sys.modules;"
        "tfbezier.trace('scan.png'); assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
