import sys
import tempfile
import textwrap

import pytest

from tests.support.providers import opened


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home and a temporary folder of the test's own, so that no real login is ever read."""
    for name in ("home", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "home"


@pytest.fixture(params=[True, pytest.param(False, marks=pytest.mark.slow)], ids=["bare", "sandbox"])
def no_sandbox(request):
    return request.param


@pytest.fixture
def start():
    """Start agents, and close them when the test ends."""
    models = []

    def start(spec, **options):
        models.append(opened(spec, **options))
        models[-1].start()
        return models[-1]

    yield start
    for model in models:
        model.close()


@pytest.fixture
def scripted(start, home):
    """Start a custom agent from Python source."""

    def scripted(source, **options):
        script = home / "my agent.py"
        script.write_text(textwrap.dedent(source))
        return start("agent:custom", agent_command=f"{sys.executable} '{script}'", **options)

    return scripted
