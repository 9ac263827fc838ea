"""Carrying out a plan: begin or resume each run, ask for what it lacks, and summarise it."""

import logging
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from vqa_harness.core.errors import InputError, some
from vqa_harness.data.sampling import Chosen, sample
from vqa_harness.runs.early_stop import Base, check_shared, watch
from vqa_harness.runs.jobs import Batch, JobRunner
from vqa_harness.runs.plan import Plan, PlannedRun
from vqa_harness.runs.solvers import SELF_PRICED
from vqa_harness.runs.store.summary import write_summary

logger = logging.getLogger(__name__)


def execute(plan: Plan, base: Base | None = None) -> None:
    """Every run that was begun has its `summary` afterwards, whatever is raised."""
    batches = []
    clusters = {item_id: t.cluster for item_id, t in (base or {}).items() if t.cluster}
    for items in {id(run.items): run.items for run in plan.runs}.values():
        chosen = sample(items, plan.options.limit, plan.options.sample_seed)
        runs = [run for run in plan.runs if run.items is items]
        bad_rows = items.bad_rows(plan.options.skip_invalid)
        batches.append(Batch(items, chosen, runs, bad_rows, clusters))
    if base is not None:
        check_shared(plan, batches, base)
    with ExitStack() as stack:
        for run in plan.runs:
            announce(run)
            stack.enter_context(run.folder.locked())
        for batch in batches:
            ids = _ids_of(batch.chosen)
            for run in batch.runs:
                _begin(plan, run, batch, ids)
        stopped: str | None = "The run met an error."
        try:
            if base is not None:
                watch(plan, batches, base)
            JobRunner(plan, batches).run()
            stopped = None
        except KeyboardInterrupt:
            stopped = "Interrupted."
            raise
        finally:
            for batch in batches:
                for run in batch.runs:
                    _end(plan, run, batch, stopped or run.lane.stopped)


def announce(run: PlannedRun) -> None:
    """Say what was chosen for the user."""
    settings, view = run.solver.settings, run.info.settings.get("coordinates")
    facts = [f"coordinate view {view}"] if view else []
    if settings.provider not in ("baseline", *SELF_PRICED):
        temperature = "not set" if settings.temperature is None else settings.temperature
        facts += [f"temperature {temperature}", f"token limit {settings.max_tokens or 'not set'}"]
    logger.info("%s", ", ".join([f"{settings.spec} into {run.folder.path}", *facts]))


def _ids_of(chosen: Chosen[Any]) -> Counter[str]:
    ids = Counter(part.ids[index] for part, indices in chosen.values() for index in indices)
    if repeated := [item_id for item_id, count in ids.items() if count > 1]:
        raise InputError(f"Several items have the id {some(repeated)}. Give each its own.")
    return ids


def _begin(plan: Plan, run: PlannedRun, batch: Batch, ids: Counter[str]) -> None:
    skipped, scorer = dict(batch.bad_rows.skipped), plan.benchmark.scorer
    wanted = replace(run.info, planned=len(ids) + len(skipped), skipped=skipped)
    run.info = run.folder.begin(wanted, scorer)
    if (
        run.larger
        and run.larger.exists
        and run.info.changes_from(run.larger.info()).keys() <= {"limit"}
    ):
        run.folder.copy_from(run.larger, ids, scorer)
    run.read_progress()


def _end(plan: Plan, run: PlannedRun, batch: Batch, stopped: str | None) -> None:
    left_out = sorted(batch.left_out[run])
    info = replace(run.info, skipped=batch.bad_rows.skipped, left_out=left_out, stopped=stopped)
    run.folder.write_info(replace(info, settled_on=run.settled_on))
    run.summary = write_summary(plan.benchmark, run.folder)
    if run.summary["failed"] or (run.summary["missing"] and not run.summary["stopped_early"]):
        logger.warning("The same command again asks only for what %s lacks.", run.folder.path)
