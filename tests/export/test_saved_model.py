"""Exports run in TensorFlow's C++ loader, which TF Serving uses."""

import shlex
import shutil
from functools import partial

import numpy as np
import pytest
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import tfbezier
from tests.drawings import assert_sketches_close, create_drawings, create_small_model
from tests.export.comparisons import create_polygons
from tests.export.cpp_loader import build_loader, read_warm_up_requests, run_requests
from tests.fit_checks import compute_two_way_distance
from tfbezier import Error
from tfbezier.cli import run_command
from tfbezier.export.server_config import format_docker_command, write_config_files
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.sketch import pack_sketches, unpack_sketches
from tfbezier.style import MODEL_DEFAULT

LATENT_SIZE = tfbezier.load("small").metadata.latent


@pytest.fixture(scope="module")
def run_in_cpp(tmp_path_factory):
    """A function from an export and (signature, inputs) pairs to their outputs or errors."""
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    return partial(run_requests, build_loader(tmp_path_factory.mktemp("cpp")))


def create_requests(sketches, first_seed=0, category="Alarm_Clock", latent=LATENT_SIZE):
    row_count, drawings = len(sketches), pack_sketches(sketches)
    sampling = {
        "category": np.array([category] * row_count, object),
        "seed": np.arange(row_count) + first_seed,
        "temperature": np.full(row_count, 0.5, np.float32),
    }
    style = {name: np.full(row_count, 0.25, np.float32) for name in ("quality", "detail")}
    tolerance, max_degree = np.zeros(row_count, np.float32), np.full(row_count, 3, np.int32)
    return {
        "serving_default": sampling,
        "sample_with_style": sampling | style,
        "decode": sampling | {"z": np.ones((row_count, latent), np.float32)},
        "complete": sampling | drawings,
        "complete_with_style": sampling | style | drawings,
        "encode": drawings,
        "fit": drawings | {"tolerance": tolerance, "max_degree": max_degree},
    }


def merge_requests(requests):
    """Batch requests as the server does: each tensor is padded with its own first element."""

    def concatenate_padded(arrays):
        shape = np.max([array.shape for array in arrays], axis=0)
        paddings = [[(0, 0), *((0, n) for n in (shape - a.shape)[1:])] for a in arrays]
        return np.concatenate(
            [np.pad(a, padding, constant_values=a.flat[0]) for a, padding in zip(arrays, paddings)]
        )

    return {name: concatenate_padded([r[name] for r in requests]) for name in requests[0]}


def unpack_outputs(outputs):
    return unpack_sketches(outputs["points"], outputs["roles"], outputs["lengths"])


def assert_outputs_close(actual, expected):
    if "mean" in expected:
        np.testing.assert_allclose(actual["mean"], expected["mean"], atol=0.02)
    else:
        assert_sketches_close(unpack_outputs(actual), unpack_outputs(expected), 0.5)


def run_locally(model, signature, inputs, category):
    pipeline, endpoint = tfbezier.load(model), signature.removesuffix("_with_style")
    endpoint = endpoint.replace("serving_default", "sample")
    if endpoint in ("sample", "complete"):
        inputs = dict.fromkeys(["quality", "detail"], np.float32([MODEL_DEFAULT])) | inputs
    if "category" in inputs:
        inputs = inputs | {"category": np.int32([pipeline.metadata.categories.index(category) + 1])}
    return pipeline.backend.run(endpoint, **inputs)


VALID = create_requests(create_drawings(1), first_seed=7)
SAMPLE = tfbezier.sample("cat", seed=1, model="small")
LONGER = create_requests(create_polygons(4))
POINTS = VALID["fit"]["points"]
INVALID = [
    ("serving_default", {"category": np.array(["dodo"], object)}, "unknown category `dodo`"),
    ("serving_default", {"temperature": np.float32([np.nan])}, "temperature must be finite"),
    ("serving_default", {"temperature": np.float32([-0.1])}, "temperature must be finite"),
    ("serving_default", {"temperature": np.float32([[0.5]])}, "temperature must have shape (B)"),
    ("serving_default", {"seed": np.int64(1)}, "seed must have shape (B)"),
    ("serving_default", {"seed": np.arange(2)}, "the same number of rows"),
    ("serving_default", {k: v.repeat(5000) for k, v in VALID["serving_default"].items()}, "4096"),
    ("sample_with_style", {"quality": np.float32([-0.5])}, "quality must be from 0 to 1"),
    ("decode", {"z": VALID["decode"]["z"] * np.inf}, "z must be finite"),
    ("decode", {"z": np.float32([[1]])}, f"z must have shape (B, {LATENT_SIZE})"),
    ("complete", {"points": POINTS * np.nan}, "points must be finite"),
    ("complete", {"points": POINTS[..., [0, 1, 0]]}, "points must have shape (B, N, 2)"),
    ("complete", {"roles": np.int32([[1, 3, 3, 3, 2]])}, "roles must be"),
    ("encode", {"points": POINTS[..., :1]}, "points must have shape (B, N, 2)"),
    ("encode", {"roles": np.int32([[1, 3, 2, 1, 3]])}, "roles must be"),
    ("encode", {"lengths": np.int32([99])}, "lengths must be"),
    ("encode", {"lengths": np.int32([0])}, "a blank drawing"),
    ("fit", {"points": POINTS[..., [0, 1, 0]]}, "points must have shape (B, N, 2)"),
    ("fit", {"points": POINTS[0]}, "points must have shape (B, N, 2)"),
    ("fit", {"roles": VALID["fit"]["roles"] * 0}, "roles must be"),
    ("fit", {"tolerance": np.float32([-1])}, "tolerance must be"),
    ("fit", {"max_degree": np.int32([10])}, "max_degree must be"),
    ("fit", {"points": np.zeros((1, 2_000_001, 2)), "roles": np.ones((1, 2_000_001), "i")}, "most"),
]


