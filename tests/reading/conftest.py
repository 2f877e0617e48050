import pytest

from irtstudy import read_responses


@pytest.fixture
def read(tmp_path):
    def read_text(content, **options):
        path = tmp_path / "exam é.CSV"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_responses(path, **options)

    return read_text
