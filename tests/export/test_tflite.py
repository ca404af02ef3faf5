import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tfbezier
from tests.drawings import assert_sketches_close, create_drawings, create_small_model
from tests.export.comparisons import assert_path_has_points, create_polygons
from tfbezier import Error, Sketch, presets
from tfbezier.cli import run_command
from tfbezier.export import flatbuffer, float16, tflite
from tfbezier.export.comparison import measure_conversion_error
from tfbezier.litert import LiteRTModel
from tfbezier.parallel import WORKER_COUNT
from tfbezier.sketch import pack_sketches

SMALL_FILE = presets.resolve_generator_file("small")


@pytest.fixture(scope="module")
def small_model():
    return tfbezier.load_generator("small")


@pytest.fixture(scope="module")
def small_litert():
    return LiteRTModel(SMALL_FILE)


def create_inputs(**changes):
    inputs = pack_sketches(create_drawings(1)) | {"category": np.int32([1]), "seed": np.int64([1])}
    inputs |= dict.fromkeys(["temperature", "quality", "detail"], np.float32([0.5]))
    return inputs | {"points": inputs["points"].astype(np.float32)} | changes


# tests/export/test_static.py converts curve mode.
@pytest.mark.parametrize("mode", ["control-point", "waypoint"])
def test_float32_gives_what_keras_gives(mode, tmp_path, capsys):
    model, path = create_small_model(mode), tmp_path / "model.tflite"
    tfbezier.export_tflite(model, path)
    assert capsys.readouterr().out == ""
    assert not any(x.customCode for x in flatbuffer.parse_model(path.read_bytes()).operatorCodes)
    pipelines, drawings = (tfbezier.load(path), tfbezier.load(model)), create_drawings(2)
    for n in (1, 9, 2):
        assert_sketches_close(*(p.sample("box", n, seed=-n) for p in pipelines))
    assert_sketches_close(*(p.complete([*drawings, Sketch([])], seed=1) for p in pipelines))
    np.testing.assert_allclose(*(p.encode(drawings) for p in pipelines), atol=1e-3)


def test_the_shipped_file_gives_what_keras_gives(small_model, small_litert):
    assert measure_conversion_error(small_model, small_litert) < 1e-3
    pipelines, drawings = (tfbezier.load("small"), tfbezier.load(small_model)), create_polygons(2)
    assert_sketches_close(*(p.sample("cat", 8, seed=1) for p in pipelines))
    assert_sketches_close(
        *(p.complete(drawings, "cat", seed=1, detail=0.9) for p in pipelines), 0.5
    )


def test_int8_samples_and_completes(tmp_path):
    path = tmp_path / "model.tflite"
    assert tfbezier.export_tflite(create_small_model("stroke"), path, "int8") < 2
    (completion,) = tfbezier.complete(create_drawings(1), model=path, seed=1)
    assert len(completion.strokes) > 1


@pytest.fixture(scope="module")
def float16_file(tmp_path_factory):
    model = flatbuffer.parse_model(SMALL_FILE.read_bytes())
    model.signatureDefs = [x for x in model.signatureDefs if x.signatureKey != b"weights"]
    for subgraph in model.subgraphs:
        if subgraph.name == b"weights":
            subgraph.tensors, subgraph.inputs, subgraph.outputs = [], [], []
    float16.convert_weights(model, model.subgraphs)
    path = tmp_path_factory.mktemp("float16") / "model.tflite"
    path.write_bytes(flatbuffer.serialize_model(model))
    return path


def test_float16_halves_the_weights_and_keeps_small_constants(small_model, float16_file):
    assert float16_file.stat().st_size < 0.6 * SMALL_FILE.stat().st_size
    assert measure_conversion_error(small_model, LiteRTModel(float16_file)) < 0.1
    assert tfbezier.complete(create_drawings(1), model=float16_file, seed=1)[0].strokes


@pytest.mark.skipif(sys.platform != "linux", reason="counts page faults with glibc's allocator")
def test_float16_weights_are_not_copied_in_each_decoding_step(float16_file):
    program = (
        f"import resource, tfbezier; pipeline = tfbezier.load({str(float16_file)!r});"
        "count_faults = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_minflt;"
        "pipeline.sample('cat', seed=1); start = count_faults(); pipeline.sample('cat', seed=1);"
        "print((count_faults() - start) * resource.getpagesize())"
    )
    # A fixed threshold makes each large allocation new memory, whose first use is a page fault.
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": str(1 << 20)}
    written_bytes = int(subprocess.check_output([sys.executable, "-c", program], env=environment))
    assert written_bytes < SMALL_FILE.stat().st_size


