import io
import json
import zipfile

import h5py
import numpy as np
import pytest

import tfbezier
from tests.drawings import create_small_model
from tfbezier.models.storage import save_model


@pytest.fixture
def model_file(tmp_path):
    save_model(create_small_model("curve"), tmp_path / "model.keras")
    return tmp_path / "model.keras"


def test_each_weight_is_saved_once_under_its_layer_names(model_file):
    weights = h5py.File(io.BytesIO(zipfile.ZipFile(model_file).read("model.weights.h5")))
    assert list(weights) == ["vars"]
    assert len(weights["vars"]) == len(create_small_model("curve").weights)
    assert weights["vars/backbone.transformer.stage_0.query_1.kernel"].shape == (16, 48)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"registered_name": "Lambda", "class_name": "Lambda"}, "holds a Lambda, not a Generator"),
        ({"config": {"format": 99}}, "a later release"),
        ({"config": {"categories": ["box"], "format": 2}}, "not a readable tfbezier model"),
    ],
)
def test_file_with_another_configuration_is_refused(change, message, model_file):
    with zipfile.ZipFile(model_file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["config.json"] = json.dumps(json.loads(members["config.json"]) | change)
    with zipfile.ZipFile(model_file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(tfbezier.Error, match=message):
        tfbezier.load_generator(model_file)


def test_flipped_bit_in_the_weights_is_refused(model_file):
    content = bytearray(model_file.read_bytes())
    kernel = tfbezier.load_generator(model_file).backbone.token_dense.kernel.numpy()
    content[content.index(kernel.tobytes()) + 100] ^= 1
    model_file.write_bytes(content)
    with pytest.raises(tfbezier.Error, match="model.weights.h5 is damaged"):
        tfbezier.sample("box", model=model_file)


def test_weights_that_are_not_finite_are_refused(model_file):
    model = tfbezier.load_generator(model_file)
    model.head.kind_dense.bias.assign(np.full(8, np.nan))
    save_model(model, model_file)
    with pytest.raises(tfbezier.Error, match="not finite"):
        tfbezier.load_generator(model_file)


def test_rewritten_file_is_loaded_again(model_file):
    assert tfbezier.load(model_file).categories == ["box", "ring toy"]
    save_model(create_small_model("curve", ["A", "a"]), model_file)
    assert tfbezier.load(model_file).categories == ["A", "a"]
