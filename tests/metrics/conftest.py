import sys

import evaluate
import pytest

from vqa_harness.system.package_data import data_folder


@pytest.fixture(scope="session")
def load_metric(tmp_path_factory):
    """Load a metric by its path, as stock `evaluate` does, with caches of its own."""
    cache = tmp_path_factory.mktemp("evaluate")
    modules = cache / "metric_modules"
    modules.mkdir()
    sys.path.append(str(cache))

    def load(name, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(evaluate.loading, "init_dynamic_modules", lambda: str(modules))
            path = str(data_folder("metrics") / name)
            return evaluate.load(path, cache_dir=str(cache), **options)

    yield load
    sys.path.remove(str(cache))


@pytest.fixture
def letter(load_metric):
    return load_metric("agentvqa_letter")


@pytest.fixture
def exact(load_metric):
    return load_metric("activevision_exact")
