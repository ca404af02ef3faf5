"""Compare the presets with other samples: `python -m benchmarks.sample_peers TRAIN TEST SAMPLES`.

TRAIN and TEST are directories with a file for each Quick, Draw! category. The scores are those of
`tfbezier evaluate`, averaged over the categories of SAMPLES. The last table has the FID of the
pooled categories in ImageNet VGG-16 features, which no model here was trained or tuned on: the
spatial mean of conv5_3 for the classifier's 64 px bitmaps, in black on white.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import tfbezier
from benchmarks.presets import SETTINGS
from tfbezier.categories import get_category
from tfbezier.evaluation.metrics import compute_fid
from tfbezier.evaluation.scores import average_reports
from tfbezier.evaluation.tables import format_reports, format_table
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.rendering.bitmaps import render_bitmaps
from tfbezier.sketch import AnySketch, Array, iterate_batches, pack_sketches
from tfbezier.texture.vgg import build_vgg
from tfbezier.texture.weights import load_weights


def create_vgg_extractor() -> Callable[[Sequence[AnySketch]], Array]:
    """Return a function from sketches to their VGG-16 features [n, 512]."""
    vgg = build_vgg(load_weights("vgg16"), ["conv5_3"], max_pooling=True)

    def extract_features(sketches: Sequence[AnySketch]) -> Array:
        features = []
        for packed in map(pack_sketches, iterate_batches(map(flatten_sketch, sketches), 50)):
            images = 1 - render_bitmaps(packed["points"], packed["roles"]).repeat(3, axis=3)
            features.append(vgg.predict_on_batch(images)["conv5_3"].mean(axis=(1, 2)))
        return np.concatenate(features)

    return extract_features


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "samples"):
        parser.add_argument(name, type=Path)
    parser.add_argument("-n", type=int, default=300, help="the samples of each category")
    parser.add_argument("--vgg-count", type=int, default=100, help="the same, for VGG-16")
    parser.add_argument("--models", nargs="+", default=["base", "small"])
    args = parser.parse_args()
    sets = {args.samples.name.partition(".")[0]: tfbezier.read(args.samples)}
    categories = sorted({get_category(s) for sketches in sets.values() for s in sketches})
    training, test = (
        tfbezier.read([file for name in categories for file in directory.glob(f"{name}.*")])
        for directory in (args.train, args.test)
    )
    for model in args.models:
        for name, options in SETTINGS.items():
            samples = tfbezier.sample(categories, args.n, model=model, seed=0, **options)
            sets[f"`{model}`, {name}"] = list(samples)
    reports = [
        average_reports(
            tfbezier.evaluate(test, samples=x, training=training, n=args.n, by_length=False), name
        )
        for name, x in sets.items()
    ]
    print(format_reports(reports), end="\n\n", flush=True)

    extract = create_vgg_extractor()

    def extract_subset(sketches: Sequence[AnySketch]) -> Array:
        groups = ([s for s in sketches if get_category(s) == name] for name in categories)
        return extract([sketch for group in groups for sketch in group[: args.vgg_count]])

    reference = extract_subset(test)
    rows = [
        [name, f"{compute_fid(reference, extract_subset(sketches)):.1f}"]
        for name, sketches in {"real training drawings": training, **sets}.items()
    ]
    print(format_table([f"{len(reference)} sketches", "FID in VGG-16 features"], rows))


if __name__ == "__main__":
    main()
