import pytest

from tests.support.copies import agentvqa_row, write_agentvqa


@pytest.fixture
def copy(tmp_path):
    """Two sources of 8 and 4 items. The answer to number k is option k mod 4."""
    rows = [agentvqa_row(number) for number in range(12)]
    return write_agentvqa(tmp_path / "copy", {"Atari": rows[:8], "ERQA": rows[8:]})


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"
