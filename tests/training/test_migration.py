"""`format-1/` holds runs of two steps on `drawings.ndjson`, written by the format 1 release."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tfbezier
from tfbezier import Error, Options
from tfbezier.training.trainer import Trainer

FIXTURES = Path(__file__).parent / "format-1"
DRAWINGS = tfbezier.read(FIXTURES / "drawings.ndjson")


@pytest.fixture(autouse=True)
def skip_preview(monkeypatch):
    monkeypatch.setattr("tfbezier.training.generator._write_preview", None)


def test_a_format_1_run_continues_from_its_weights_and_optimizer_state(tmp_path):
    run = shutil.copytree(FIXTURES / "curve", tmp_path / "run")
    with pytest.raises(Error, match="holds a run with other data"):
        tfbezier.train_sketch(DRAWINGS[1:], run)
    expected = tfbezier.load_generator(run).get_named_variables()
    options = Options(steps=3, batch_size=4, learning_rate=1e-9, tflite=False)
    tfbezier.train_sketch(DRAWINGS, run, options=options)
    with np.load(run / "checkpoint.npz") as arrays:
        assert (arrays["format"], arrays["optimizer/iteration"]) == (2, 3)
        for name, variable in expected.items():
            np.testing.assert_allclose(arrays[name], variable.numpy(), atol=2e-3)
            np.testing.assert_allclose(arrays[f"average/{name}"], variable.numpy(), atol=2e-3)
    before, after = json.loads((run / "history.json").read_text())
    assert after["valid"] == pytest.approx(before["valid"], rel=0.1)
    # The migrated checkpoint resumes too.
    tfbezier.train_sketch(DRAWINGS, run, options=options)


@pytest.mark.parametrize("name", ["waypoint", "encoder"])
def test_other_models_restore_their_variables_from_format_1(name, tmp_path, monkeypatch):
    trainers = []
    monkeypatch.setattr(Trainer, "iterate_steps", lambda trainer: trainers.append(trainer) or ())
    run, options = shutil.copytree(FIXTURES / name, tmp_path / "run"), Options(3, tflite=False)
    if name == "encoder":
        best = tfbezier.train_encoder(DRAWINGS, run, options=options)
    else:
        best = tfbezier.train_sketch(DRAWINGS, run, name, options=options)
    (trainer,) = trainers
    assert trainer.state.step == trainer.optimizer.iterations == 2
    np.testing.assert_equal(trainer.average.get_weights(), best.get_weights())
    for key, variable in trainer.get_named_variables().items():
        assert not key.endswith("/velocity") or variable.numpy().min() >= 0