def test_the_encoder_converts(tmp_path, capsys):
    path = tmp_path / "encoder.tflite"
    assert run_command(["export", "tflite", "encoder", "--precision=float16", f"-o{path}"]) == 0
    assert capsys.readouterr().out.count("\n") == 1
    with pytest.raises(Error, match="is not a sketch generator"):
        tfbezier.load(path)
    assert run_command(["export", "tflite", "encoder", "--static", f"-o{path}"]) == 1
    assert "must be a Keras generator for a static export" in capsys.readouterr().err


def test_an_export_that_differs_from_keras_is_not_written(monkeypatch, tmp_path):
    model = tfbezier.load_generator("small")
    monkeypatch.setattr(tflite, "_convert_generator", lambda *_: SMALL_FILE.read_bytes())
    model.backbone.token_dense.kernel.assign(-model.backbone.token_dense.kernel)
    with pytest.raises(Error, match="differs from Keras"):
        tfbezier.export_tflite(model, tmp_path / "model.tflite")
    assert not list(tmp_path.iterdir())


@given(
    points=arrays(np.float32, (1, 5, 2), elements=st.floats(width=32)),
    roles=arrays(np.int32, (1, 5), elements=st.integers(-1, 4)),
    lengths=arrays(np.int32, 1, elements=st.integers(-1, 6)),
    value=arrays(np.float32, 1, elements=st.floats(width=32)),
)
def test_no_values_give_nan(points, roles, lengths, value, small_litert):
    drawing = {"points": points, "roles": roles, "lengths": lengths}
    inputs = create_inputs(**drawing, temperature=value, quality=value, detail=value)
    outputs = small_litert.call("complete", **inputs) | small_litert.call("encode", **drawing)
    assert all(np.isfinite(output).all() for output in outputs.values())


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_no_tokens_or_latent_vectors_give_nan(value, small_model, small_litert):
    tokens, lengths = np.full((1, 3, 15), value, np.float32), np.int32([3])
    tokens[..., 1] = 3  # An unknown kind of token fails the call instead.
    inputs = {name: create_inputs()[name] for name in ("category", "seed", "temperature")}
    inputs |= {
        "z": np.full((1, small_model.latent), value, np.float32),
        "informed": np.float32([1]),
    }
    outputs = small_litert.call("generate", **inputs, prompt=tokens, prompt_lengths=lengths)
    outputs |= small_litert.call("posterior", tokens=tokens, lengths=lengths)
    assert all(np.isfinite(output).all() for output in outputs.values())


@pytest.mark.parametrize(
    "changes",
    [
        {"points": np.ones((1, 5, 3), np.float32)},
        {"points": np.ones((1, 4, 2), np.float32)},
        {"temperature": np.float32([0.5, 0.5])},
        {"category": np.int32([346])},
    ],
)
def test_a_wrong_shape_or_category_fails_the_call(changes, small_litert):
    with pytest.raises(Error, match="signature 'complete' failed"):
        small_litert.call("complete", **create_inputs(**changes))


def test_signatures_that_share_subgraphs_do_not_affect_each_other():
    pipeline, (box, ring) = tfbezier.load("small"), create_drawings(2)
    expected = pipeline.complete(ring, "cat", seed=1)
    pipeline.encode([box] * 3)
    pipeline.sample("cat", 5)
    assert_sketches_close(pipeline.complete(ring, "cat", seed=1), expected, 0)


@pytest.mark.parametrize("fraction", [0, 0.01, 0.5, 0.999, 0.999999, 1])
@pytest.mark.parametrize("is_truncated", [False, True])
def test_a_damaged_file_is_refused(fraction, is_truncated, tmp_path):
    content, path = bytearray(SMALL_FILE.read_bytes()), tmp_path / "model.tflite"
    index = round(fraction * (len(content) - 1))
    content[index] ^= 1
    path.write_bytes(content[:index] if is_truncated else content)
    with pytest.raises(Error, match="is damaged|is not a TFLite model"):
        tfbezier.load(path)


def test_concurrent_first_calls_load_the_file_once(monkeypatch, tmp_path):
    path, interpreters = tmp_path / "model.tflite", []
    path.write_bytes(SMALL_FILE.read_bytes())
    create_runners = LiteRTModel._create_runners
    monkeypatch.setattr(
        LiteRTModel,
        "_create_runners",
        lambda self: interpreters.append(self) or create_runners(self),
    )
    with ThreadPoolExecutor(6) as executor:
        jobs = [executor.submit(tfbezier.sample, "cat", seed=1, model=path) for _ in range(6)]
    assert_sketches_close([job.result()[0] for job in jobs], jobs[0].result() * 6, 0)
    assert len(set(interpreters)) == 1
    assert len(interpreters) <= WORKER_COUNT


def test_the_example_completes_as_the_library_does(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["complete_with_litert.py", str(SMALL_FILE)])
    variables = runpy.run_path(str(Path(__file__).parents[2] / "examples/complete_with_litert.py"))
    (expected,) = tfbezier.complete(Sketch([variables["head"]]), "cat", seed=1, model="small")
    assert_path_has_points(capsys.readouterr().out, expected)
