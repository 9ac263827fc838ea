"""Distractors from models. Replies are kept, so that none is paid for twice."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agentvqa.curation.construct.options import Proposal
from agentvqa.curation.draft import Draft
from agentvqa.curation.work import PROPOSALS
from agentvqa.data.records import Record
from agentvqa.data.videos import Video
from agentvqa.prompting import requests
from vqa_harness.core.benchmark import PromptOptions, Variant
from vqa_harness.core.errors import InputError, RequestError
from vqa_harness.core.limits import is_oversized
from vqa_harness.core.usage import Usage
from vqa_harness.core.views import POINT, View, view_for
from vqa_harness.data.tables import parse_json
from vqa_harness.media.pictures import Size
from vqa_harness.models.base import Model, ModelSettings, Reply
from vqa_harness.models.dispatch import Outcome, dispatch
from vqa_harness.models.prices import cost_of
from vqa_harness.models.registry import open_model
from vqa_harness.replies.thinking import spoken
from vqa_harness.runs.options import ModelOptions
from vqa_harness.system.console import progress
from vqa_harness.system.files import append_line, read_log

FRAMES = 8
MAX_OPTION_CHARS = 400
# More than an item needs, so that there is a choice of sets in which the right one is not marked.
SPARE_FACTOR = 2
# One pair of braces is for `format`, which fills in the count.
TEMPLATE = """\
You are writing wrong options for a multiple-choice test of visual understanding.

Domain: {{domain}}
Goal of the episode: {{episode_goal}}
Actions so far: {{action_history}}
Question: {{question}}
{{points_note}} {{media_note}}

Each of these answers is right:
{{options}}

Write {count} answers that are certainly wrong, given what you see, but that would tempt someone \
who looks carelessly. Give them the wording and the length of the first right answer, some a \
little longer and some a little shorter. If it holds a point, put yours on things that look alike \
or lie close by. Reply with a JSON list of strings alone, without letters in front."""

# Among models of several providers, these options go to one provider's alone.
ONLY_FOR = {
    **dict.fromkeys(("base_url", "api_key_env"), "openai"),
    **dict.fromkeys(("dtype", "device", "trust_remote_code"), "hf"),
}
_STRING = r'"(?:[^"\\]|\\.)*+"'
_ENTRY = rf"(?:{_STRING}|\[[-\d.,\s]*+\]|-?[\d.]++)"
_LIST = re.compile(rf"\[\s*+{_ENTRY}(?:\s*+,\s*+{_ENTRY})*+\s*+\]")
_LETTER = re.compile(r"^\(?[A-Z][.)]\s+")


@dataclass(frozen=True)
class Proposers:
    """The models that take turns. The budget in `options` is for the work folder's whole life."""

    models: Sequence[Model]
    options: ModelOptions


@dataclass(frozen=True)
class Job:
    """A draft without options, and the words of its right one."""

    draft: Draft
    right: str
    model: Model


def open_proposers(specs: Sequence[str], options: Mapping[str, Any]) -> Proposers:
    """`options` are those of a run. They go to every model, except as `ONLY_FOR` says."""
    providers = {spec: ModelSettings(spec).provider for spec in specs}
    models = []
    for spec, provider in providers.items():
        if provider in ("baseline", "agent"):
            raise InputError(f"{spec} cannot write distractors. Name a model, such as openai:NAME.")
        for_others = set(providers.values()) - {provider}
        own = {name: v for name, v in options.items() if ONLY_FOR.get(name) not in for_others}
        parsed = ModelOptions.parse(own | {"model": spec})
        model = open_model(parsed.settings, parsed.connection)
        if (
            parsed.max_cost is not None
            and cost_of(model.settings, Usage(1, 1), parsed.price) is None
        ):
            raise InputError(
                f"The price of {spec} is unknown, so --max-cost cannot be kept. "
                "Give --price IN,OUT in dollars a million tokens."
            )
        models.append(model)
    return Proposers(models, parsed)


def read_proposals(work: Path) -> dict[str, Proposal]:
    return {
        row["id"]: Proposal(row["model"], tuple(row["options"]))
        for _, row in read_log(work / PROPOSALS)
    }


