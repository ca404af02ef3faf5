"""Scoring a generator, or given sketches, against real drawings."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from statistics import fmean

import numpy as np
from tqdm import tqdm

from tfbezier.api import Model, load
from tfbezier.categories import format_categories
from tfbezier.data.validation import validate_sketches
from tfbezier.errors import Error
from tfbezier.evaluation import metrics, selection
from tfbezier.evaluation.features import FeatureExtractor, Features
from tfbezier.evaluation.selection import pair_categories
from tfbezier.files import PathLike
from tfbezier.ranges import check_integer
from tfbezier.sketch import AnySketch
from tfbezier.style import Percentile

LENGTHS, LENGTH_RADIUS = (25, 50, 75, 100, 125), 20
"""The paper scores the drawings of l ± 20 points, for each of these l."""
MIN_SAMPLE_COUNT = 20
"""The smallest set that is scored."""

_logger = logging.getLogger(__name__)


@dataclass
class Score:
    """A measure of the samples (`value`), and that of as many real drawings (`floor`)."""

    value: float
    floor: float


@dataclass
class Report:
    """The scores of one category.

    Attributes:
        category: The label of the real drawings.
        n: The number of samples, and of the real drawings that they were compared with.
        scores: "fid", "precision", "recall" and "variance"; "recognised" if the classifier has the
            category; and "nearness" if there are training drawings.
        fid_by_length: The FID for each length l that has enough drawings of l ± 20 points.
    """

    category: str
    n: int
    scores: dict[str, Score]
    fid_by_length: dict[int, Score] = field(default_factory=dict)


def evaluate(
    real: Iterable[AnySketch],
    *,
    model: Model = None,
    samples: Iterable[AnySketch] | None = None,
    training: Iterable[AnySketch] = (),
    n: int = 1000,
    seed: int = 0,
    temperature: float | None = None,
    quality: Percentile = None,
    detail: Percentile = None,
    by_length: bool = True,
    classifier: PathLike | None = None,
) -> list[Report]:
    """Score `samples`, or else `model`, on each category that it shares with `real`.

    The categories that are skipped are logged as warnings, with the reason.

    Args:
        real: Real drawings. Those that are marked "train", occur in `training`, or trained the run
            that `model` names are excluded. Where some are marked "test", only those count.
        model: A generator, as `tfbezier.load` accepts it.
        samples: Sketches to score in place of a model's.
        training: The model's training data. It gives the nearness score, and the second real set
            where `real` is too small to be split in two.
        n: The maximum number of samples of a category.
        seed: The seed of the samples, and of the random subsets of the drawings.
        temperature: As in `tfbezier.sample`.
        quality: As in `tfbezier.sample`.
        detail: As in `tfbezier.sample`.
        by_length: Whether to compute the FID by length. As in the paper, a model then reconstructs
            the real drawings of each length. Given `samples` count by their own length.
        classifier: A run directory or `.keras` file. By default, the pretrained classifier.

    Returns:
        A report for each scored category, in alphabetical order.
    """
    check_integer("n", n, MIN_SAMPLE_COUNT)
    check_integer("seed", seed, -(2**63), 2**64 - 1)
    if samples is not None and any(x is not None for x in (model, temperature, quality, detail)):
        raise Error("given samples take no model, temperature, quality or detail")
    pipeline = load(model) if samples is None else None
    extractor, rng = FeatureExtractor(classifier), np.random.default_rng(int(seed) % 2**64)
    training_groups, fingerprints = selection.select_training_drawings(training, rng)
    fingerprints |= selection.read_run_fingerprints(model)
    real_groups = selection.select_real_drawings(real, fingerprints, 2 * n, rng)
    reservoir = selection.CategoryReservoir(n, rng)
    for sketch in validate_sketches(() if samples is None else samples):
        reservoir.add_sketch(sketch)
    sample_groups = reservoir.groups
    source_categories = pipeline.categories if pipeline else list(sample_groups)
    source_names = _pair_source_categories(real_groups, source_categories, bool(pipeline))
    training_names = pair_categories(real_groups, training_groups)
    classifier_names = pair_categories(real_groups, extractor.categories)

    def get_training(category: str) -> list[AnySketch]:
        return training_groups[training_names[category]] if category in training_names else []

    def count_pairs(category: str) -> int:
        real_count = len(real_groups[category])
        sample_count = n if pipeline else len(sample_groups[source_names[category]])
        return min(sample_count, real_count, max(real_count // 2, len(get_training(category))))

    def score_category(category: str, count: int) -> Report:
        drawings, name = real_groups[category], source_names[category]
        generated: Sequence[AnySketch] = (
            pipeline.sample(name, count, seed, temperature, quality=quality, detail=detail)
            if pipeline
            else sample_groups[name][:count]
        )
        extract, training_drawings = extractor.extract_features, get_training(category)
        training_features = extract(training_drawings) if training_drawings else None
        if training_features and len(drawings) < 2 * count:
            baseline = training_features[:count]
        else:
            baseline = extract(drawings[count : 2 * count])
        reference, features = extract(drawings[:count]), extract(generated)
        label = classifier_names.get(category)
        label_index = None if label is None else extractor.categories.index(label)
        scores = _compute_scores(reference, baseline, features, training_features, label_index)
        if not by_length:
            return Report(category or name, count, scores)
        if pipeline:
            reconstruct = partial(
                pipeline.reconstruct, category=name, seed=seed, temperature=temperature
            )
            features = _extract_reconstructions(extractor, reconstruct, drawings, reference)
        fid_by_length = compute_fid_by_length(reference, baseline, features)
        return Report(category or name, count, scores, fid_by_length)

    counts = {name: count_pairs(name) for name in sorted(source_names, key=str.casefold)}
    too_small = [category for category, count in counts.items() if count < MIN_SAMPLE_COUNT]
    requirement = f"{MIN_SAMPLE_COUNT} samples and {2 * MIN_SAMPLE_COUNT} unseen real drawings"
    if len(too_small) == len(counts):
        raise Error(f"scoring takes {requirement} of a category, and no category has them")
    _log_skipped(too_small, f"without {requirement}")
    scored = [category for category in counts if category not in too_small]
    progress = tqdm(scored, "scoring", unit=" categories", disable=None, leave=False)
    return [score_category(category, counts[category]) for category in progress]


def average_reports(reports: Sequence[Report], name: str = "(mean)") -> Report:
    """Return a report called `name`, with the mean of each score over the reports that have it."""

    def average_scores[Key](tables: list[dict[Key, Score]]) -> dict[Key, Score]:
        groups = {
            key: [t[key] for t in tables if key in t] for key in dict.fromkeys(chain(*tables))
        }
        return {
            key: Score(fmean(s.value for s in group), fmean(s.floor for s in group))
            for key, group in groups.items()
        }

    return Report(
        name,
        round(fmean(report.n for report in reports)),
        average_scores([report.scores for report in reports]),
        average_scores([report.fid_by_length for report in reports]),
    )


def _pair_source_categories(
    real_categories: Collection[str], source_categories: Collection[str], is_model: bool
) -> dict[str, str]:
    """Return the model's or samples' name for each real category, and log the unpaired ones."""
    pairs = pair_categories(real_categories, source_categories)
    if not pairs:
        real_names, source_names = (
            format_categories(list(map(repr, names))) or "no drawings"
            for names in (real_categories, source_categories)
        )
        raise Error(
            f"no category in common: the real data has {real_names}, but the "
            f"{'model has' if is_model else 'samples have'} {source_names}. A drawing's category "
            'is its "word" field, or else its file name'
        )
    reason = "that the model does not have" if is_model else "without samples"
    _log_skipped(set(real_categories) - set(pairs), reason)
    if not is_model:
        _log_skipped(set(source_categories) - set(pairs.values()), "without real drawings")
    return pairs


def _log_skipped(categories: Collection[str], reason: str) -> None:
    if categories:
        names = ", ".join(map(repr, sorted(categories)))
        _logger.warning("Skipped the categories %s: %s", reason, names)


def _compute_scores(
    reference: Features,
    baseline: Features,
    generated: Features,
    training: Features | None,
    label_index: int | None,
) -> dict[str, Score]:
    """Compare `generated`, and the real `baseline`, with the real `reference` of the same size."""
    compared = generated.vectors, baseline.vectors
    manifold = metrics.Manifold(reference.vectors)
    precision, recall = zip(
        *(metrics.compute_precision_recall(manifold, metrics.Manifold(x)) for x in compared)
    )
    # The baseline may be training drawings, so measures of a single set use the reference.
    measured = generated, reference
    scores = {
        "fid": Score(*(metrics.compute_fid(reference.vectors, x) for x in compared)),
        "precision": Score(*precision),
        "recall": Score(*recall),
        "variance": Score(*(metrics.compute_variance(x.vectors) for x in measured)),
    }
    if label_index is not None:
        scores["recognised"] = Score(*(x.compute_accuracy(label_index) for x in measured))
    if training:
        scores["nearness"] = Score(
            *(metrics.compute_nearness(x.vectors, training.vectors) for x in measured)
        )
    return scores


def _extract_reconstructions(
    extractor: FeatureExtractor,
    reconstruct: Callable[[list[AnySketch]], Sequence[AnySketch]],
    drawings: list[AnySketch],
    reference: Features,
) -> Features:
    """Return the features of reconstructions, each with the length of its drawing.

    `reference` holds the features of the first `drawings`. Only scorable lengths are decoded.
    """
    is_in_range = abs(reference.point_counts[:, None] - LENGTHS) <= LENGTH_RADIUS
    indices = np.flatnonzero(is_in_range[:, is_in_range.sum(0) >= MIN_SAMPLE_COUNT].any(1))
    if not len(indices):
        return reference[indices]
    features = extractor.extract_features(reconstruct([drawings[i] for i in indices.tolist()]))
    return replace(features, point_counts=reference.point_counts[indices])


def compute_fid_by_length(*feature_sets: Features) -> dict[int, Score]:
    """Return the FID for each of `LENGTHS`, given the reference, baseline and generated sets."""
    scores = {}
    for length in LENGTHS:
        groups = [x.vectors[abs(x.point_counts - length) <= LENGTH_RADIUS] for x in feature_sets]
        if (count := min(map(len, groups))) >= MIN_SAMPLE_COUNT:
            reference, baseline, generated = (group[:count] for group in groups)
            scores[length] = Score(
                *(metrics.compute_fid(reference, x) for x in (generated, baseline))
            )
    return scores
