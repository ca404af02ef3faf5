"""Score the presets over all categories: `python -m benchmarks.presets TRAIN TEST`.

TRAIN and TEST are Quick, Draw! drawings. No model may have been trained on TEST. Each figure is the
mean over the categories of:

- recognized: the fraction that the evaluation classifier assigns to their category;
- variance: the variance of the features, divided by that of the test drawings;
- nearness: the median distance to the nearest drawing of TRAIN, divided by that of the test
  drawings, and by that of the test drawings in the range of quality that the model samples.

The network that labeled the generator's data is not available, so the quality of a test drawing is
the percentile of its category's log odds under the evaluation classifier.
"""

import argparse
from typing import Any

import numpy as np

import tfbezier
from tfbezier.evaluation.features import FeatureExtractor, Features
from tfbezier.evaluation.metrics import compute_nearness, compute_variance
from tfbezier.evaluation.selection import CategoryReservoir, pair_categories
from tfbezier.evaluation.tables import format_table
from tfbezier.sketch import Array

SETTINGS: dict[str, dict[str, Any]] = {
    "defaults": {},
    "following the data": {"temperature": 1, "quality": "any", "detail": "any"},
}
MAX_DRAWING_COUNT = 400
QUALITY_MARGIN = 0.1
"""Two standard deviations of the noise on the quality labels in training."""


def extract_by_category(extractor: FeatureExtractor, path: str) -> dict[str, Features]:
    """Return the features of up to `MAX_DRAWING_COUNT` drawings, by the classifier's category."""
    reservoir = CategoryReservoir(MAX_DRAWING_COUNT, np.random.default_rng(0))
    for sketch in tfbezier.stream(path):
        reservoir.add_sketch(sketch)
    names = pair_categories(extractor.categories, reservoir.groups)
    return {key: extractor.extract_features(reservoir.groups[name]) for key, name in names.items()}


def select_by_quality(features: Features, label_index: int, low: float, high: float) -> Array:
    """Return the vectors whose log odds of `label_index` are in the given percentile range."""
    others = np.logaddexp.reduce(np.delete(features.logits, label_index, axis=1), axis=1)
    ranks = (features.logits[:, label_index] - others).argsort().argsort()
    percentiles = (ranks + 0.5) / len(ranks)
    is_selected = (percentiles >= low - QUALITY_MARGIN) & (percentiles <= high + QUALITY_MARGIN)
    return features.vectors[is_selected]


def score_model(
    extractor: FeatureExtractor,
    training: dict[str, Features],
    test: dict[str, Features],
    model: str,
    sample_count: int,
    **options: Any,
) -> Array:
    """Return the mean of each measure over the categories of `test`."""
    pipeline, rows = tfbezier.load(model), []
    default_range = None if options else pipeline.metadata.style_defaults.get("quality")
    sketches = pipeline.sample(list(test), sample_count, 0, **options)
    generated = extractor.extract_features(sketches)
    for i, (category, real) in enumerate(test.items()):
        samples = generated[i * sample_count : (i + 1) * sample_count]
        label_index = extractor.categories.index(category)
        matched = select_by_quality(real, label_index, *(default_range or (0, 1)))
        nearness = np.array(
            [
                compute_nearness(vectors, training[category].vectors)
                for vectors in (samples.vectors, real.vectors, matched)
            ]
        )
        variance = compute_variance(samples.vectors) / compute_variance(real.vectors)
        rows.append([samples.compute_accuracy(label_index), variance, *nearness[0] / nearness[1:]])
    return np.mean(rows, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("-n", type=int, default=20, help="the samples of each category")
    parser.add_argument("--models", nargs="+", default=["base", "small"])
    args = parser.parse_args()
    extractor = FeatureExtractor()
    training, test = (extract_by_category(extractor, path) for path in (args.train, args.test))
    accuracies = [x.compute_accuracy(extractor.categories.index(name)) for name, x in test.items()]
    rows = [["real test drawings", f"{np.mean(accuracies):.1%}", "1", "1", "1"]]
    for model in args.models:
        for name, options in SETTINGS.items():
            accuracy, *ratios = score_model(extractor, training, test, model, args.n, **options)
            rows.append([f"`{model}`, {name}", f"{accuracy:.1%}", *(f"{x:.2f}" for x in ratios)])
    header = ["Recognized", "Variance", "Nearness", "Nearness at the same quality"]
    print(format_table([f"{len(test)} categories", *header], rows))


if __name__ == "__main__":
    main()
