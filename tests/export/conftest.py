"""The exports that several test files share, because each takes seconds."""

import pytest

from tfbezier.cli import run_command


@pytest.fixture(scope="session")
def small_export(tmp_path_factory):
    """The directory of the versions of the preset "small"."""
    directory = tmp_path_factory.mktemp("served")
    assert run_command(["export", "saved-model", "small", "-o", str(directory)]) == 0
    return directory
