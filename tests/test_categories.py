"""Labels, and the matching of typed category names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfbezier import Error, Sketch
from tfbezier.categories import get_category, match_category, parse_category

CATEGORIES = ["A", "a", "x_1", "x-1", "alarm clock", "The Mona Lisa", "school bus"]


@given(st.lists(st.text("aA_- 1", min_size=1), min_size=1, unique=True))
def test_exact_name_always_matches_itself(categories):
    assert [match_category(name, categories) for name in categories] == categories


def test_unambiguous_name_matches_loosely():
    assert parse_category("Alarm_Clock", CATEGORIES) == "alarm clock"
    assert parse_category("the-mona-lisa", CATEGORIES) == "The Mona Lisa"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("X 1", "ambiguous; use 'x_1' or 'x-1'"),
        ("alarm clok", "did you mean 'alarm clock'"),
        ("bus", "did you mean 'school bus'"),
        ("zzz", "the model has A, a, alarm clock"),
    ],
)
def test_other_names_are_refused_with_suggestions(name, message):
    with pytest.raises(Error, match=message):
        parse_category(name, CATEGORIES)


def test_composed_and_decomposed_accents_are_one_category():
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    assert get_category(Sketch([], {"word": decomposed})) == composed
    assert parse_category(composed, [decomposed]) == decomposed
    assert parse_category(decomposed, [composed]) == composed
