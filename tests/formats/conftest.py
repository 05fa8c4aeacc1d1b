import pytest


@pytest.fixture
def write_file(tmp_path):
    """A function that writes `contents` (text or bytes) to `name` and returns the path."""

    def write_contents(name, contents):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write_contents
