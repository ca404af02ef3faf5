"""A static export, in `CompiledModel` and in the page of examples/web."""

import math
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.compiled_model import CompiledModel
from playwright.sync_api import expect, sync_playwright

import tfbezier
from tests.drawings import assert_sketches_close, create_drawings
from tests.export.comparisons import assert_path_has_points
from tfbezier import CurveSketch, Error, Sketch
from tfbezier.cli import run_command
from tfbezier.export.tflite_signatures import STATIC_POINT_COUNT
from tfbezier.sketch import pack_sketches, unpack_sketches

EXAMPLE = Path(__file__).parents[2] / "examples/web"


@pytest.fixture(scope="module")
def static_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("web") / "model.tflite"
    options = ["--static", "--precision", "float16", "-o", str(path)]
    assert run_command(["export", "tflite", "small", *options]) == 0
    return path


@pytest.fixture
def page(static_file):
    chromium = shutil.which("chromium")
    if not (chromium and (EXAMPLE / "node_modules").is_dir()) and not os.environ.get("CI"):
        pytest.skip("needs chromium, and `npm install` in examples/web")
    for path in EXAMPLE.iterdir():
        if path.name != static_file.name:
            static_file.with_name(path.name).symlink_to(path)
    handler = partial(SimpleHTTPRequestHandler, directory=static_file.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        yield page
        server.shutdown()


def run_compiled(model, signature, **arrays):
    inputs = {name: model.create_input_buffer_by_name(signature, name) for name in arrays}
    for name, array in arrays.items():
        inputs[name].write(array)
    details = model.get_output_tensor_details(signature)
    outputs = {name: model.create_output_buffer_by_name(signature, name) for name in details}
    model.run_by_name(signature, inputs, outputs)
    return {
        name: outputs[name].read(math.prod(d["shape"]), np.dtype(d["dtype"])).reshape(d["shape"])
        for name, d in details.items()
    }


def remove_prompt(completion, drawing):
    return CurveSketch(completion.strokes[len(drawing.strokes) :])


def test_compiled_model_gives_what_python_gives(static_file):
    run, pipeline = (
        partial(run_compiled, CompiledModel.from_file(str(static_file))),
        tfbezier.load("small"),
    )
    style = dict.fromkeys(["quality", "detail"], np.float32([-2]))
    for seed, drawing in zip((1, -7, 2**31 - 1), create_drawings(3)):
        options = {"category": "cat", "seed": seed, "temperature": 0.4}
        inputs = {
            "category": np.int32([pipeline.metadata.categories.index("cat") + 1]),
            "seed": np.int32([seed]),
            "temperature": np.float32([0.4]),
        }
        sampled = run("sample", **inputs, **style)
        assert_sketches_close(unpack_sketches(**sampled), pipeline.sample(**options))

        packed = pack_sketches([drawing])
        padding = [(0, 0), (0, STATIC_POINT_COUNT - packed["lengths"][0]), (0, 0)]
        packed["points"] = np.pad(packed["points"], padding).astype(np.float32)
        packed["roles"] = np.pad(packed["roles"], padding[:2])
        outputs = run("complete", **inputs, **style, **packed)
        added = unpack_sketches(outputs["points"], outputs["roles"], outputs["lengths"])
        expected = remove_prompt(pipeline.complete(drawing, **options)[0], drawing)
        assert_sketches_close(added, [expected], 2)

        z = run("encode", **packed)["mean"]
        np.testing.assert_allclose(z, pipeline.encode(drawing), atol=0.02)
        decoded = unpack_sketches(**run("decode", **inputs, z=z))
        assert_sketches_close(decoded, pipeline.decode(z, **options))


def test_the_pipeline_names_a_static_file(static_file):
    with pytest.raises(Error, match="is a static export"):
        tfbezier.load(static_file)


def test_the_page_samples_and_completes_as_python_does(page):
    def get_path_data(group):
        paths = page.locator(f"#{group} path").all()
        return " ".join(path.get_attribute("d") for path in paths)

    status = page.locator("#status")
    expect(status).to_contain_text("Sampled", timeout=60_000)
    expected = tfbezier.sample("cat", seed=1, model="small")[0]
    assert_path_has_points(get_path_data("generated"), expected)

    page.select_option("select", "owl")
    page.click("text=Next seed")
    box, angles = page.locator("svg").bounding_box(), np.linspace(0, 2 * np.pi, 4)
    for index, angle in enumerate(angles):
        x, y = 0.5 + 0.2 * np.cos(angle), 0.5 + 0.3 * np.sin(angle)
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if index == 0:
            page.mouse.down()
    page.mouse.up()
    expect(status).to_contain_text("Completed", timeout=60_000)
    pairs = get_path_data("drawn").removeprefix("M").removesuffix("h0").split()
    drawing = Sketch([np.array([pair.split(",") for pair in pairs], float)])
    assert len(drawing.strokes[0]) >= len(angles)
    (expected,) = tfbezier.complete(drawing, "owl", seed=2, model="small")
    assert_path_has_points(get_path_data("generated"), remove_prompt(expected, drawing), 0.5)

    page.click("text=Clear")
    expect(page.locator("svg path")).to_have_count(0)
