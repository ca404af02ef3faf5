"""No command overwrites an input, and every write is atomic."""

import errno
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tfbezier import Error, files
from tfbezier.cli import run_command

RECORD = '{"drawing": [[[0, 10], [0, 20]]]}\n'


@pytest.fixture(autouse=True)
def create_input(in_temporary_directory):
    Path("in.ndjson").write_text(RECORD)


def snapshot_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "encode drawing.npy -o drawing.npy",
        "render in.ndjson -o hard.ndjson",
        "render in.ndjson -o soft.ndjson",
        "render soft.ndjson -o run/../in.ndjson",
        "render . -o in.ndjson",
        "fit in.ndjson -o in.ndjson",
        "complete in.ndjson -o in.ndjson",
        "decode hard.ndjson -o in.ndjson",
        "sample cat --model model.tflite -o model.svg",
        "sample cat --model run -o run.svg",
        "export tflite model.tflite -o model.tflite",
    ],
)
def test_an_input_is_refused_as_output(command, capsys):
    np.save("drawing.npy", [[0, 0, 0], [5, 5, 1]])
    Path("run").mkdir()
    for model, link in (("model.tflite", "model.svg"), ("run/model.keras", "run.svg")):
        Path(model).write_text("weights")
        Path(link).symlink_to(model)
    Path("hard.ndjson").hardlink_to("in.ndjson")
    Path("soft.ndjson").symlink_to("in.ndjson")
    expected = snapshot_files()
    assert run_command(command.split()) == 1
    assert "is also an input" in capsys.readouterr().err
    assert snapshot_files() == expected


@pytest.mark.parametrize(
    ("stream_name", "mode", "command"),
    [("stdout", "a", "render in.ndjson -o -"), ("stdin", "r", "render - -o in.ndjson")],
)
def test_a_redirected_input_is_refused_as_output(stream_name, mode, command, capsys):
    with Path("in.ndjson").open(mode) as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, stream_name, file)
        assert run_command(command.split()) == 1
    assert "is also an input" in capsys.readouterr().err
    assert Path("in.ndjson").read_text() == RECORD


def test_protection_covers_every_write_in_its_block_and_none_after():
    with (
        files.protect_inputs(["in.ndjson"]),
        pytest.raises(Error, match="also an input"),
        files.write_atomically("in.ndjson"),
    ):
        pass
    with files.open_output("in.ndjson") as file:
        file.write(b"new")
    assert Path("in.ndjson").read_text() == "new"


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_an_existing_file_keeps_its_mode(mode):
    Path("in.ndjson").chmod(mode)
    with files.write_atomically("in.ndjson") as temporary_path:
        assert stat.S_IMODE(temporary_path.stat().st_mode) == 0o600
    assert stat.S_IMODE(Path("in.ndjson").stat().st_mode) == mode


def test_a_new_file_has_the_default_mode():
    with files.open_output("new"):
        pass
    assert Path("new").stat().st_mode == Path("in.ndjson").stat().st_mode


def test_data_is_synced_before_the_rename(monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_size, Path("new").exists()))
    )
    with files.open_output("new") as file:
        file.write(b"12345")
    assert synced == [(5, False)]


def test_a_full_disk_names_the_output_and_leaves_nothing(monkeypatch, capsys):
    def fail_to_sync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_to_sync)
    assert run_command(["render", "in.ndjson", "-o", "a/b/out.ndjson"]) == 1
    assert capsys.readouterr().err == "tfbezier: a/b/out.ndjson: No space left on device\n"
    assert list(Path().iterdir()) == [Path("in.ndjson")]


def test_an_output_below_a_file_names_the_cause(capsys):
    assert run_command(["render", "in.ndjson", "-o", "in.ndjson/a.svg"]) == 1
    assert capsys.readouterr().err == "tfbezier: in.ndjson/a.svg: Not a directory\n"


def test_sigterm_removes_the_temporary_file():
    command = [sys.executable, "-m", "tfbezier", "render", "-", "-o", "out.ndjson"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(RECORD.encode() * 100)
        process.stdin.flush()
        while not list(Path().glob(".partial-*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 143
        assert process.stderr.read() == b"tfbezier: terminated\n"
    assert list(Path().iterdir()) == [Path("in.ndjson")]
