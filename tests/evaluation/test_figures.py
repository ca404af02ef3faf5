from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.drawings import create_drawings, create_small_model, write_drawings
from tfbezier import Error
from tfbezier.cli import run_command
from tfbezier.evaluation import figures
from tfbezier.evaluation.scores import Report, Score
from tfbezier.models.storage import save_model


def test_the_command_writes_every_figure(tmp_path, capsys):
    data, model = write_drawings(tmp_path / "data.ndjson", 80), str(tmp_path / "small.keras")
    save_model(create_small_model("waypoint"), model)
    options = ["--raw", data, "--models", model, "--steps", "10", "-o", str(tmp_path / "figures")]
    assert run_command(["figures", data, *options]) == 0
    files = [Path(line) for line in capsys.readouterr().out.splitlines()]
    assert [file.stem for file in files] == [
        *("2b-jitter", "4-fits", "4-dynamics", "4-transfer"),
        *("5a-samples-waypoint", "5b-conditional-waypoint", "6-lengths", "7-fid-by-length"),
    ]
    for file in files:
        pixels = np.asarray(Image.open(file).convert("RGB"))
        # Axes and text are gray, so only plotted data has a hue.
        is_data = np.ptp(pixels, axis=2) > 60 if file.name[0] in "467" else pixels[..., 0] < 128
        assert is_data.sum() > 50, file.name


def test_the_fid_plot_has_a_line_for_each_model_and_for_real_drawings(monkeypatch):
    saved = []
    monkeypatch.setattr(figures, "save_figure", lambda figure, path: saved.append(figure))
    reports = {
        "first": [Report("cat", 20, {}, {50: Score(9, 2)})],
        "second": [Report("cat", 20, {}, {25: Score(7, 1), 50: Score(8, 2)})],
    }
    figures.plot_fid_by_length(reports, "unused.png")
    assert {line.get_label(): line.get_xydata().tolist() for line in saved[0].axes[0].lines} == {
        "first": [[50, 9]],
        "second": [[25, 7], [50, 8]],
        "other real drawings": [[25, 1], [50, 2]],
    }


@pytest.mark.parametrize(
    ("data_count", "raw_count", "message"),
    [(78, 4, "take 40 drawings"), (80, 0, "raw data has no"), (80, 4, "none of the data's")],
)
def test_unusable_data_is_refused_before_any_file_is_written(
    tmp_path, data_count, raw_count, message
):
    data, raw = create_drawings(data_count), create_drawings(raw_count)
    with pytest.raises(Error, match=message):
        list(figures.write_figures(data, raw, ["small"], tmp_path))
    assert not list(tmp_path.iterdir())
