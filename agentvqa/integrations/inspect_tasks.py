"""Both benchmarks as Inspect AI tasks. Inspect finds them through an entry point."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import anyio.to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageUser, Content, ContentImage, ContentText
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    accuracy,
    grouped,
    metric,
    scorer,
    value_to_float,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver

from activevision.benchmark import ACTIVEVISION
from agentvqa.benchmark import AGENTVQA
from agentvqa.prompting.options import AgentVQAOptions
from agentvqa.prompting.template import PROMPT_VERSION
from vqa_harness.core.benchmark import Benchmark, ItemRequests, PromptOptions, Variant
from vqa_harness.core.errors import whole_number
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import loaders
from vqa_harness.core.options import parse
from vqa_harness.core.request import MediaLimits
from vqa_harness.core.views import view_for
from vqa_harness.runs.plan import stored_selection
from vqa_harness.runs.store.records import Attempt
from vqa_harness.stats.intervals import estimate


@task
def agentvqa(
    config: str | list[str] = "all",
    coordinates: str | None = None,
    frames: int = 32,
    max_images: int = 10,
    history: bool = True,
    demo: bool = False,
    data_dir: str | None = None,
    repo: str | None = None,
    revision: str | None = None,
    skip_invalid: bool = False,
) -> Task:
    """AgentVQA. The coordinate view follows the model's name unless it is given."""
    options = parse(
        AgentVQAOptions, {"coordinates": coordinates, "frames": frames, "history": history}
    )
    limits = MediaLimits(whole_number("max_images", max_images, 1))
    selection = {"demo": demo, "data_dir": data_dir, "repo": repo, "revision": revision}
    return _task(AGENTVQA, config, selection, Variant(options, limits), skip_invalid)


@task
def activevision(
    config: str | list[str] = "all",
    seed: int | None = None,
    per_task: int | None = None,
    difficulty: int | None = None,
    style: str | None = None,
    data_dir: str | None = None,
    repo: str | None = None,
    revision: str | None = None,
    skip_invalid: bool = False,
) -> Task:
    """ActiveVision: the published items, or fresh ones if a seed is given."""
    fresh = {"seed": seed, "per_task": per_task, "difficulty": difficulty, "style": style}
    selection = fresh | {"data_dir": data_dir, "repo": repo, "revision": revision}
    return _task(
        ACTIVEVISION, config, selection, Variant(PromptOptions(), MediaLimits()), skip_invalid
    )


def _task(
    benchmark: Benchmark[Any],
    config: str | list[str],
    selection: Mapping[str, Any],
    variant: Variant[Any],
    skip_invalid: bool,
) -> Task:
    items = benchmark.dataset.open(
        config if isinstance(config, str) else ",".join(config), **selection
    )
    benchmark.dataset.view(items, getattr(variant.options, "coordinates", None))
    bad_rows, prompter, samples, places = items.bad_rows(skip_invalid), benchmark.prompter, [], {}

    def describe(load: Callable[[], Any]) -> Item | None:
        return prompter.describe(load(), variant.options)

    for part in map(items.part, items.groups):
        for index, (item_id, load) in enumerate(loaders(part)):
            if item := bad_rows.read(item_id, partial(describe, load)):
                places[item.id] = part, index
                facts = {**item.groups, "chance": item.chance, "cluster": item.cluster}
                samples.append(Sample(item.prompt, target=item.answer, id=item.id, metadata=facts))

    def prepare(item_id: str, model: str) -> ItemRequests:
        part, index = places[item_id]
        resolved = replace(variant, options=prompter.resolve(variant, items, view_for(model)))
        return prompter.prepare(next(part.read([index]))(), [resolved]).by_variant[resolved]

    @solver
    def ask() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            # Media is prepared when its sample's turn comes, so that memory holds only those.
            asked = await anyio.to_thread.run_sync(prepare, str(state.sample_id), state.model.name)
            request = asked.requests[0]
            content: list[Content] = [ContentImage(image=p.data_url()) for p in request.pictures]
            state.messages[-1] = ChatMessageUser(content=[*content, ContentText(text=request.text)])
            state.metadata["item"] = asked.item.to_json()
            return await generate(state)

        return solve

    breakdowns = [grouped(accuracy(), key, all=False) for key in benchmark.breakdowns[:2]]

    @scorer(metrics=[accuracy(), interval(), *breakdowns], name=f"{benchmark.name}_reader")
    def read() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            item = Item.from_json(state.metadata["item"])
            attempt = Attempt(item.id, reply=state.output.completion).judged(benchmark.scorer, item)
            if attempt.status == "failed":
                raise ValueError(attempt.error)
            value = CORRECT if attempt.correct else INCORRECT
            return Score(value=value, answer=attempt.reading, explanation=attempt.rule)

        return score

    return Task(
        dataset=MemoryDataset(samples, name=f"{benchmark.name} {items.config} ({items.origin})"),
        solver=ask(),
        scorer=read(),
        # A failed request is recorded and left out of the score, and the others go on.
        fail_on_error=False,
        version=PROMPT_VERSION,
        metadata={
            "origin": items.origin,
            "selection": stored_selection(selection),
            "skipped": bad_rows.skipped,
        },
    )


@metric
def interval() -> Metric:
    """Wilson's 95% interval over the items that got a reply, and the guessing floor."""
    number = value_to_float()

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        found = estimate(
            (number(s.score.value), 1, (s.sample_metadata or {}).get("cluster")) for s in scores
        )
        n, low, high = found.n, found.ci_low, found.ci_high
        chance = sum((s.sample_metadata or {})["chance"] for s in scores) / max(n, 1)
        return {"ci_low": low, "ci_high": high, "n": n, "chance": chance}

    return compute
