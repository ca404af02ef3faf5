import pytest

import tfbezier


@pytest.fixture
def write_file(tmp_path):
    def write(sketches, name, **options):
        tfbezier.write(sketches, tmp_path / name, **options)
        return tmp_path / name

    return write
