import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tfbezier import texture
from tfbezier.cli import run_command
from tfbezier.cli.runtime import Terminated
from tfbezier.texture import load_image, save_image, style_transfer


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch, waves, create_noise):
    monkeypatch.chdir(tmp_path)
    save_image(waves, "waves.png")
    save_image(create_noise(30, 40), "noise.png")
    save_image(np.pad(np.ones((10, 10)), 27), "mask.png")
    Path("line.ndjson").write_text('{"word": "line", "drawing": [[[0, 255], [0, 255]]]}\n')


def run_and_load(command):
    assert run_command([*command.split(), "-o", "out.png"]) == 0
    return load_image("out.png")


def test_quilt_command_matches_the_library(waves):
    result = run_and_load(
        "quilt waves.png --size 50X30 --patch 9 --overlap 0 --seed 3 --method overlap"
    )
    expected = texture.quilt(waves, (50, 30), patch=9, overlap=0, seed=3, method="overlap")
    np.testing.assert_array_equal(result, expected)
    result = run_and_load("quilt waves.png --fill mask.png --patch 12 --figure seam.png")
    np.testing.assert_array_equal(result, texture.fill(waves, load_image("mask.png"), patch=12))
    np.testing.assert_array_equal(load_image("seam.png"), texture.seam_figure(waves, patch=12))


def test_transfer_blends_into_a_context(waves, create_noise):
    result = run_and_load(
        "transfer waves.png noise.png --iterations 2 --into waves.png --offset 3,5 --ratio 2"
    )
    expected = texture.blend(
        texture.transfer(waves, create_noise(30, 40), iterations=2), waves, (3, 5), 2
    )
    np.testing.assert_array_equal(result, expected)


def test_sketch_target_is_rendered_at_the_output_size():
    save_image(np.tile(np.linspace(0, 1, 40), (9, 1)), "ramp.png")
    result = run_and_load("transfer ramp.png line.ndjson --size 150 --patch 2 --overlap 0")[..., 0]
    assert result.shape == (150, 150)
    assert result.diagonal()[30:120].mean() + 40 < result.diagonal(30).mean()
    flipped = run_and_load(
        "transfer ramp.png line.ndjson --size 150 --patch 2 --overlap 0 --flip-y"
    )
    assert flipped[::-1, :, 0].diagonal()[30:120].mean() + 40 < flipped.mean()


def test_stylize_takes_a_sketch_and_several_styles(networks):
    options = f"--size 24 --steps 2 --style-weights 1,3 --network {networks['vgg16']}"
    result = run_and_load(f"stylize line.ndjson waves.png noise.png {options}")
    assert result.shape == (24, 24, 3)
    assert (result[..., 0] != result[..., 2]).any()


@pytest.mark.parametrize(
    ("exception", "status"), [(KeyboardInterrupt(), 130), (Terminated(15), 143)]
)
def test_interrupted_stylize_saves_its_best_image(monkeypatch, capsys, exception, status):
    calls = itertools.count()

    def compute_loss(x):
        if next(calls) == 5:
            raise exception
        return np.sum((x - 0.2) ** 2), 2 * (x - 0.2)

    monkeypatch.setattr(style_transfer, "create_loss_factory", lambda *_: lambda _: compute_loss)
    assert (
        run_command(["stylize", "waves.png", "noise.png", "--scales=2", "-o", "out.png"]) == status
    )
    assert "saved the best image" in capsys.readouterr().err
    assert load_image("out.png").shape == (64, 64, 3)
    assert abs(load_image("out.png") - 51.0).mean() < 10


@pytest.mark.parametrize(("flags", "expected"), [([], False), (["--bfloat16"], True)])
def test_stylize_uses_float32_unless_bfloat16_is_requested(monkeypatch, flags, expected):
    requests = []

    def create_loss_factory(*args):
        requests.append(args[-1])
        return lambda _: lambda x: (0.0, 0 * x)

    monkeypatch.setattr(style_transfer, "create_loss_factory", create_loss_factory)
    run_and_load(" ".join(["stylize waves.png noise.png --steps 1", *flags]))
    assert requests == [expected]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("quilt waves.png -o waves.png", "also an input"),
        ("quilt waves.png --fill mask.png -o mask.png", "also an input"),
        ("quilt waves.png --figure waves.png -o out.png", "also an input"),
        ("transfer waves.png noise.png --into mask.png -o mask.png", "also an input"),
        ("stylize waves.png noise.png -o noise.png", "also an input"),
        ("quilt waves.png --figure out.png -o out.png", "two outputs"),
        ("quilt waves.png --figure out.svg -o out.png", "must be an image"),
        ("quilt waves.png --size 99999x99999 -o out.png", "limit"),
        ("quilt absent.png -o out.png", "absent.png"),
        ("quilt line.ndjson -o out.png", "not an image"),
        ("transfer waves.png noise.png --size 99999 -o out.png", "limit"),
        ("transfer waves.png noise.png --ratio 2 -o out.png", "--into"),
        ("stylize waves.png noise.png -o waves.png/out.png", "cannot be written"),
    ],
)
def test_invalid_input_prints_one_line_and_changes_no_file(tmp_path, capsys, command, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run_command(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_quilt_and_transfer_do_not_import_tensorflow():
    script = """
import sys
from tfbezier.cli import run_command
assert run_command("quilt waves.png --size 40x40 -o a.png".split()) == 0
assert run_command("transfer waves.png noise.png -o b.png".split()) == 0
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
