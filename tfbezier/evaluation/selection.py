"""Selecting the drawings that `evaluate` compares, and pairing their categories."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from tfbezier.categories import get_category, match_category
from tfbezier.data.corpus import UNLABELED
from tfbezier.data.splits import TEST, TRAIN, VALID, compute_fingerprint, get_split
from tfbezier.data.validation import validate_sketches
from tfbezier.errors import Error
from tfbezier.geometry.bezier import normalize_sketch
from tfbezier.presets import MODEL_FILE, resolve_generator_file
from tfbezier.sketch import AnySketch
from tfbezier.training.run_directory import RunDirectory

MAX_TRAINING_COUNT = 20_000
"""The size of the random subset of a category's training drawings that is kept."""

type Groups = dict[str, list[AnySketch]]
_logger = logging.getLogger(__name__)


class CategoryReservoir:
    """A uniform random subset, in random order, of each category of a stream of any length.

    Attributes:
        groups: At most `max_count` sketches for each category.
    """

    def __init__(self, max_count: int, rng: np.random.Generator) -> None:
        self.groups: Groups = {}
        self._max_count, self._rng = max_count, rng
        self._counts: dict[str, int] = defaultdict(int)

    def add_sketch(self, sketch: AnySketch) -> None:
        """Process the next sketch of the stream."""
        category = get_category(sketch)
        self._counts[category] += 1
        group = self.groups.setdefault(category, [])
        index = int(self._rng.integers(self._counts[category]))
        if len(group) < self._max_count:
            group.append(sketch)
            group[index], group[-1] = sketch, group[index]
        elif index < self._max_count:
            group[index] = sketch


def read_run_fingerprints(model: object) -> set[int]:
    """Return the fingerprints of the training drawings of `model`, if it is the path of a run."""
    if not isinstance(model, str | os.PathLike):
        return set()
    file = resolve_generator_file(model)
    is_run_model = file.stem == Path(MODEL_FILE).stem
    return RunDirectory(file.parent).read_training_fingerprints() if is_run_model else set()


def select_training_drawings(
    sketches: Iterable[AnySketch], rng: np.random.Generator
) -> tuple[Groups, set[int]]:
    """Return a subset of the drawings not marked as held out, and the fingerprints of all."""
    reservoir, fingerprints = CategoryReservoir(MAX_TRAINING_COUNT, rng), set()
    for sketch in validate_sketches(sketches):
        if sketch.strokes and get_split(sketch) not in (VALID, TEST):
            reservoir.add_sketch(sketch)
            fingerprints.add(compute_fingerprint(normalize_sketch(sketch)))
    return reservoir.groups, fingerprints


def select_real_drawings(
    sketches: Iterable[AnySketch],
    training_fingerprints: set[int],
    max_count: int,
    rng: np.random.Generator,
) -> Groups:
    """Return, for each category, up to `max_count` drawings that are neither blank nor trained on.

    A category that has drawings marked "test" gives only those. A group can be empty.
    """
    test, other = (CategoryReservoir(max_count, rng) for _ in range(2))
    groups: Groups = {}
    training_count = 0
    for sketch in filter(lambda sketch: sketch.strokes, validate_sketches(sketches)):
        groups.setdefault(get_category(sketch), [])
        if (split := get_split(sketch, training_fingerprints)) == TRAIN:
            training_count += 1
        else:
            (test if split == TEST else other).add_sketch(sketch)
    if training_count and not (test.groups or other.groups):
        raise Error(
            f"all {training_count:,} real drawings are training drawings; "
            "use drawings that the model has not seen"
        )
    if training_count:
        _logger.info("Excluded %s real drawings that are training data.", f"{training_count:,}")
    return groups | other.groups | test.groups


def pair_categories(categories: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Return, for each of `categories` that has one, the one of `others` that means the same.

    Names pair if they are equal, or each is the other's only loose match. Where each side has one
    category, an unlabeled one pairs with the other.
    """
    if len(categories) == len(others) == 1 and {"", UNLABELED} & {*categories, *others}:
        return dict(zip(categories, others))
    return {
        category: other
        for category in categories
        if (other := match_category(category, others)) is not None
        and match_category(other, categories) == category
    }
