"""Fixtures for reading files that a test creates."""

from pathlib import Path

import pytest

from tfbezier import Error, io


@pytest.fixture
def cases_directory():
    return Path(__file__).with_name("cases")


@pytest.fixture
def save_file(tmp_path):
    """Return a function that saves text or bytes under a name, and returns the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def get_read_error(save_file):
    """Return a function that expects a one-line error naming the file, and returns its cause."""

    def read(name, content):
        path = save_file(name, content)
        with pytest.raises(Error) as caught:
            io.read(path)
        message = str(caught.value)
        assert message.startswith(f"{path}: ")
        assert "\n" not in message
        return message.removeprefix(f"{path}: ")

    return read
