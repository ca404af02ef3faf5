from itertools import islice

import numpy as np
import pytest

from tests.drawings import create_drawings
from tfbezier import Sketch
from tfbezier.data.augmentation import Augmentation
from tfbezier.data.batches import compute_percentiles, iterate_training_batches
from tfbezier.data.corpus import Corpus


def test_percentiles_rank_within_each_group():
    scores, groups = np.array([5, 900, np.nan, 1, 100, 3, 2]), np.array([0, 1, 0, 0, 1, 0, 0])
    expected = [7 / 8, 3 / 4, -1, 1 / 8, 1 / 4, 5 / 8, 3 / 8]
    assert compute_percentiles(scores, groups).tolist() == expected


def test_a_batch_depends_on_its_step_alone():
    arguments = Corpus(create_drawings(40)), np.arange(40), {}, 2, Augmentation(0.5, 0.5), 0
    expected = next(islice(iterate_training_batches(*arguments), 21, None))
    np.testing.assert_equal(next(iterate_training_batches(*arguments, first_step=21)), expected)


def test_a_batch_of_a_small_data_set_has_distinct_sketches():
    arguments = Corpus(create_drawings(40)), np.arange(40), {}, 20, Augmentation(), 0
    assert len(np.unique(next(iterate_training_batches(*arguments))["points"], axis=0)) == 20


def test_frequencies_of_categories_and_of_hidden_conditions_are_the_reference_ones():
    label = np.repeat([0, 1], [320, 10])
    corpus = Corpus(Sketch(s.strokes, {"word": i}) for s, i in zip(create_drawings(330), label))
    half = np.full(330, 0.5)
    columns = {"label": label, "category": label + 1, "quality": half, "detail": half}
    stream = iterate_training_batches(corpus, np.arange(330), columns, 100, Augmentation(), 0)
    batches = list(islice(stream, 60))
    values = {name: np.concatenate([batch[name] for batch in batches]) for name in columns}
    assert values["label"].mean() == pytest.approx(1 / (1 + 32**0.6), abs=0.01)
    hidden = [values["category"] == 0, values["quality"] == -1, values["detail"] == -1]
    np.testing.assert_allclose(np.mean(hidden, axis=1), [0.1, 0.25, 0.4], atol=0.02)
    assert values["quality"][~hidden[1]].std() == pytest.approx(0.05, abs=0.003)
