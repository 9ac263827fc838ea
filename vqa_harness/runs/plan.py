"""The runs that one command makes: one, or one for each cell of a grid. Nothing is written."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import DEFAULT_TOOL_CALLS, Benchmark, PromptOptions, Variant
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import ItemSet
from vqa_harness.core.options import declared, several, whole
from vqa_harness.core.request import MediaLimits
from vqa_harness.core.views import view_for
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.dispatch import Lane
from vqa_harness.models.endpoint import public_url
from vqa_harness.runs.default_folders import default_folder
from vqa_harness.runs.options import ModelOptions, RunOptions, Setup, slug
from vqa_harness.runs.solvers import Solver, open_solver
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import Attempt, Key, RunInfo, Turn
from vqa_harness.system.secrets import without_secrets
from vqa_harness.tools.conversation import leaving_room

# Their defaults may change between releases, and a run keeps what it was begun with.
_KEPT = ("api", "video", "prompt_version")


@dataclass(eq=False)
class PlannedRun:
    """`wanted` counts the attempts of each stored item, and `answered` holds those with a reply.

    `larger` is a run of the same settings on more items, whose replies need not be paid again.
    Once a comparison is `settled_on` some ids, the run asks only for what has failed.
    """

    solver: Solver
    lane: Lane
    items: ItemSet[Any]
    variant: Variant[Any]
    info: RunInfo
    folder: RunFolder
    larger: RunFolder | None = None
    wanted: dict[str, int] = field(default_factory=dict)
    answered: dict[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)
    open_turns: dict[Key, list[Turn]] = field(default_factory=dict)
    summary: dict[str, Any] | None = None
    settled_on: Sequence[str] | None = None
    on_attempt: Callable[["PlannedRun", Item, Attempt], None] = lambda *_: None

    def read_progress(self) -> None:
        self.wanted = {item.id: len(self.info.attempts_for(item)) for item in self.folder.items()}
        self.open_turns = self.folder.open_turns()
        for attempt in self.folder.log():
            made, key = self.answered.get(attempt.id, ()), (attempt.repeat, attempt.rotation)
            if attempt.status == "failed":
                self.failed.add(attempt.id)
            elif key not in made:
                self.answered[attempt.id] = (*made, key)

    def needs(self, item_id: str) -> bool:
        if self.settled_on is not None and item_id not in self.failed:
            return False
        wanted = self.wanted.get(item_id)
        return wanted is None or len(self.answered.get(item_id, ())) < wanted

    def missing(self, item: Item) -> list[tuple[int, int]]:
        made = set(self.answered.get(item.id, ()))
        return [key for key in self.info.attempts_for(item) if key not in made]


@dataclass(frozen=True)
class Plan:
    benchmark: Benchmark[Any]
    options: RunOptions
    out: Path
    runs: Sequence[PlannedRun]


def plan_runs(
    benchmark: Benchmark[Any], config: Any, selection: Mapping[str, Any], options: RunOptions
) -> Plan:
    """Resolve every setting, and name the folders."""
    sets = [
        (name, own, benchmark.dataset.open(config, **own))
        for name, own in _selections(benchmark, selection)
    ]

    def runs_in(out: Path | None) -> list[PlannedRun]:
        opened: list[tuple[ModelOptions, Solver]] = []
        lanes: dict[str, Lane] = {}
        runs = []
        for setup, (swept, own, items) in product(options.setups, sets):
            name = slug("_".join(filter(None, (setup.swept, swept))))
            folder = RunFolder((out or Path()) / setup.model_folder / name)
            setup = _continuing(setup, folder.info()) if out and folder.has_replies else setup
            solver = next((solver for model, solver in opened if model == setup.model), None)
            if solver is None:
                opened.append((setup.model, solver := open_solver(benchmark, setup.model)))
            lane = lanes.setdefault(
                setup.model_folder, Lane(setup.model.limits.or_usual(solver.concurrency))
            )
            prompt = resolve_prompt(benchmark, setup.prompt, solver.settings, solver.limits, items)
            info = replace(
                describe_run(
                    benchmark,
                    items,
                    own,
                    solver.settings,
                    prompt,
                    options.limit,
                    options.sample_seed,
                ),
                name=setup.model.name,
                operation=_operation(setup.model, lane),
            )
            variant = blind(prompt)
            if solver.limits:
                limits = leaving_room(solver.limits, prompt, solver.settings.max_images)
                variant = Variant(prompt, limits)
            runs.append(PlannedRun(solver, lane, items, variant, info, folder))
        return runs

    out, larger = options.out, None
    if out is None:
        out, larger = default_folder(
            [run.info for run in runs_in(None)],
            lambda out: [(run.folder, run.info) for run in runs_in(out)],
        )
    runs = runs_in(out)
    for run in runs:
        place = run.folder.path.relative_to(out)
        run.larger = RunFolder(larger / place) if larger else None
        if any(RunFolder(out / parent).exists for parent in place.parents):
            raise InputError(f"{out} holds a single run, and a sweep is a folder of runs.")
        run.folder.check(run.info)
    return Plan(benchmark, options, out, runs)


def _selections(
    benchmark: Benchmark[Any], selection: Mapping[str, Any]
) -> list[tuple[str, Mapping[str, Any]]]:
    """One selection for each level that is asked for, each named if there are several."""
    name = benchmark.level
    if name is None or selection.get(name) is None:
        return [("", selection)]
    levels = dict.fromkeys(whole(0)(name, value) for value in several(name, selection[name]))
    if not levels:
        raise InputError(f"{name} is an empty list.")
    return [(f"{name}-{n}" * (len(levels) > 1), {**selection, name: n}) for n in levels]


def _continuing(setup: Setup, stored: RunInfo) -> Setup:
    def kept(values: Any) -> Any:
        unset = [name for name in _KEPT if getattr(values, name, ...) is None]
        return replace(values, **{name: stored.settings.get(name) for name in unset})

    if stored.model != setup.model.settings.spec:
        return setup
    model = replace(setup.model, settings=kept(setup.model.settings))
    return replace(setup, model=model, prompt=kept(setup.prompt))


def _operation(model: ModelOptions, lane: Lane) -> dict[str, Any]:
    return {
        # Without the name of the key's variable, where people paste the key itself.
        **{
            n: getattr(model.connection, n)
            for n in declared(model.connection)
            if n != "api_key_env"
        },
        **asdict(replace(model.limits, concurrency=lane.concurrency)),
        "price": model.price and asdict(model.price),
    }


def blind(prompt: PromptOptions) -> Variant[Any]:
    """The variant that builds an item and its pictures for people, but encodes no media."""
    return Variant(replace(prompt, image=False))


def resolve_prompt(
    benchmark: Benchmark[Any],
    prompt: PromptOptions,
    model: ModelSettings,
    limits: MediaLimits | None,
    items: ItemSet[Any],
) -> PromptOptions:
    if prompt.has_tools:
        if model.provider == "agent":
            raise InputError("A coding agent brings its own tools. Leave out --tools.")
        if not prompt.image:
            raise InputError("--no-image leaves the tools nothing to look at. Give only one.")
        prompt = replace(prompt, max_tool_calls=prompt.max_tool_calls or DEFAULT_TOOL_CALLS)
    variant, view = Variant(prompt, limits or MediaLimits()), view_for(model.name, model.base_url)
    resolved: PromptOptions = benchmark.prompter.resolve(variant, items, view)
    return resolved


def describe_run(
    benchmark: Benchmark[Any],
    items: ItemSet[Any],
    selection: Mapping[str, Any],
    model: ModelSettings,
    prompt: PromptOptions,
    limit: int | None = None,
    sample_seed: int = 0,
) -> RunInfo:
    """Its `planned` is yet to be counted."""
    data = {"config": items.config, "origin": items.origin, **items.identity}
    options = declared(model, prompt)
    return RunInfo(
        benchmark.name,
        model.spec,
        data | {"limit": limit, "sample_seed": sample_seed},
        settings_of(model) | asdict(prompt),
        planned=0,
        selection=stored_selection(selection),
        defaults={name: option.default for name, option in options.items()},
    )


def settings_of(model: ModelSettings) -> dict[str, Any]:
    settings = asdict(model) | {"base_url": model.base_url and public_url(model.base_url)}
    del settings["spec"]
    return dict(without_secrets(settings))


def stored_selection(selection: Mapping[str, Any]) -> dict[str, Any]:
    given = {k: v for k, v in selection.items() if v is not None and v is not False}
    if "data_dir" in given:
        given["data_dir"] = str(Path(os.fspath(given["data_dir"])).expanduser().resolve())
    return {k: v if isinstance(v, str | bool) else int(v) for k, v in given.items()}
