import pytest

from desdeo_lemoo.tables.reading import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, inputs=("x",), outputs=("mass",), **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, inputs, outputs, **options)

    return read
