from pathlib import Path

import pytest

import credal


@pytest.fixture
def shared():
    """The folder of public networks beside the checkout; tests that need it skip without it."""
    folder = Path(__file__).resolve().parents[1] / "shared"
    if not folder.is_dir():
        pytest.skip("the shared networks are absent")
    return folder


@pytest.fixture
def load_text(tmp_path):
    def load(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return credal.load(tmp_path / name)

    return load
