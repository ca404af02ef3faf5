import os
import subprocess
import sys

import numpy as np
import pytest

import tfbezier
from tests.drawings import assert_sketches_close, write_drawings
from tfbezier.cli import run_command

PROGRAM = """
import sys
from tfbezier.cli import main
try:
    sys.exit(main())
finally:
    print("tensorflow" in sys.modules)
"""


def run_process(*arguments):
    """Return the exit status, standard error, and whether TensorFlow was imported."""
    process = subprocess.run(
        [sys.executable, "-c", PROGRAM, *arguments], capture_output=True, text=True
    )
    return process.returncode, process.stderr, process.stdout.endswith("True\n")


pytestmark = pytest.mark.usefixtures("in_temporary_directory")


def test_help_and_usage_errors_need_no_tensorflow():
    assert run_process("train", "sketch", "--help") == (0, "", False)
    status, stderr, imported = run_process("fit", "a.ndjson", "--max-degree", "10", "-o", "a.svg")
    assert (status, stderr.count("\n"), imported) == (2, 1, False)


def test_sampling_is_quiet_needs_no_tensorflow_and_repeats(tmp_path):
    for name in ("a.svg", "b.svg"):
        assert run_process("sample", "cat", "-n", "16", "--seed", "1", "-o", name) == (0, "", False)
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    assert (tmp_path / "a.svg").read_text().count("<title>cat</title>") == 16


def test_fitting_is_quiet_and_needs_no_tensorflow():
    assert run_process("fit", write_drawings("in.ndjson", 2), "-o", "out.ndjson") == (0, "", False)
    assert [s.fields["word"] for s in tfbezier.read("out.ndjson")] == ["box", "ring toy"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sample dodo -o out.svg", "unknown category 'dodo'"),
        ("encode z.npy -o z.npy", "is also an input"),
        ("sample cat", "name the output"),
        ("sample cat -o out.doc", "the output must end in"),
        ("sample cat --model missing -o out.svg", "missing: no such model"),
        ("sample cat --model broken.keras -o out.svg", "not a readable tfbezier model"),
        ("sample cat --model broken.tflite -o out.svg", "is not a TFLite model"),
        ("sample cat --model good.ndjson -o out.svg", "a model is a preset"),
        ("sample cat --server nowhere -o out.svg", "HOST:PORT"),
        ("sample cat --tls -o out.svg", "need --server"),
        ("fit missing.ndjson -o out.svg", "missing.ndjson"),
        ("fit empty.ndjson -o out.svg", "empty.ndjson"),
        ("fit good.ndjson broken.ndjson -o out.ndjson", "broken.ndjson: line 1"),
        ("fit good.ndjson -o good.ndjson", "is also an input"),
        ("interpolate good.ndjson -o out.svg", "takes two drawings, not 3"),
        ("decode broken.ndjson -o out.svg", "is not a .npy file"),
        ("train sketch good.ndjson --set wings=2 -o out", "curve mode has no 'wings'"),
        ("train sketch good.ndjson --set width=30.5 -o out", "width must be int"),
        ("train sketch good.ndjson --set latent=7 -o out", "latent must be even"),
        ("train sketch good.ndjson --from pretrained --mode stroke -o out", "not of stroke mode"),
        ("export tflite broken.tflite -o out.tflite", "not a readable tfbezier model"),
    ],
)
def test_invalid_command_gives_one_line_and_writes_nothing(command, message, tmp_path, capfd):
    write_drawings("good.ndjson", 3)
    np.save("z.npy", np.ones((3, 3)))
    (tmp_path / "empty.ndjson").touch()
    for extension in ("ndjson", "keras", "tflite"):
        (tmp_path / f"broken.{extension}").write_text('{"drawing": [[[1, 2], [3')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run_command(command.split()) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_commands_mirror_python(capsys):
    def read_output(command):
        assert run_command([*command.split(), "--seed", "2", "-o", "out.ndjson"]) == 0
        return tfbezier.read("out.ndjson")

    cats = tfbezier.sample("cat", 2, seed=2)
    assert_sketches_close(read_output("sample Cat -n 2"), cats, 0)
    expected = tfbezier.sample(["cat", "owl"], seed=2, model="small", quality="any", detail=0.2)
    assert_sketches_close(
        read_output("sample cat owl --model small --quality ANY --detail 0.2"), expected, 0
    )
    tfbezier.write(cats, "cats.ndjson")
    assert_sketches_close(
        read_output("complete cats.ndjson -n 3"), tfbezier.complete(cats, n=3, seed=2), 0
    )
    assert_sketches_close(
        read_output("vary cats.ndjson -n 2 --strength 0.8"),
        tfbezier.vary(cats, n=2, strength=0.8, seed=2),
        0,
    )
    assert_sketches_close(
        read_output("interpolate cats.ndjson"), tfbezier.interpolate(*cats, seed=2), 0
    )
    assert run_command(["encode", "cats.ndjson", "-o", "z.npy"]) == 0
    np.testing.assert_array_equal(np.load("z.npy"), tfbezier.encode(cats))
    assert_sketches_close(read_output("decode z.npy"), tfbezier.decode(np.load("z.npy"), seed=2), 0)
    assert run_command(["sample", "--list"]) == 0
    assert capsys.readouterr().out.splitlines() == tfbezier.load().categories


def test_version_is_printed(capsys):
    with pytest.raises(SystemExit):
        run_command(["--version"])
    assert capsys.readouterr().out == f"tfbezier {tfbezier.__version__}\n"


def test_closed_standard_error_does_not_stop_a_command(tmp_path):
    command = [sys.executable, "-m", "tfbezier", "sample", "cat", "--model", "small", "-o", "a.svg"]
    subprocess.run(command, check=True, preexec_fn=lambda: os.close(2))
    assert "<title>cat</title>" in (tmp_path / "a.svg").read_text()
