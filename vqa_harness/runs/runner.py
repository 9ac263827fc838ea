"""Running a benchmark: plan, ask for what is missing, and score."""

import logging
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, TypeVar

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import Chosen, sample
from vqa_harness.runs.dry_run import dry_run
from vqa_harness.runs.execute import Sitting
from vqa_harness.runs.finish import finish, finish_sweep, read_anew
from vqa_harness.runs.options import RunOptions
from vqa_harness.runs.plan import Arm, plan_arms
from vqa_harness.system.console import messages
from vqa_harness.version import VERSION

R = TypeVar("R")

logger = logging.getLogger(__name__)


def run(
    benchmark: Benchmark[R], config: str, selection: Mapping[str, Any], options: RunOptions
) -> dict[str, Any] | list[dict[str, Any]]:
    """The summary, or one for each arm of a sweep. A dry run gives estimates instead."""
    with messages():
        results = [result for _, result in run_arms(benchmark, config, selection, options)]
    return results if len(results) > 1 else results[0]


def run_arms(
    benchmark: Benchmark[R], config: str, selection: Mapping[str, Any], options: RunOptions
) -> list[tuple[Arm, dict[str, Any]]]:
    items = benchmark.open(config, **selection)
    lacking = items.lacking(options.skip_invalid)
    arms = plan_arms(benchmark, items, selection, options)
    for arm in arms:
        arm.folder.check(arm.info)
        _announce(arm)
    chosen = sample(items, options.limit, options.sample_seed)
    planned = _count_ids(chosen) + len(lacking)
    if options.dry_run:
        return [(arm, dry_run(benchmark, chosen, arm, options)) for arm in arms]

    with ExitStack() as stack:
        for arm in arms:
            stack.enter_context(arm.folder.locked())
        for arm in arms:
            if arm.folder.check(arm.info) and arm.folder.info().package_version != VERSION:
                read_anew(benchmark, arm.folder)
            arm.info = arm.folder.begin(replace(arm.info, planned=planned, skipped=lacking))
            arm.read_progress()
        sitting = Sitting(benchmark, chosen, arms, options)
        stopped: str | None = "The run met an error."
        try:
            stopped = sitting.ask()
        except KeyboardInterrupt:
            stopped = "Interrupted."
            raise
        finally:
            results = [(arm, _close(benchmark, arm, sitting, stopped)) for arm in arms]
        if len(arms) > 1:
            page = finish_sweep(benchmark, [(arm.folder, summary) for arm, summary in results])
            logger.info("The sweep's report: %s", page)
    return results


def _close(
    benchmark: Benchmark[R], arm: Arm, sitting: Sitting[R], stopped: str | None
) -> dict[str, Any]:
    skipped = {**arm.info.skipped, **sitting.skipped}
    arm.folder.write_info(
        replace(arm.info, skipped=skipped, left_out=sorted(sitting.left_out), stopped=stopped)
    )
    summary = finish(benchmark, arm.folder)
    if summary["failed"] or summary["missing"]:
        logger.warning("The same command again asks only for what %s lacks.", arm.folder.path)
    return summary


def _count_ids(chosen: Chosen[R]) -> int:
    ids = Counter(part.ids[index] for part, indices in chosen.values() for index in indices)
    if repeated := [item_id for item_id, count in ids.items() if count > 1]:
        raise InputError(f"Several items have the id {some(repeated)}. Give each its own.")
    return len(ids)


def _announce(arm: Arm) -> None:
    """Say what was chosen for the user."""
    settings = arm.contestant.settings
    facts = [f"coordinate view {arm.asking.coordinates}"] if arm.asking.coordinates else []
    if settings.provider not in ("baseline", "function", "agent"):
        temperature = "not set" if settings.temperature is None else settings.temperature
        facts += [f"temperature {temperature}", f"token limit {settings.max_tokens or 'not set'}"]
    logger.info("%s", ", ".join([f"{settings.spec} into {arm.folder.path}", *facts]))
