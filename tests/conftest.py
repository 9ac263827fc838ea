import os
import shutil
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Set before the libraries are imported. A warm cache would let a broken loader pass; only
# downloaded models are shared with the user's own.
CACHE = tempfile.mkdtemp(prefix="agentvqa-tests-")
for name in ("HF_DATASETS_CACHE", "HF_ASSETS_CACHE", "HF_METRICS_CACHE", "HF_MODULES_CACHE"):
    os.environ[name] = os.path.join(CACHE, name.lower())  # noqa: PTH118
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"


def pytest_unconfigure():
    shutil.rmtree(CACHE, ignore_errors=True)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty stand-in Hub, which this process and its children reach with a cold cache."""
    from tests.support.hub import stand_in_hub

    with stand_in_hub(tmp_path / "hf-home", monkeypatch) as running:
        yield running


@pytest.fixture(scope="module")
def shared_chromium():
    from agentvqa.curation.collect.tabs import chromium

    with chromium(None) as browser:
        yield browser


@pytest.fixture
def page(shared_chromium):
    """A page with a browser profile of its own."""
    from tests.support.pages import page_in

    with page_in(shared_chromium) as opened:
        yield opened
