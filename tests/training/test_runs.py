"""The policies of a run, on a model with one weight."""

import json
import random
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf

from tfbezier import Error, Options
from tfbezier.models.base import BaseModel
from tfbezier.models.storage import load_model
from tfbezier.training import runs
from tfbezier.training.recipe import Recipe
from tfbezier.training.run_directory import RunDirectory
from tfbezier.training.runs import train_model

OPTIONS = Options(learning_rate=0.02)


@keras.saving.register_keras_serializable("tests")
class ScalarModel(BaseModel):
    """Learns its target. A target of 7 has a finite loss and a NaN gradient."""

    def __init__(self, penalty=0.0, **kwargs):
        super().__init__(**kwargs)
        self.penalty = penalty
        self.build()

    def build(self, input_shape=None):
        regularizer = keras.regularizers.L2(self.penalty)
        self.value = self.add_weight((1,), "random_normal", name="value", regularizer=regularizer)

    def call(self, target):
        zero, distance = self.value - tf.stop_gradient(self.value), tf.abs(target - 7)
        return {"loss": (self.value - target) ** 2 + tf.sqrt(zero**2 + distance) - distance**0.5}

    def get_config(self):
        return {**super().get_config(), "penalty": self.penalty}


def create_recipe(targets, validation_target, **changes):
    def create_dataset(step):
        return tf.data.Dataset.from_tensor_slices(np.float32(targets)[step:]).batch(1)

    validation = tf.data.Dataset.from_tensors(np.float32([validation_target]))
    recipe = Recipe(ScalarModel, create_dataset, validation, 1, 60, validation_interval=10)
    return replace(recipe, **changes)


def read_history(run, key):
    return [entry[key] for entry in json.loads(run.history.read_text())]


def read_checkpoint(run):
    with np.load(run.checkpoint) as arrays:
        return dict(arrays)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("tfbezier.training.run_directory.save_figure", lambda *arguments: None)
    return RunDirectory(tmp_path / "run")


def test_a_default_run_decays_its_rate_and_keeps_the_best_model(run):
    model = train_model(create_recipe([1] * 120, 0.15, steps=120), run, OPTIONS)
    losses = read_history(run, "valid")
    assert len(losses) == 12 and np.argmin(losses) < 3
    assert read_checkpoint(run)["optimizer/learning_rate"] == pytest.approx(0.02 * 0.02)
    assert (model.value.numpy()[0] - 0.15) ** 2 == pytest.approx(min(losses), rel=1e-3)


def test_more_steps_extend_a_run_that_stopped_early(run, caplog):
    recipe, options = create_recipe([1] * 200, -1), replace(OPTIONS, steps=100, patience=2)
    for _ in range(2):
        train_model(recipe, run, options)
        assert read_history(run, "step") == [10, 20, 30]
    assert "the run stopped early at step 30; more steps or minutes extend it" in caplog.text
    train_model(recipe, run, replace(options, steps=200))
    assert read_history(run, "step") == [10, 20, 30, 40, 50]


def test_a_rerun_applies_its_settings_or_names_the_one_that_differs(run):
    recipe = create_recipe([1] * 30, 1, steps=10, identity={"base": "a"})
    train_model(recipe, run, OPTIONS)
    for other_recipe, options, message in [
        (recipe, replace(OPTIONS, seed=1), "holds a run with seed=0, not 1"),
        (replace(recipe, identity={"base": "b"}), OPTIONS, "holds a run with base=a, not b"),
        (recipe, Options(learning_rate=0.5), "at step 10 with learning_rate=0.02, not 0.5"),
        (replace(recipe, batch_size=2), OPTIONS, "finished at step 10 with batch_size=1, not 2"),
    ]:
        with pytest.raises(Error, match=message):
            train_model(other_recipe, run, options)
    train_model(recipe, run, Options(steps=11, learning_rate=0.5))
    assert read_checkpoint(run)["optimizer/learning_rate"] == pytest.approx(0.5 / 11 / 0.6)


