import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st

from tfbezier.categories import match_category
from tfbezier.export.validation import look_up_categories

CATEGORIES = ("A", "a", "x_1", "x-1", "The Mona Lisa", "t-shirt", "É b", "-", "_")


@given(st.text("AaxÉéb1_- \t\u00a0\u2003", min_size=1, max_size=4) | st.sampled_from(CATEGORIES))
@example(" the_mona\u00a0LISA")
@example("T shirt")
@example("é-B")
@example("x 1")
def test_categories_match_as_in_python(name):
    names = tf.constant(["", name])
    if expected := match_category(name, CATEGORIES):
        indices = look_up_categories(names, CATEGORIES).numpy().tolist()
        assert indices == [0, CATEGORIES.index(expected) + 1]
    else:
        with pytest.raises(tf.errors.InvalidArgumentError, match="(unknown|ambiguous) category"):
            look_up_categories(names, CATEGORIES)


def test_an_empty_name_is_the_only_category():
    assert look_up_categories(tf.constant(["", "owl"]), ["Owl"]).numpy().tolist() == [1, 1]
