"""The options of a run, parsed once from a command or a call."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from vqa_harness.core.benchmark import PromptOptions
from vqa_harness.core.errors import InputError
from vqa_harness.core.options import declared, grid, known_options, option, parse, text, whole
from vqa_harness.core.request import Request
from vqa_harness.data.templates import read_template
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.dispatch import CallLimits
from vqa_harness.models.prices import Price, parse_price

MAX_NAME_CHARS = 100
# Among models of several providers, these options go to one provider's alone.
_ONLY_FOR = {
    **dict.fromkeys(("base_url", "api_key_env", "api"), "openai"),
    **dict.fromkeys(("dtype", "device", "trust_remote_code"), "hf"),
    **dict.fromkeys(("agent_command", "no_sandbox"), "agent"),
}
_WITHOUT_SETTINGS = {"baseline", "python"}


def _price(name: str, value: object) -> Price:
    return parse_price(",".join(map(str, value)) if isinstance(value, list | tuple) else str(value))


def _path(name: str, value: Any) -> Path:
    if not os.fspath(value):
        raise InputError(f"{name} is empty. Give a folder, or leave it out.")
    return Path(value).expanduser()


def _name(name: str, value: object) -> str:
    label = text(name, value).strip()
    if not (0 < len(label) <= MAX_NAME_CHARS and label.isprintable()):
        raise InputError(f"name must be one line of 1 to {MAX_NAME_CHARS} characters.")
    return label


@dataclass(frozen=True)
class ModelOptions:
    """A model, and how to reach and pay it. `function` is the user's own, if it is one.

    `temperature_given` tells "unset" from "the protocol's".
    """

    settings: ModelSettings
    connection: Connection
    limits: CallLimits
    temperature_given: bool = False
    function: Callable[[Request], Any] | None = None
    price: Price | None = option(
        None, "Dollars for a million input and output tokens.", "IN,OUT", _price
    )
    name: str | None = option(None, "What to call the run in reports.", "LABEL", _name)

    @classmethod
    def parse(cls, options: Mapping[str, Any], settings: ModelSettings | None = None) -> Self:
        """Take what concerns the model from the options of a command, and ignore the rest."""
        model = options.get("model")
        return parse(
            cls,
            options,
            settings=settings or parse(ModelSettings, options, spec=_spec(options)),
            connection=parse(Connection, options),
            limits=parse(CallLimits, options),
            temperature_given=options.get("temperature") is not None,
            function=model if callable(model) else None,
        )


def _spec(options: Mapping[str, Any]) -> str:
    model, name = options.get("model"), options.get("model_name")
    if callable(model):
        return f"function:{name or getattr(model, '__name__', type(model).__name__)}"
    if not isinstance(model, str):
        raise InputError('Give a model: a spec such as "openai:NAME", or a function.')
    if name:
        raise InputError("model_name is for a function. A spec names its model itself.")
    return model


def options_among(model: Any, models: Sequence[Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """One of several models, with those of their shared options that are meant for it."""
    own, *providers = (
        m.partition(":")[0] if isinstance(m, str) else "python" for m in (model, *models)
    )
    others = set(providers) - {own}
    unfit = {name for name, provider in _ONLY_FOR.items() if provider in others}
    if own in _WITHOUT_SETTINGS and others - _WITHOUT_SETTINGS:
        unfit |= declared(ModelSettings, Connection).keys() - (
            {"max_images"} if own == "python" else set()
        )
    return {name: value for name, value in options.items() if name not in unfit} | {"model": model}


@dataclass(frozen=True)
class Setup:
    """One model with one way of asking. In a grid, it has the folder `model_folder/swept`."""

    model: ModelOptions
    prompt: PromptOptions
    model_folder: str = ""
    swept: str = ""


@dataclass(frozen=True)
class RunOptions:
    setups: tuple[Setup, ...]
    max_cost: float | None = None
    out: Path | None = option(None, "The run folder.  [default: under runs/]", "DIR", _path)
    against: Path | None = option(
        None, "Stop once the difference from this earlier run is settled.", "BASE", _path
    )
    limit: int | None = option(None, "A sample of this many items, spread evenly.", "N", whole(1))
    sample_seed: int = option(0, "Which sample --limit takes.  [default: 0]", "N", whole(0))
    skip_invalid: bool = option(False, "Go on without malformed rows; the result is incomplete.")
    dry_run: bool = option(False, "Show the first request and estimate the cost.")

    @classmethod
    def parse(cls, prompt_options: type[PromptOptions], /, **options: Any) -> Self:
        own = (ModelSettings, Connection, CallLimits, ModelOptions, prompt_options)
        given = known_options(options, (*own, cls), "model", "model_name", "models")
        entries = [known_options(entry, own, "model", "model_name") for entry in _entries(given)]
        if any("max_cost" in entry for entry in entries):
            raise InputError("max_cost is the budget of all the models together. Give it once.")
        models = [entry["model"] for entry in entries]
        merged = [options_among(entry["model"], models, given) | entry for entry in entries]
        setups = [
            Setup(
                ModelOptions.parse(values, settings),
                replace(prompt, prompt=read_template(prompt.prompt))
                if prompt.prompt is not None
                else prompt,
                folder,
                "_".join(filter(None, (effort, swept))),
            )
            for values, folder in zip(merged, _model_folders(merged), strict=True)
            for effort, settings in grid(ModelSettings, values, spec=_spec(values))
            for swept, prompt in grid(prompt_options, values)
        ]
        return parse(cls, given, setups=tuple(setups), max_cost=setups[0].model.limits.max_cost)


def _entries(given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each model with the options that are its own."""
    model = given.get("model")
    listed = list(model) if isinstance(model, list | tuple) else [model] * (model is not None)
    if "models" in given:
        listed += _read_models(Path(given["models"]))
    entries: list[dict[str, Any]] = []
    for entry in listed or [None]:
        if isinstance(entry, str):
            for spec in entry.split(","):
                spec, *address = re.split(r"@(?=https?://)", spec.strip(), maxsplit=1)
                entries.append({"model": spec, "base_url": next(iter(address), None)})
        else:
            entries.append(
                {"model": None, **entry} if isinstance(entry, Mapping) else {"model": entry}
            )
    for entry in entries:
        _spec(entry)
    if len(entries) > 1 and "name" in given:
        names = text("name", given["name"]).split(",")
        if len(names) != len(entries):
            raise InputError(
                f"There are {len(entries)} models, so give as many names, with commas."
            )
        entries = [{"name": name, **entry} for name, entry in zip(names, entries, strict=True)]
    return entries


def _read_models(path: Path) -> list[Mapping[str, Any]]:
    import yaml

    try:
        entries = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML or JSON: {' '.join(str(error).split())}") from None
    if not (entries and isinstance(entries, list) and all(isinstance(e, dict) for e in entries)):
        raise InputError(f"{path} must be a list of models, each like `- model: openai:NAME`.")
    return [{str(name).replace("-", "_"): v for name, v in entry.items()} for entry in entries]


def _model_folders(models: Sequence[Mapping[str, Any]]) -> list[str]:
    if len(models) == 1:
        return [""]
    folders = [slug(str(model.get("name") or _spec(model)))[-MAX_NAME_CHARS:] for model in models]
    if len({folder.lower() for folder in folders if folder}) < len(folders):
        raise InputError(
            f"These models cannot be told apart: {', '.join(folders)}. Name each, as in --name a,b."
        )
    return folders


def slug(words: str) -> str:
    """Text as part of a folder's name."""
    return re.sub(r"[^\w.]+", "-", words, flags=re.ASCII).strip("-.")
