"""Both benchmarks as Inspect AI tasks. Inspect finds them through an entry point."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import anyio.to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import (
    ChatMessageTool,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentText,
    get_model,
)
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
from inspect_ai.tool import ToolInfo, ToolParams

from activevision.benchmark import ACTIVEVISION
from agentvqa.benchmark import AGENTVQA
from agentvqa.prompting.options import AgentVQAOptions
from agentvqa.prompting.template import PROMPT_VERSION
from vqa_harness.core.benchmark import (
    DEFAULT_TOOL_CALLS,
    Benchmark,
    ItemRequests,
    PromptOptions,
    Variant,
)
from vqa_harness.core.errors import whole_number
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import loaders
from vqa_harness.core.message import Message, ToolCall
from vqa_harness.core.options import parse
from vqa_harness.core.request import MediaLimits
from vqa_harness.core.views import view_for
from vqa_harness.runs.plan import stored_selection
from vqa_harness.runs.store.records import Attempt
from vqa_harness.stats.intervals import estimate
from vqa_harness.tools.conversation import Conversation, leaving_room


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
    tools: str = "none",
    max_tool_calls: int | None = None,
) -> Task:
    """AgentVQA. The coordinate view follows the model's name unless it is given."""
    given = {"coordinates": coordinates, "frames": frames, "history": history}
    options = parse(AgentVQAOptions, given | {"tools": tools, "max_tool_calls": max_tool_calls})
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
    tools: str = "none",
    max_tool_calls: int | None = None,
    coordinates: str | None = None,
) -> Task:
    """ActiveVision: the published items, or fresh ones if a seed is given."""
    fresh = {"seed": seed, "per_task": per_task, "difficulty": difficulty, "style": style}
    selection = fresh | {"data_dir": data_dir, "repo": repo, "revision": revision}
    given = {"tools": tools, "max_tool_calls": max_tool_calls, "coordinates": coordinates}
    return _task(
        ACTIVEVISION, config, selection, Variant(parse(PromptOptions, given)), skip_invalid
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
    if variant.options.has_tools:
        budget = variant.options.max_tool_calls or DEFAULT_TOOL_CALLS
        options = replace(variant.options, max_tool_calls=budget)
        variant = Variant(options, leaving_room(variant.limits, options, None))
    # So that a bad option fails here, and not in every sample.
    benchmark.prompter.resolve(variant, items, view_for(""))
    bad_rows, prompter, samples, places = items.bad_rows(skip_invalid), benchmark.prompter, [], {}

    def describe(load: Callable[[], Any]) -> Item | None:
        return prompter.describe(load(), variant.options)

    for part in map(items.part, items.groups):
        for index, (item_id, load) in enumerate(loaders(part)):
            if item := bad_rows.read(item_id, partial(describe, load)):
                places[item.id] = part, index
                facts = {**item.groups, "chance": item.chance, "cluster": item.cluster}
                samples.append(Sample(item.prompt, target=item.answer, id=item.id, metadata=facts))

    def prepare(item_id: str, model: str) -> tuple[ItemRequests, Conversation | None]:
        part, index = places[item_id]
        resolved = replace(variant, options=prompter.resolve(variant, items, view_for(model)))
        asked = prompter.prepare(next(part.read([index]))(), [resolved]).by_variant[resolved]
        if asked.originals is None:
            return asked, None
        return asked, Conversation(asked.originals, resolved, asked.requests[0])

    @solver
    def ask() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            # Media is prepared when its sample's turn comes, so that memory holds only those.
            sample = str(state.sample_id), state.model.name
            asked, conversation = await anyio.to_thread.run_sync(prepare, *sample)
            request = conversation.request if conversation else asked.requests[0]
            state.messages[-1] = ChatMessageUser(content=_content(request.messages[-1]))
            state.metadata["item"] = asked.item.to_json()
            return await (
                _look_and_answer(state, conversation) if conversation else generate(state)
            )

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


def _content(message: Message) -> list[Content]:
    images = (ContentImage(image=picture.data_url()) for picture in message.pictures)
    return [*images, ContentText(text=message.text)]


async def _look_and_answer(state: TaskState, conversation: Conversation) -> TaskState:
    tools = []
    for tool in conversation.request.tools:
        # Inspect asks for OpenAI's strict mode, which refuses an optional parameter.
        properties = tool.parameters["properties"]
        parameters = ToolParams(properties=properties, required=list(properties))
        tools.append(ToolInfo(name=tool.name, description=tool.description, parameters=parameters))
    while True:
        is_open = conversation.is_open
        state.output = await get_model().generate(
            state.messages, tools, "auto" if is_open else "none"
        )
        state.messages.append(state.output.message)
        if not (is_open and state.output.message.tool_calls):
            return state
        for call in state.output.message.tool_calls:
            made = ToolCall(call.function, call.arguments, call.id)
            result, _ = await anyio.to_thread.run_sync(conversation.result, made)
            state.messages.append(
                ChatMessageTool(
                    content=_content(result), tool_call_id=call.id, function=call.function
                )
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
