"""Score the runs of `train_modes`.

    python -m benchmarks.score_modes DIR --train DATA... --test DATA... -o PLOT.png

Each mode samples at the temperature with the lowest FID against training drawings. The scores are
means over the categories. The FID by length pools the categories, as each has few long drawings.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import tfbezier
from tfbezier.evaluation.features import FeatureExtractor
from tfbezier.evaluation.figures import plot_fid_by_length
from tfbezier.evaluation.metrics import compute_fid
from tfbezier.evaluation.scores import (
    LENGTH_RADIUS,
    LENGTHS,
    average_reports,
    compute_fid_by_length,
)
from tfbezier.evaluation.selection import select_training_drawings
from tfbezier.evaluation.tables import format_reports

TEMPERATURES = (0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
TUNING_COUNT = 150
"""The samples of each category at each temperature."""
BASELINE_COUNT = 1000
SEED_COUNT = 5
"""The FID by length is the mean over this many reconstructions of the test drawings."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    for name in ("--train", "--test"):
        parser.add_argument(name, nargs="+", required=True)
    parser.add_argument("-o", dest="plot", type=Path, required=True)
    args = parser.parse_args()
    training, test = tfbezier.read(args.train), tfbezier.read(args.test)
    extract = FeatureExtractor().extract_features
    groups, _ = select_training_drawings(training, np.random.default_rng(0))
    # Interleaved, so that every prefix holds all categories equally.
    baseline = extract(s for row in zip(*groups.values(), range(BASELINE_COUNT)) for s in row[:-1])
    test = [test[i] for i in np.random.default_rng(0).permutation(len(test))]
    reference, reports = extract(test), {}
    for run in sorted(args.runs.iterdir()):
        pipeline = tfbezier.load(run)
        fids = {
            t: compute_fid(
                baseline.vectors, extract(pipeline.sample(list(groups), TUNING_COUNT, 1, t)).vectors
            )
            for t in TEMPERATURES
        }
        best = min(fids, key=fids.__getitem__)
        print(run.name, "FID by temperature:", {t: round(fid, 1) for t, fid in fids.items()})
        scores = tfbezier.evaluate(
            test, model=pipeline, training=training, temperature=best, by_length=False
        )
        report, by_seed = average_reports(scores), []
        for seed in range(SEED_COUNT):
            decoded = extract(pipeline.reconstruct(test, seed=seed, temperature=best))
            decoded = replace(decoded, point_counts=reference.point_counts)
            by_length = compute_fid_by_length(reference, baseline, decoded)
            by_seed.append(replace(report, fid_by_length=by_length))
        fids_by_seed = [[score.value for score in r.fid_by_length.values()] for r in by_seed]
        print(run.name, "deviation of FID by length:", np.std(fids_by_seed, 0, ddof=1).round(1))
        reports[run.name] = average_reports(by_seed, f"{run.name}, temperature {best}")
    counts = {n: int((abs(reference.point_counts - n) <= LENGTH_RADIUS).sum()) for n in LENGTHS}
    print("Test drawings by length:", counts)
    print(format_reports(list(reports.values())))
    title = ", ".join(groups)
    plot_fid_by_length({m: [replace(r, category=title)] for m, r in reports.items()}, args.plot)


if __name__ == "__main__":
    main()