def test_an_interrupted_run_resumes_to_the_same_weights(run, tmp_path):
    targets = np.random.default_rng(0).normal(1, 1, 60)
    expected = train_model(create_recipe(targets, 1), RunDirectory(tmp_path / "other"), OPTIONS)
    clock_values = iter(range(25))

    def interrupt_at_step_25():
        if (seconds := next(clock_values, None)) is None:
            raise KeyboardInterrupt
        return seconds

    with pytest.raises(KeyboardInterrupt):
        train_model(create_recipe(targets, 1), run, replace(OPTIONS, clock=interrupt_at_step_25))
    assert read_history(run, "step") == [10, 20]
    (run.path / ".partial-1.npz").touch()
    actual = train_model(create_recipe(targets, 1), run, OPTIONS)
    assert actual.value.numpy() == expected.value.numpy()
    assert not list(run.path.glob(".partial-*"))


def test_untrained_weights_are_not_published(run):
    with pytest.raises(Error, match="the loss became nan at step 4"):
        train_model(create_recipe([1, 1, 1, np.nan], 1), run, OPTIONS)
    assert run.checkpoint.exists() and not run.model.exists()


def test_a_nan_gradient_reaches_neither_the_checkpoint_nor_the_model(run, monkeypatch):
    monkeypatch.setattr(runs, "CHECKPOINT_INTERVAL_SECONDS", -1)
    with pytest.raises(Error, match="the gradient norm became nan at step 13"):
        train_model(create_recipe([1] * 12 + [7] * 9, 1), run, OPTIONS)
    assert read_checkpoint(run)["optimizer/iteration"] == 12
    value = load_model(run.path, ScalarModel).value.numpy()[0]
    assert (value - 1) ** 2 == pytest.approx(read_history(run, "valid")[-1])
    assert train_model(create_recipe([1] * 60, 1), run, OPTIONS).value.numpy() > value
    with pytest.raises(Error, match="value is not finite"):
        run.write_checkpoint({}, {"value": np.float32([np.inf])})


def test_the_trainer_minimizes_the_regularized_loss_of_model_fit(run):
    recipe = create_recipe([1] * 200, 1, create_model=lambda: ScalarModel(3.0))
    model = train_model(replace(recipe, steps=200, validation_interval=200), run, OPTIONS)
    assert model.value.numpy() == pytest.approx(1 / (1 + 3), abs=0.01)
    model.compile()
    expected = model.evaluate(recipe.validation_dataset, verbose=0)
    assert read_history(run, "valid") == [pytest.approx(expected)]


def test_the_seed_sets_the_initial_weights_and_no_global_generator(tmp_path, run):
    values, numpy_state = [], np.random.get_state()[1].copy()
    for i, seed in enumerate([0, 0, 1]):
        options = Options(steps=1, learning_rate=1e-9, seed=seed)
        model = train_model(create_recipe([1], 1), RunDirectory(tmp_path / str(i)), options)
        values.append((model.value.numpy()[0], random.random()))
    assert values[0][0] == values[1][0] != values[2][0]
    assert values[0][1] != values[1][1]
    assert np.array_equal(np.random.get_state()[1], numpy_state)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("history.json", "a new run would replace it"),
        ("model.tflite", "a new run would replace it"),
        ("checkpoint.npz", "is not a readable checkpoint"),
    ],
)
def test_a_file_of_the_user_is_not_replaced(run, name, message):
    run.path.mkdir()
    (run.path / name).write_text("notes")
    with pytest.raises(Error, match=f"{name}: {message}"):
        train_model(create_recipe([1], 1), run, OPTIONS)
    assert (run.path / name).read_text() == "notes"


def test_two_runs_cannot_share_a_directory(run):
    with run.acquire_lock(), pytest.raises(Error, match="another process is training"):
        train_model(create_recipe([1], 1), run, OPTIONS)


@pytest.mark.parametrize(
    "options", [{"steps": 0}, {"steps": 1.5}, {"seed": -1}, {"minutes": 0}, {"minutes": "3"}]
)
def test_invalid_options_are_refused(options):
    with pytest.raises(Error, match=f"{next(iter(options))} must be"):
        Options(**options)
