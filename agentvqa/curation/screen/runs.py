"""Stage 3: models answer each draft with its media and without, as ordinary runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agentvqa.benchmark import AGENTVQA
from agentvqa.curation.decisions import ReviewState, read_states
from agentvqa.curation.draft_records import item_set
from agentvqa.curation.screen.flags import (
    BLIND,
    SCREENING,
    SEEING,
    asked_id,
    every_version,
    is_finished,
    screening_folders,
)
from agentvqa.data.records import Record
from agentvqa.dataset import AgentVQADataset
from agentvqa.prompting.options import AgentVQAOptions
from vqa_harness.api import carry_out
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import ItemSet, snake_case
from vqa_harness.runs.options import RunOptions, options_among
from vqa_harness.runs.plan import Plan, plan_runs
from vqa_harness.runs.store.folder import OtherSettingsError, RunFolder
from vqa_harness.system.console import dollars
from vqa_harness.system.files import digest_of
from vqa_harness.system.locks import locked

MAX_FOLDER_NAME_CHARS = 60


@dataclass(frozen=True)
class Screened:
    """`spent` is what all screening of the work folder has cost, in US dollars.

    `unpriced` names the models of unknown price, which it leaves out. `unfinished` counts each
    model's empty, cut-off and refused replies.
    """

    spent: float
    unpriced: Sequence[str]
    unfinished: Mapping[str, int]
    shortfalls: Sequence[str]


def screen(work: Path, specs: Sequence[str], **options: Any) -> Screened:
    """Ask for what is missing. `options` are a run's, and `max_cost` covers every model."""
    states = list(read_states(work).values())
    runs = [run for spec in dict.fromkeys(specs) for run in _runs_of(work, spec, specs, options)]
    shortfalls = []
    with locked(work / SCREENING):
        # Every model is checked before any is paid.
        plans = [_plan(work, states, run, folder) for run, folder in runs]
        for plan, (run, folder) in zip(plans, runs, strict=True):
            budget = run.max_cost
            if budget is not None:
                elsewhere = _spent(f for f in screening_folders(work) if f != folder)
                plan = replace(plan, options=replace(run, max_cost=max(budget - elsewhere, 0)))
            [summary] = carry_out(AGENTVQA, plan)
            if summary["complete"]:
                continue
            if budget is not None and _spent(screening_folders(work)) >= budget:
                shortfalls.append(f"The budget of {dollars(budget)} is spent. Raise --max-cost.")
                break
            cause = summary["stopped"] or f"{summary['failed']} requests failed."
            shortfalls.append(f"{summary['model']}, {folder.path.name}: {cause}")
    return _screened(work, states, shortfalls)


def _screened(work: Path, states: Sequence[ReviewState], shortfalls: list[str]) -> Screened:
    live = {asked_id(state.draft) for state in states if state.status != "rejected"}
    unpriced, unfinished = set(), Counter[str]()
    for folder in screening_folders(work):
        model = folder.info().model
        for attempt in (attempt for attempt in folder.attempts() if attempt.status != "failed"):
            unpriced |= {model} if attempt.cost is None else set()
            unfinished[model] += attempt.id in live and not is_finished(attempt)
    return Screened(_spent(screening_folders(work)), sorted(unpriced), +unfinished, shortfalls)


def _runs_of(
    work: Path, spec: str, specs: Sequence[str], options: Mapping[str, Any]
) -> Iterator[tuple[RunOptions, RunFolder]]:
    own = options_among(spec, specs, options)
    name = f"{snake_case(spec)[-MAX_FOLDER_NAME_CHARS:]}-{digest_of(spec)[:6]}"
    # Without the media each option is put first once, so that a favourite letter shows nothing.
    for way, changes in ((SEEING, {}), (BLIND, {"image": False, "rotate_options": True})):
        out = work / SCREENING / name / way
        run = RunOptions.parse(AgentVQAOptions, **own, **changes, out=out)
        if len(run.setups) > 1:
            raise InputError("Screening does not sweep. Give each option one value.")
        yield run, RunFolder(out)


def _plan(work: Path, states: Sequence[ReviewState], run: RunOptions, folder: RunFolder) -> Plan:
    benchmark = replace(AGENTVQA, dataset=_Drafts(work, states, folder))
    try:
        return plan_runs(benchmark, "all", {}, run)
    except OtherSettingsError as error:
        raise InputError(
            f"{run.setups[0].model.settings.spec} has screened with other settings: "
            f"{error.changes}.\n"
            f"Use those settings, or delete {folder.path.parent} to screen anew."
        ) from None


def _spent(folders: Iterable[RunFolder]) -> float:
    return sum(folder.spent() for folder in folders)


class _Drafts(AgentVQADataset):
    """A work folder's drafts as the items.

    Their identity is fixed, so a run goes on when drafts are added, repaired or rejected.
    """

    def __init__(self, work: Path, states: Sequence[ReviewState], folder: RunFolder) -> None:
        self._work, self._states, self._folder = work, states, folder

    def open(self, config: str, **selection: Any) -> ItemSet[Record]:
        stored = {item.id for item in self._folder.items()}
        # What the run already holds stays among its items, so its summary adds up.
        drafts = {key: draft for key, draft in every_version(self._work).items() if key in stored}
        drafts |= {asked_id(s.draft): s.draft for s in self._states if s.status != "rejected"}
        if not drafts:
            raise InputError("Every draft is rejected, so there is nothing to screen.")
        return item_set(self._work, drafts)