@pytest.fixture(scope="module")
def responses(small_export, run_in_cpp):
    """The (signature, response) pairs of each group of requests. One load answers them all."""
    groups = {
        "single": list(VALID.items()),
        "curves": [(name, create_requests(SAMPLE)[name]) for name in ("encode", "complete")],
        "batched": [(name, merge_requests([LONGER[name], VALID[name]])) for name in VALID],
        "invalid": [(name, VALID[name] | changes) for name, changes, _ in INVALID],
        "warm-up": read_warm_up_requests(small_export / "1"),
    }
    results = iter(run_in_cpp(small_export / "1", sum(groups.values(), [])))
    return {key: [(name, next(results)) for name, _ in group] for key, group in groups.items()}


def test_every_signature_gives_what_the_shipped_tflite_file_gives(responses):
    for name, outputs in responses["single"]:
        if name == "fit":
            assert_sketches_close(unpack_outputs(outputs), tfbezier.fit(create_drawings(1)))
        else:
            assert_outputs_close(outputs, run_locally("small", name, VALID[name], "alarm clock"))


def test_encode_and_complete_accept_curves_with_handles(responses):
    (_, encoded), (_, completed) = responses["curves"]
    z = tfbezier.encode(SAMPLE, model="small")
    assert np.linalg.norm(encoded["mean"] - z) < 0.2 * np.linalg.norm(z)
    (prompt,) = unpack_sketches(*(completed[f"prompt_{x}"] for x in ("points", "roles", "lengths")))
    for points, curves in zip(flatten_sketch(SAMPLE[0]).strokes, prompt.strokes, strict=True):
        assert compute_two_way_distance(points, curves, 0.2) < 4
    assert completed["lengths"][0] > 0


def test_a_row_is_the_same_when_the_server_batches_it_with_longer_ones(responses):
    for (_, single), (_, batched) in zip(responses["single"], responses["batched"]):
        assert {len(x) for x in batched.values()} == {5}
        assert_outputs_close({name: x[4:] for name, x in batched.items()}, single)


@pytest.mark.parametrize("index", range(len(INVALID)))
def test_an_invalid_request_is_an_invalid_argument(responses, index):
    status = responses["invalid"][index][1]
    assert status.startswith("INVALID_ARGUMENT")
    assert INVALID[index][2] in status


def test_warm_up_runs_every_signature(responses):
    succeeded = {name for name, outputs in responses["warm-up"] if isinstance(outputs, dict)}
    assert succeeded == {*VALID, "describe"}


def test_an_lstm_generator_gives_what_keras_gives(run_in_cpp, tmp_path):
    model = create_small_model("stroke")
    requests = create_requests(create_drawings(1), category="box", latent=model.latent)
    requests = [(name, requests[name]) for name in ("serving_default", "complete", "encode")]
    results = run_in_cpp(tfbezier.export_saved_model(model, tmp_path), requests)
    for request, outputs in zip(requests, results):
        assert_outputs_close(outputs, run_locally(model, *request, "box"))


def test_the_encoder_is_exported_as_the_next_version(run_in_cpp, tmp_path, capsys):
    (tmp_path / "9").mkdir()
    assert run_command(["export", "saved-model", "encoder", f"-o{tmp_path}", "--name=fitter"]) == 0
    assert capsys.readouterr().out.splitlines()[1] == format_docker_command(tmp_path, "fitter")
    names = sorted(path.name for path in tmp_path.iterdir() if path.name != ".lock")
    assert names == ["10", "9", "batching.config", "models.config"]
    (outputs,) = run_in_cpp(tmp_path / "10", [("serving_default", LONGER["fit"])])
    assert_sketches_close(unpack_outputs(outputs), tfbezier.fit(create_polygons(4)))
    model = create_small_model("curve")
    for name, message in (("tensorflow", "does not serve a model"), ('a"b', "name has letters")):
        with pytest.raises(Error, match=message):
            tfbezier.export_saved_model(model, tmp_path, name)


def test_the_server_keeps_two_versions_unless_the_user_edited_its_config(tmp_path):
    path = tmp_path / "models.config"
    write_config_files(tmp_path, "owls")
    default_text = path.read_text()
    (config,) = text_format.Parse(default_text, ModelServerConfig()).model_config_list.config
    assert config.base_path == "/models/owls"
    assert config.model_version_policy.latest.num_versions == 2
    format_1_text = default_text.replace("latest {\n        num_versions: 2", "all {")
    edited_text = f"# All versions.\n{format_1_text}"
    for text, expected in ((format_1_text, default_text), (edited_text, edited_text)):
        path.write_text(text)
        write_config_files(tmp_path, "owls")
        assert path.read_text() == expected


def test_the_docker_command_is_safe_by_default():
    words = shlex.split(format_docker_command("/my models; rm,x"))
    ports = [words[i + 1] for i, word in enumerate(words) if word == "-p"]
    assert ports == ["127.0.0.1:8500:8500", "127.0.0.1:8501:8501"]
    assert 'type=bind,"source=/my models; rm,x",target=/models/tfbezier,readonly' in words
    assert {"-it", "tensorflow/serving:2.21.0", "--grpc_max_threads=64"} <= set(words)
    assert not any("batching" in word for word in words)
