"""The runs that one command makes: one, or each arm of a sweep."""

import os
import re
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import Benchmark, PromptOptions, Variant
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import ItemSet
from vqa_harness.core.request import MediaLimits
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.endpoint import public_url
from vqa_harness.runs.options import RunOptions
from vqa_harness.runs.solvers import Contestant, open_contestant
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import RunInfo
from vqa_harness.system.files import digest_of
from vqa_harness.system.secrets import without_secrets

RUNS_FOLDER = Path("runs")


@dataclass(eq=False)
class Arm:
    """`wanted` counts the attempts of each stored item, and `answered` holds those with a reply."""

    contestant: Contestant
    asking: PromptOptions
    info: RunInfo
    folder: RunFolder
    wanted: dict[str, int] = field(default_factory=dict)
    answered: dict[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)
    spent: float = 0.0

    @cached_property
    def variant(self) -> Variant:
        if limits := self.contestant.limits:
            return Variant(self.asking, limits)
        return Variant(replace(self.asking, image=False), MediaLimits())

    def read_progress(self) -> None:
        self.wanted = {item.id: len(self.info.attempts_for(item)) for item in self.folder.items()}
        for attempt in self.folder.log():
            self.spent += attempt.cost or 0.0
            made, key = self.answered.get(attempt.id, ()), (attempt.repeat, attempt.rotation)
            if attempt.status == "failed":
                self.failed.add(attempt.id)
            elif key not in made:
                self.answered[attempt.id] = (*made, key)

    def needs(self, item_id: str) -> bool:
        wanted = self.wanted.get(item_id)
        return wanted is None or len(self.answered.get(item_id, ())) < wanted

    def missing(self, item: Item) -> list[tuple[int, int]]:
        made = self.answered.get(item.id, ())
        return [key for key in self.info.attempts_for(item) if key not in made]


def plan_arms(
    benchmark: Benchmark[Any],
    items: ItemSet[Any],
    selection: Mapping[str, Any],
    options: RunOptions,
) -> list[Arm]:
    """Settle every setting, and name the folders. Nothing is called or written."""
    model = options.model
    contestants = {
        effort: open_contestant(benchmark, model, replace(model.settings, effort=effort))
        for effort in model.efforts
    }
    arms = {}
    for (effort, contestant), frames in product(contestants.items(), options.frame_counts):
        if model.max_cost is not None and not contestant.is_priced:
            raise InputError(
                f"The price of {model.settings.spec} is unknown, so --max-cost cannot be kept. "
                "Give --price IN,OUT in dollars a million tokens."
            )
        asking = benchmark.resolve_options(
            replace(options.asking, frames=frames), contestant.settings, items
        )
        if len(options.frame_counts) > 1 and contestant.limits and contestant.limits.takes_video:
            raise InputError(f"{model.settings.spec} gets whole videos, so frames cannot be swept.")
        info = RunInfo(
            benchmark.name,
            contestant.settings.spec,
            data_of(items, options.limit, options.sample_seed),
            settings_of(contestant.settings, asking),
            planned=0,
            selection=stored_selection(selection),
            operation={
                # Without the name of the key's variable, where people paste the key itself.
                **{k: v for k, v in asdict(model.connection).items() if k != "api_key_env"},
                "concurrency": model.pace(contestant.concurrency).concurrency,
                "retries": model.retries,
                "max_cost": model.max_cost,
                "price": model.price and asdict(model.price),
            },
        )
        swept = [f"effort-{effort}"] * (len(model.efforts) > 1)
        swept += [f"frames-{frames}"] * (len(options.frame_counts) > 1)
        arms[_slug("_".join(swept))] = (contestant, asking, info)

    infos = [info for *_, info in arms.values()]
    out = options.out or default_folder(infos, unique=model.function is not None)
    if len(arms) > 1 and RunFolder(out).exists:
        raise InputError(f"{out} holds a single run, and a sweep is a folder of runs.")
    return [Arm(*arm, RunFolder(out / name)) for name, arm in arms.items()]


def data_of(items: ItemSet[Any], limit: int | None = None, sample_seed: int = 0) -> dict[str, Any]:
    return {
        "config": items.config,
        "origin": items.origin,
        **items.identity,
        "limit": limit,
        "sample_seed": sample_seed,
    }


def settings_of(model: ModelSettings, asking: PromptOptions) -> dict[str, Any]:
    settings = asdict(model) | {"base_url": model.base_url and public_url(model.base_url)}
    del settings["spec"]
    # Runs from before the choice spoke Chat Completions, and do not say so.
    if settings["api"] != "responses":
        del settings["api"]
    return dict(without_secrets(settings)) | asdict(asking)


def stored_selection(selection: Mapping[str, Any]) -> dict[str, Any]:
    given = {k: v for k, v in selection.items() if v is not None and v is not False}
    if "data_dir" in given:
        given["data_dir"] = str(Path(os.fspath(given["data_dir"])).expanduser().resolve())
    return {k: v if isinstance(v, str | bool) else int(v) for k, v in given.items()}


def default_folder(infos: list[RunInfo], unique: bool = False) -> Path:
    """Named after the settings, so that the same command finds it again.

    A function may be another model each time that it is passed, so it gets a `unique` folder.
    """
    first = infos[0]
    mark = digest_of([[info.model, dict(info.data), dict(info.settings)] for info in infos])[:8]
    if unique:
        mark = f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
    words = [
        first.benchmark,
        first.data["config"][:40],
        first.data["origin"],
        first.model[-60:],
        mark,
    ]
    return RUNS_FOLDER / "_".join(map(_slug, words))


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text, flags=re.ASCII).strip("-.")
