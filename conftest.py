from pathlib import Path

import pytest


@pytest.fixture
def shared():
    """The folder of public networks beside the checkout; tests that need it skip without it."""
    folder = Path(__file__).resolve().parents[1] / "shared"
    if not folder.is_dir():
        pytest.skip("the shared networks are absent")
    return folder
