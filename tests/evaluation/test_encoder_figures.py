import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

from tests.drawings import create_pen_stroke
from tfbezier.evaluation.encoder_figures import plot_dynamics, plot_fits, plot_transfer
from tfbezier.sketch import Sketch


@pytest.fixture(scope="module")
def sketches():
    return [Sketch([create_pen_stroke(seed)]) for seed in range(20)]


def measure_plotted_error(axes):
    """Return the mean distance from the plotted piece to the plotted curve."""
    piece, curve = (line.get_xydata() for line in axes.lines[-2:])
    return cdist(piece, curve).min(axis=1).mean()


def test_fits_improve_with_the_degree(sketches, tmp_path):
    figure = plot_fits(sketches[:10], sketches[10:], tmp_path / "fits.png")
    errors = np.reshape([measure_plotted_error(axes) for axes in figure.axes], [4, 7])
    assert (errors[:, -1] < errors[:, 0] / 2).all()
    assert (np.asarray(Image.open(tmp_path / "fits.png"))[..., :3] == [255, 0, 0]).all(-1).any()


def test_curves_approach_their_pieces_during_training(sketches, tmp_path):
    figure = plot_dynamics(sketches, tmp_path / "dynamics.png", 40)
    errors = np.reshape([measure_plotted_error(axes) for axes in figure.axes], [3, 6]).mean(0)
    assert errors[-1] < errors[0] / 2


def test_training_lowers_the_loss_of_every_category(sketches, tmp_path):
    groups = {"$a^$": sketches[:10], "b": sketches[10:]}
    [axes] = plot_transfer(groups, tmp_path / "transfer.png", 20).axes
    untrained, transferred, trained = (bars.datavalues for bars in axes.containers)
    assert (transferred < untrained).all() and (trained < untrained).all()
    assert transferred[0] == trained[0] and transferred[1] != trained[1]
