"""Resolves our names in `load_dataset` and `evaluate.load`. Every other name passes through.

Neither library has a public way to add a name, so their module factories are wrapped. The
benchmarks are only named here, and imported by `datasets` when a name is asked for.
"""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from vqa_harness.system.package_data import data_folder
from vqa_harness.version import VERSION

BUILDER_MODULES = {"agentvqa": "agentvqa.builder", "activevision": "activevision.builder"}
METRICS = ("agentvqa_letter", "activevision_exact")


def wrap_factory(module: ModuleType) -> None:
    if module.__name__ == "evaluate.loading":
        _wrap(module, "evaluation_module_factory", METRICS, _metric_module)
    else:
        listing = module.__name__ == "datasets.inspect"
        resolve = functools.partial(_dataset_module, listing=listing)
        _wrap(module, "dataset_module_factory", tuple(BUILDER_MODULES), resolve)


def _wrap(
    module: ModuleType, attribute: str, names: tuple[str, ...], resolve: Callable[..., Any]
) -> None:
    original = getattr(module, attribute)
    if getattr(original, "agentvqa_wraps", None) == module.__name__:
        return

    @functools.wraps(original)
    def factory(*args: Any, **kwargs: Any) -> Any:
        path = args[0] if args else kwargs.get("path")
        if isinstance(path, str) and path in names:
            return resolve(path, kwargs)
        return original(*args, **kwargs)

    factory.agentvqa_wraps = module.__name__  # type: ignore[attr-defined]
    setattr(module, attribute, factory)


def _dataset_module(name: str, options: dict[str, Any], listing: bool) -> Any:
    from datasets.load import DatasetModule

    arguments = {"dataset_name": name}
    if options.get("revision") is not None:
        arguments["revision"] = str(options["revision"])
    module = DatasetModule(BUILDER_MODULES[name], VERSION, arguments)
    selection = {key: options[key] for key in ("data_dir", "demo", "repo") if options.get(key)}
    if listing and selection:
        module.builder_configs_parameters.builder_configs = _builder(name).configs_in(**selection)
        module.builder_configs_parameters.default_config_name = "all"
    return module


def _builder(name: str) -> Any:
    return importlib.import_module(BUILDER_MODULES[name]).BUILDER


def _metric_module(name: str, options: dict[str, Any]) -> Any:
    from evaluate.loading import ImportableModule

    module_name = f"_agentvqa_metric_{name}"
    file = data_folder("metrics") / name / f"{name}.py"
    spec = importlib.util.spec_from_file_location(module_name, file)
    if module_name not in sys.modules and spec and spec.loader:
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.modules[module_name] = module
    return ImportableModule(module_name, VERSION)


def load_dataset(name: str, config: str | None, /, **options: Any) -> Any:
    """What `datasets.load_dataset` does once it has the builder, through its public methods."""
    split, streaming = options.pop("split", None), options.pop("streaming", False)
    in_memory = bool(options.pop("keep_in_memory", False))
    preparing = ("download_config", "download_mode", "verification_mode", "num_proc")
    preparation = {key: options.pop(key) for key in preparing if key in options}
    config = options.pop("name", config)
    builder = _builder(name)(dataset_name=name, config_name=config, **options)
    if streaming:
        return builder.as_streaming_dataset(split=split)
    builder.download_and_prepare(**preparation)
    return builder.as_dataset(split=split, in_memory=in_memory)
