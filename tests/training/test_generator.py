import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tfbezier
from tests.drawings import create_drawings, get_small_hyperparameters, write_drawings
from tfbezier import Error, Options, Sketch
from tfbezier.cli import run_command
from tfbezier.presets import resolve_generator_file
from tfbezier.training.classifier import load_quality_scorer

ROOT = Path(__file__).parents[2]
SIZES = get_small_hyperparameters("curve") | {"depth": 1}
FLAGS = ["--batch-size=9", *(f"--set={name}={value}" for name, value in SIZES.items())]


def concatenate_weights(path):
    return np.concatenate([x.ravel() for x in tfbezier.load_generator(path).get_weights()])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run of 30 steps inside its data directory, with the labels "A" and "a" among others."""
    data = tmp_path_factory.mktemp("data")
    write_drawings(data / "shapes.ndjson")
    shutil.copy(ROOT / "tests/io/cases/letter-case.ndjson", data)
    arguments = [str(data), *FLAGS, "--steps=30", "--tensorboard", "-o", str(data / "run")]
    assert run_command(["train", "sketch", *arguments]) == 0
    return data / "run"


def test_a_run_learns_and_leaves_its_files(run):
    first, last = json.loads((run / "history.json").read_text())
    assert last["valid"] < first["valid"]
    names = {"model.keras", "checkpoint.npz", "samples.png", "loss.png", "tensorboard"}
    assert names <= {path.name for path in run.iterdir()}
    assert resolve_generator_file(run, prefer_tflite=True) == run / "model.tflite"


def test_labels_that_differ_in_case_are_two_categories(run):
    assert set(tfbezier.load(run).categories) == {"A", "a", "box", "ring toy"}
    sketches = tfbezier.sample(["A", "a", "Ring_Toy"], model=run)
    assert [sketch.fields["word"] for sketch in sketches] == ["A", "a", "ring toy"]


def test_without_scores_the_model_learns_detail_but_not_quality(run):
    model = tfbezier.load_generator(run)
    assert model.style_defaults == {"detail": None}
    with pytest.raises(Error, match="quality"):
        tfbezier.sample("box", model=run, quality=0.5)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ([], 0, "the run finished at step 30"),
        (["--set=latent=8"], 1, "holds a run with latent=6, not 8"),
        (["--from", "{run}/../base.keras"], 1, "holds a run with base=None, not "),
        (["-o", "{run}/.."], 1, "is also DATA"),
    ],
)
def test_a_rerun_inside_the_data_directory_changes_nothing_and_says_why(
    run, flags, status, message, capsys, caplog
):
    shutil.copy(run / "model.keras", run.parent / "base.keras")
    before = [path.read_bytes() for path in sorted(run.glob("model.*"))]
    arguments = [str(run.parent), *FLAGS, "--steps=30", "-o", str(run)]
    assert (
        run_command(["train", "sketch", *arguments, *(x.format(run=run) for x in flags)]) == status
    )
    assert message in capsys.readouterr().err + caplog.text
    assert [path.read_bytes() for path in sorted(run.glob("model.*"))] == before


def test_two_workers_give_the_weights_that_one_gives(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]}
    command = [sys.executable, ROOT / "train/sketch.py", run.parent, *FLAGS, "--steps=30"]
    workers = []
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        arguments, environment = [*command, "--no-tflite", "-o", tmp_path], {"TF_CONFIG": config}
        workers.append(
            subprocess.Popen(arguments, env=os.environ | environment, stderr=subprocess.PIPE)
        )
    try:
        logs = [worker.communicate(timeout=600)[1].decode() for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0], logs
    assert all(line.startswith(("Training on ", "step ")) for line in logs[0].splitlines())
    np.testing.assert_allclose(concatenate_weights(tmp_path), concatenate_weights(run), atol=2e-3)


def test_a_classifier_tells_mirror_images_apart_and_scores_quality(tmp_path):
    rng, shape = (
        np.random.default_rng(0),
        np.array([[0.0, 0], [0, 99], [50, 99], [50, 50], [0, 50]]),
    )
    sketches = [
        Sketch([(shape + rng.normal(0, 3, shape.shape)) * (sign, 1)], {"word": word})
        for word, sign in [("b", 1), ("d", -1)] * 15
    ]
    tfbezier.train_classifier(sketches, tmp_path, Options(steps=60, batch_size=8))
    probes = [Sketch([shape], {"word": word}) for word in "bdq"]
    correct, mirrored, unknown = load_quality_scorer(tmp_path)(probes)
    assert correct > 2 and mirrored == pytest.approx(-correct) and np.isnan(unknown)
    with pytest.raises(Error, match="has none of the data's categories"):
        tfbezier.train_sketch(create_drawings(2), tmp_path / "run", classifier=tmp_path)
