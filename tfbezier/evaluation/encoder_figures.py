"""Fig. 4 of the paper: the encoder's fits, its training, and its transfer between categories.

Each function writes its figure to `path`, and also returns it.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tfbezier.data.splitting import extract_pieces
from tfbezier.errors import Error
from tfbezier.files import PathLike, save_figure
from tfbezier.fitting.paper import MIN_DEGREE, SMOOTHNESS
from tfbezier.geometry.bezier import evaluate_curve
from tfbezier.models.encoder import BezierEncoder, load_encoder
from tfbezier.sketch import AnySketch, Array
from tfbezier.training.recipe import create_seeded_model

_BATCH_SIZE = 64
_PLOTTED_DEGREE = 5


def plot_fits(
    simplified: Sequence[AnySketch], dense: Sequence[AnySketch], path: PathLike
) -> Figure:
    """Plot the pretrained encoder's curve of each degree, for pieces at both sampling rates."""
    encoder = load_encoder()
    degrees = range(MIN_DEGREE, encoder.max_degree + 1)
    figure = Figure(figsize=(1.7 * len(degrees), 7), layout="constrained")
    groups = {"low sampling rate": simplified, "high sampling rate": dense}
    for panel, (title, sketches) in zip(figure.subfigures(2, squeeze=False).flat, groups.items()):
        pieces = _select_complex_pieces(_create_pieces(sketches[:200]), 2)
        outputs = encoder.infer(pieces, SMOOTHNESS)
        panel.suptitle(title)
        for row, cells in enumerate(panel.subplots(2, len(degrees), sharex="row", sharey="row")):
            for axes, degree in zip(cells, degrees):
                _plot_curve(axes, pieces[row], outputs[f"controls_{degree}"][row].numpy())
                axes.set_title("" if row else f"n = {degree}")
    save_figure(figure, path)
    return figure


def plot_dynamics(sketches: Sequence[AnySketch], path: PathLike, step_count: int) -> Figure:
    """Plot curves and point correspondences of held-out pieces while a new encoder trains.

    The encoder predicts its control points (Eq. 5), as in the paper. Solved ones start out close.
    """
    training_pieces, test_pieces = _split_pieces(sketches)
    pieces, rng = _select_complex_pieces(test_pieces, 3), np.random.default_rng(0)
    steps = np.round(np.linspace(0, 1, 6) ** 2 * step_count).astype(int)
    encoder = _create_seeded_encoder(units=48, solve=False, smoothness=SMOOTHNESS)
    figure = Figure(figsize=(2 * len(steps), 6), layout="constrained")
    columns = figure.subplots(3, len(steps), sharex="row", sharey="row").T
    for cells, step, step_increment in zip(columns, steps, np.diff(steps, prepend=0)):
        _train_encoder(encoder, training_pieces, step_increment, rng)
        outputs = encoder(pieces)
        t_values = outputs["t"][:, encoder.degrees.index(_PLOTTED_DEGREE)].numpy()
        curves = outputs[f"controls_{_PLOTTED_DEGREE}"].numpy()
        for axes, piece, curve, t in zip(cells, pieces, curves, t_values):
            axes.plot(*np.stack([piece, evaluate_curve(curve, t)]).transpose(2, 0, 1), "c", lw=0.7)
            _plot_curve(axes, piece, curve)
        cells[0].set_title(f"step {step}")
    save_figure(figure, path)
    return figure


def plot_transfer(
    groups: Mapping[str, Sequence[AnySketch]], path: PathLike, step_count: int
) -> Figure:
    """Plot each category's test loss: untrained, trained on the first category, and on itself."""
    encoder, rng = _create_seeded_encoder(), np.random.default_rng(0)
    # Resetting one encoder avoids tracing its training step for each category.
    variables = encoder.get_named_variables(encoder.optimizer).values()
    initial_values = [variable.numpy() for variable in variables]
    training_sets, test_sets = zip(*map(_split_pieces, groups.values()))

    def compute_test_losses() -> list[float]:
        return [float(np.mean(encoder(pieces)["loss"])) for pieces in test_sets]

    untrained_losses, losses = compute_test_losses(), []
    for pieces in training_sets:
        for variable, value in zip(variables, initial_values):
            variable.assign(value)
        _train_encoder(encoder, pieces, step_count, rng)
        losses.append(compute_test_losses())

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes, positions = figure.subplots(), np.arange(len(groups))
    bars = {
        "untrained": untrained_losses,
        f"trained on {next(iter(groups))}": losses[0],
        "trained on the same category": np.diag(losses).tolist(),
    }
    for offset, (label, heights) in zip((-0.27, 0, 0.27), bars.items()):
        axes.bar(positions + offset, heights, 0.27, label=label.replace("$", r"\$"))
    axes.set_xticks(positions, list(groups), parse_math=False)
    axes.set_ylabel("test loss")
    figure.legend(loc="outside upper center", ncols=3)
    save_figure(figure, path)
    return figure


def _create_seeded_encoder(**hyperparameters: Any) -> BezierEncoder:
    """Return a compiled encoder with reproducible initial weights."""
    encoder = create_seeded_model(lambda: BezierEncoder(**hyperparameters), 0)
    encoder.compile()
    encoder.optimizer.build(encoder.trainable_variables)
    return encoder


def _train_encoder(
    encoder: BezierEncoder, pieces: Array, step_count: int, rng: np.random.Generator
) -> None:
    for _ in range(step_count):
        encoder.train_on_batch(rng.choice(pieces, _BATCH_SIZE))


def _create_pieces(sketches: Sequence[AnySketch]) -> Array:
    pieces = extract_pieces(sketches, load_encoder().samples)
    if not len(pieces):
        raise Error("the encoder's figures need at least two drawings with strokes in each set")
    return pieces


def _split_pieces(sketches: Sequence[AnySketch]) -> tuple[Array, Array]:
    """Return pieces for training, and those of the last fifth of the drawings for testing."""
    training_count = len(sketches) * 4 // 5
    return _create_pieces(sketches[:training_count]), _create_pieces(sketches[training_count:])


def _select_complex_pieces(pieces: Array, count: int) -> Array:
    """Select among the 5% of pieces that a cubic fits worst, where degrees differ visibly."""
    cubic_error = load_encoder()(pieces)["error"][:, 1].numpy()
    order = np.argsort(cubic_error * np.ptp(pieces, axis=1).max(axis=1))
    return pieces[order[(np.linspace(0.99, 0.95, count) * len(order)).astype(int)]]


def _plot_curve(axes: Axes, piece: Array, curve: Array) -> None:
    axes.plot(*curve.T, "g.--", lw=0.6, ms=5)
    axes.plot(*piece.T, "b.", ms=4)
    axes.plot(*evaluate_curve(curve, np.linspace(0, 1, 100)).T, "r", lw=1.3)
    axes.set(xticks=[], yticks=[], aspect="equal")
    axes.yaxis.set_inverted(True)
