import logging

import numpy as np
import pytest

import tfbezier
from tests.drawings import create_drawings, create_small_model
from tfbezier import CurveGenerator, CurveSketch, Error, Options
from tfbezier.training import dataset, fine_tuning


def test_a_new_label_starts_from_the_nearest_category_of_a_preset(tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr("tfbezier.training.generator._write_preview", None)
    ladders = tfbezier.sample("ladder", 8, seed=0)
    sketches = [
        CurveSketch(x.strokes, {"word": "mine", "quality": i}) for i, x in enumerate(ladders)
    ]
    sketches += tfbezier.sample("alarm clock", 1, seed=0)
    sketches[-1].fields["word"] = "Alarm_Clock"
    options = Options(steps=1, learning_rate=1e-6, tflite=False)
    tuned = tfbezier.train_sketch(sketches, tmp_path, base="small", options=options)
    assert "'mine' starts from the category 'ladder'" in caplog.text
    assert tuned.categories == ("mine", "Alarm_Clock")
    assert tuned.style_defaults == {"quality": [0.9, 0.9], "detail": [0.2, 0.7]}
    base = tfbezier.load_generator("small")
    rows = [0, base.categories.index("ladder") + 1, base.categories.index("alarm clock") + 1]
    expected = base.category_embedding.embeddings.numpy()[rows]
    # Adam's first step moves a weight by its learning rate, here 2% of the peak.
    change = np.abs(tuned.category_embedding.embeddings.numpy() - expected).max()
    assert change == pytest.approx(0.02 * 1e-6 * 0.01 / 4e-4, rel=0.3)
    np.testing.assert_allclose(tuned.head.get_weights()[0], base.head.get_weights()[0], atol=1e-6)


def test_a_model_with_a_prior_loses_it_and_its_sampling_defaults():
    values = fine_tuning.get_hyperparameters(CurveGenerator(width=8, temperature=0.9))
    assert (values["prior_width"], values["temperature"], values["width"]) == (0, 0.3, 8)


def test_the_sizes_of_layers_cannot_change():
    base, corpus = create_small_model("curve"), dataset.build_corpus("curve", create_drawings(2))
    model = CurveGenerator(base.categories, **base.hyperparameters | {"latent": 8})
    with pytest.raises(Error, match="cannot change the sizes of layers"):
        fine_tuning.initialize_from_base(base, corpus, np.arange(2), np.array([1, 2]), model)
