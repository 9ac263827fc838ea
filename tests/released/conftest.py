import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of the fixtures, as the current folder."""
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "stored"))
