"""A whole live run. With the expert's states, it is one plan of three runs for each model."""

import logging
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from agentvqa.benchmark import AGENTVQA
from agentvqa.live.environment import Environment
from agentvqa.live.items import EpisodeDataset, EpisodePrompter, episode_set
from agentvqa.live.solver import EpisodeSolver
from agentvqa.live.states import expert_states
from agentvqa.prompting.options import AgentVQAOptions
from agentvqa.scoring.episodes import OFFLINE_RUNS
from vqa_harness.api import write_reports
from vqa_harness.core.errors import InputError
from vqa_harness.runs.execute import execute
from vqa_harness.runs.options import RunOptions
from vqa_harness.runs.plan import Plan, PlannedRun, plan_runs
from vqa_harness.runs.store.folder import RunFolder

STATES = "states"

logger = logging.getLogger(__name__)


def run_live(
    environment: Environment, episodes: int, seed: int = 0, paired: bool = False, **options: Any
) -> tuple[Sequence[PlannedRun], Sequence[PlannedRun]]:
    """The live runs and the offline ones, each with its summary. The options are `run`'s."""
    parsed = RunOptions.parse(AgentVQAOptions, **options)
    _check(environment, parsed, paired)
    items = episode_set(environment, episodes, seed)
    benchmark = replace(
        AGENTVQA,
        dataset=EpisodeDataset(items),
        prompter=EpisodePrompter(environment),
        baselines=("expert", "random"),
    )
    # The number of episodes is stored as the limit, which may rise when a run resumes.
    selection = {"environment": environment.name}
    plan = plan_runs(benchmark, items.config, selection, replace(parsed, limit=episodes))
    for run in plan.runs:
        run.solver = EpisodeSolver(environment, run.solver, run.variant)
    offline = _offline_runs(environment, plan) if paired else []
    try:
        execute(replace(plan, options=parsed, runs=[*plan.runs, *offline]))
    finally:
        for group in (*([run] for run in offline), plan.runs):
            ended = [(run.folder, run.summary) for run in group if run.summary]
            if verdict := write_reports(AGENTVQA, ended, plan.out):
                logger.info(verdict)
    return plan.runs, offline


def _check(environment: Environment, options: RunOptions, paired: bool) -> None:
    models = [setup.model.settings for setup in options.setups]
    if any(model.provider == "agent" for model in models):
        raise InputError("A coding agent cannot play live. Name a model, such as openai:NAME.")
    wants_expert = paired or any(model.spec == "baseline:expert" for model in models)
    if wants_expert and not environment.has_expert:
        raise InputError(
            f"{environment.name} has no expert() method, which "
            f"{'--paired' if paired else 'baseline:expert'} needs."
        )


def _offline_runs(environment: Environment, plan: Plan) -> list[PlannedRun]:
    work = plan.out / STATES
    with ExitStack() as stack:
        for run in plan.runs:
            stack.enter_context(run.folder.locked())
            # A run that never got a reply gives way to any other, and so do its states.
            if run.folder.exists and not run.folder.check(run.info):
                shutil.rmtree(work, ignore_errors=True)
            if not run.folder.exists:
                run.folder.write_info(run.info)
        states = expert_states(environment, plan.runs[0].items, work)
    runs = []
    for run in plan.runs:
        for name, mode in OFFLINE_RUNS.items():
            info = replace(
                run.info,
                data={**run.info.data, "config": states.config, "origin": states.origin},
                settings={**run.info.settings, "answer_mode": mode},
            )
            variant = replace(run.variant, options=replace(run.variant.options, answer_mode=mode))
            folder = RunFolder(run.folder.path / name)
            folder.check(info)
            runs.append(PlannedRun(run.solver, run.lane, states, variant, info, folder))
    return runs
