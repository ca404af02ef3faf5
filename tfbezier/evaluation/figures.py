"""The paper's figures, reproduced from given drawings and models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tfbezier.api import Model, load
from tfbezier.errors import Error
from tfbezier.evaluation import encoder_figures
from tfbezier.evaluation.scores import LENGTH_RADIUS, MIN_SAMPLE_COUNT, Report, evaluate
from tfbezier.evaluation.selection import (
    pair_categories,
    read_run_fingerprints,
    select_real_drawings,
)
from tfbezier.files import PathLike, save_figure
from tfbezier.fitting import fit
from tfbezier.geometry.bezier import jitter, normalize_sketch
from tfbezier.inference.pipeline import SketchPipeline
from tfbezier.io import write
from tfbezier.sketch import START, AnySketch, Sketch, get_control_points

PAPER_CATEGORIES = ("cat", "bird", "pig", "clock", "butterfly", "mosquito")
_MAX_DRAWING_COUNT = 2000
_MAX_SAMPLE_COUNT = 200
_JITTER_VARIANCE = 5


def write_figures(
    data: Iterable[AnySketch],
    raw: Iterable[AnySketch],
    models: Sequence[Model],
    output_directory: PathLike,
    steps: int = 600,
) -> Iterator[Path]:
    """Write the figures, and yield each file when it is complete.

    Args:
        data: Simplified drawings that the models have not seen. Where some are of the paper's
            categories, only those are used; otherwise the first six categories.
        raw: Drawings at a high sampling rate.
        models: Generators, as `tfbezier.load` accepts them.
        output_directory: The directory of the PNG files.
        steps: The training steps of each encoder in Fig. 4.
    """
    groups = _select_groups(data, models)
    simplified = list(chain.from_iterable(groups.values()))
    dense = list(islice((normalize_sketch(s) for s in raw if s.strokes), _MAX_DRAWING_COUNT))
    if not dense:
        raise Error("the raw data has no drawings")
    pipelines, directory = _load_named_pipelines(models), Path(output_directory)
    categories = {name: pair_categories(groups, p.categories) for name, p in pipelines.items()}
    for name, pairs in categories.items():
        if not pairs:
            raise Error(f"the {name} model has none of the data's categories: {', '.join(groups)}")

    rng, curves = np.random.default_rng(0), fit(simplified[0])
    jittered = [jitter(curves, _JITTER_VARIANCE**0.5, rng) for _ in range(5)]
    write([curves, *jittered], file := directory / "2b-jitter.png", columns=6)
    yield file
    encoder_figures.plot_fits(simplified, dense, file := directory / "4-fits.png")
    yield file
    first_group = next(iter(groups.values()))
    encoder_figures.plot_dynamics(first_group, file := directory / "4-dynamics.png", steps)
    yield file
    encoder_figures.plot_transfer(groups, file := directory / "4-transfer.png", steps)
    yield file

    samples: dict[str, list[AnySketch]] = defaultdict(list)
    for name, pipeline in pipelines.items():
        pairs = categories[name]
        shown: list[AnySketch] = []
        reconstructed: list[AnySketch] = []
        for category, model_category in pairs.items():
            count = min(len(groups[category]), _MAX_SAMPLE_COUNT)
            sampled = pipeline.sample(model_category, count, seed=0)
            samples[name] += sampled
            shown += sampled[: 8 * max(3 // len(pairs), 1)]
            for drawing in groups[category][: len(PAPER_CATEGORIES) // len(pairs)]:
                reconstructed += [drawing, *pipeline.reconstruct(drawing, model_category, 3, 0)]
        write(shown, file := directory / f"5a-samples-{name}.png", columns=8)
        yield file
        write(reconstructed, file := directory / f"5b-conditional-{name}.png", columns=4)
        yield file

    drawings: dict[str, Sequence[AnySketch]] = {
        "high sampling rate": dense,
        "low sampling rate": simplified,
        "Bézier fit of high sampling rate": fit(dense),
    }
    plot_lengths({"Drawings": drawings, "Samples": samples}, file := directory / "6-lengths.png")
    yield file
    reports = {name: evaluate(simplified, model=pipeline) for name, pipeline in pipelines.items()}
    plot_fid_by_length(reports, file := directory / "7-fid-by-length.png")
    yield file


def plot_lengths(panels: Mapping[str, Mapping[str, Sequence[AnySketch]]], path: PathLike) -> None:
    """Plot Fig. 6: histograms of the points, or control points, in a stroke and in a sketch.

    Args:
        panels: For the title of each row, the sketches of each histogram by its label.
        path: The image file to write.
    """
    figure = Figure(figsize=(10, 3 * len(panels)), layout="constrained")
    for (title, sets), row in zip(panels.items(), figure.subplots(len(panels), 2, squeeze=False)):
        for label, sketches in sets.items():
            roles = [get_control_points(sketch)[1] for sketch in sketches]
            stroke_lengths = np.diff(np.flatnonzero(np.concatenate([*roles, [START]]) == START))
            histograms = (stroke_lengths, 60), (np.array(list(map(len, roles))), 300)
            for axes, (lengths, max_length) in zip(row, histograms):
                counts, edges = np.histogram(lengths, 30, (0, max_length))
                axes.stairs(counts / max(len(lengths), 1), edges, linewidth=1.5, label=label)
        for axes, unit, plural in zip(row, ("stroke", "sketch"), ("strokes", "sketches")):
            axes.set(title=title, xlabel=f"points in a {unit}", ylabel=f"fraction of {plural}")
        row[0].legend()
    save_figure(figure, path)


def plot_fid_by_length(reports: Mapping[str, Sequence[Report]], path: PathLike) -> None:
    """Plot Fig. 7: a panel for each category, with a line for each model and for real drawings.

    Args:
        reports: The result of `evaluate` for each model, by the label of its line.
        path: The image file to write.
    """
    panels: dict[str, dict[str, Report]] = defaultdict(dict)
    for label, model_reports in reports.items():
        for report in model_reports:
            panels[report.category][label] = report
    column_count = min(len(panels), 3)
    row_count = -(-len(panels) // column_count)
    figure = Figure(figsize=(5 * column_count, 3.6 * row_count), layout="constrained")
    for index, (category, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(row_count, column_count, index)
        floors: dict[int, float] = {}
        for label, report in lines.items():
            scores, color = report.fid_by_length, f"C{list(reports).index(label)}"
            axes.plot(list(scores), [s.value for s in scores.values()], f"{color}o-", label=label)
            floors |= {length: score.floor for length, score in scores.items()}
        lengths = sorted(floors)
        axes.plot(lengths, [floors[n] for n in lengths], "k.:", label="other real drawings")
        axes.set(xlabel=f"points in the drawing, ± {LENGTH_RADIUS}", ylabel="FID", ylim=(0, None))
        axes.set_title(category, parse_math=False)
        axes.legend()
    save_figure(figure, path)


def _select_groups(data: Iterable[AnySketch], models: Sequence[Model]) -> dict[str, list[Sketch]]:
    """Return drawings that no model trained on, of up to six categories, on the canvas."""
    fingerprints = set[int]().union(*map(read_run_fingerprints, models))
    groups = select_real_drawings(data, fingerprints, _MAX_DRAWING_COUNT, np.random.default_rng(0))
    usable = [name for name, group in groups.items() if len(group) >= 2 * MIN_SAMPLE_COUNT]
    if not usable:
        raise Error(f"the figures take {2 * MIN_SAMPLE_COUNT} drawings of at least one category")
    selected = [name for name in PAPER_CATEGORIES if name in usable]
    return {
        name: [normalize_sketch(sketch) for sketch in groups[name]]
        for name in selected or usable[: len(PAPER_CATEGORIES)]
    }


def _load_named_pipelines(models: Sequence[Model]) -> dict[str, SketchPipeline]:
    """Return the models by mode, with a number appended where a mode is repeated."""
    pipelines: dict[str, SketchPipeline] = {}
    for number, pipeline in enumerate(map(load, models), 1):
        mode = pipeline.metadata.mode
        pipelines[f"{mode}-{number}" if mode in pipelines else mode] = pipeline
    return pipelines
