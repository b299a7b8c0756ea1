import pytest


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes bytes to a scratch file, and gives its path."""
    folder = tmp_path_factory.mktemp("scans")

    def save(content, name="scan.ply"):
        (folder / name).write_bytes(content)
        return folder / name

    return save
