import numpy as np
import pytest

import tfbezier
from tests.drawings import create_drawings, create_small_model
from tfbezier import Error, Sketch


def test_a_preset_gives_a_drawing_the_highest_likelihood_under_its_own_category():
    cats = tfbezier.sample("cat", 4, model="small", seed=0)
    mislabeled = [tfbezier.CurveSketch(cat.strokes, {"word": "Alarm_Clock"}) for cat in cats]
    values = tfbezier.log_likelihood(cats + mislabeled, model="small")
    assert values.shape == (8,) and (values[:4] > values[4:] + 5).all()


def test_it_is_the_evidence_lower_bound_of_an_lstm_mode_in_input_order():
    model, sketches = create_small_model("waypoint"), create_drawings(4)
    outputs = model(next(iter(tfbezier.dataset(model, sketches[1::2], training=False))))
    unlabeled = [Sketch([10 * stroke for stroke in sketch.strokes]) for sketch in sketches]
    actual = tfbezier.log_likelihood(unlabeled, "ring-toy", model=model)
    np.testing.assert_allclose(actual[1::2], -outputs["reconstruction"] - outputs["kl"], rtol=1e-5)
    model.set_weights([0.5 * weight for weight in model.get_weights()])
    assert (tfbezier.log_likelihood(unlabeled, "ring-toy", model=model) != actual).all()
    assert tfbezier.log_likelihood([], model=model).shape == (0,)
    with pytest.raises(Error, match="unknown category 'boxes'"):
        tfbezier.log_likelihood(sketches, "boxes", model=model)