def propose(work: Path, jobs: Sequence[Job], proposers: Proposers, count: int) -> Mapping[str, str]:
    """Ask for `count` distractors a job. Returns why, for each id that got no reply."""
    models = [model for model in proposers.models if any(job.model is model for job in jobs)]
    failures: dict[str, str] = {}
    try:
        # A missing key should come to light before anything is paid for.
        for model in models:
            model.start()
        for model in models:
            own = [job for job in jobs if job.model is model]
            failures |= _ask_model(
                work, own, proposers, TEMPLATE.format(count=SPARE_FACTOR * count)
            )
    finally:
        for model in models:
            model.close()
    return failures


def _ask_model(
    work: Path, jobs: Sequence[Job], proposers: Proposers, template: str
) -> dict[str, str]:
    model = jobs[0].model
    view = view_for(model.settings.name, model.settings.base_url)
    variant = Variant(
        PromptOptions(prompt=template, frames=FRAMES, coordinates=view.name), model.limits
    )
    failures: dict[str, str | None] = {job.draft.id: None for job in jobs}

    def call(job: Job) -> tuple[Reply, list[str]]:
        try:
            posed = requests.prepare(_record(work, job), [variant], overview=False).posed[variant]
        except InputError as error:
            raise RequestError(str(error)) from None
        reply = model.ask(posed.requests[0])
        if is_oversized(reply.text):
            reply = replace(reply, text="")
        options = read_options(reply.text)
        if sent := posed.item.sent_size:
            size = job.draft.width, job.draft.height
            options = [_in_source(option, view, size, sent) for option in options]
        return reply, options

    def record(job: Job, outcome: Outcome[tuple[Reply, list[str]]]) -> float | None:
        bar.update()
        if outcome.result is None:
            failures[job.draft.id] = outcome.error
            return None
        reply, options = outcome.result
        cost = reply.cost
        if cost is None and reply.usage:
            cost = cost_of(model.settings, reply.usage, proposers.options.price)
        row = {"id": job.draft.id, "model": model.settings.spec, "options": options}
        append_line(work / PROPOSALS, row | {"reply": reply.text, "cost": cost})
        del failures[job.draft.id]
        return cost

    spent = sum(row["cost"] or 0 for _, row in read_log(work / PROPOSALS))
    pace = proposers.options.pace(model.concurrency, spent)
    with progress(len(jobs), "episode") as bar:
        stopped = dispatch(jobs, call, record, pace)
    return {
        draft_id: f"{model.settings.spec} gave no reply: {error or stopped}"
        for draft_id, error in failures.items()
    }


def _record(work: Path, job: Job) -> Record:
    draft = job.draft
    return Record(
        id=draft.id,
        source=draft.source,
        domain=draft.domain,
        question=draft.question,
        options=(job.right, *(action.text for action in draft.acceptable if action.text)),
        answer="A",
        origin="custom",
        episode_goal=draft.goal or "none",
        action_history=draft.history or "none",
        images=tuple((work / image).read_bytes() for image in draft.images),
        video=Video.of_file(work / draft.video) if draft.video else None,
        size=(draft.width, draft.height),
        has_points=draft.has_points,
    )


def read_options(reply: str) -> list[str]:
    """The last JSON list in a reply. A reply without one offers nothing."""
    said = spoken(reply)
    lists = _LIST.findall(said) if isinstance(said, str) else []
    # A bare point in the text around the list is no list of options.
    lists = [found for found in lists if not POINT.fullmatch(found)]
    try:
        entries = parse_json(lists[-1]) if lists else []
    except InputError:
        return []
    texts = [str(entry) for entry in entries] if isinstance(entries, list) else []
    options = [_LETTER.sub("", " ".join(text.split())) for text in texts]
    return [option for option in options if 0 < len(option) <= MAX_OPTION_CHARS]


def _in_source(option: str, view: View, size: Size, sent: Size) -> str:
    def convert(pair: re.Match[str]) -> str:
        x, y = view.read((float(pair[1]), float(pair[2])), size, sent)
        return f"[{round(x)}, {round(y)}]"

    return POINT.sub(convert, option)
