"""Distractors from models. Replies are kept, so that none is paid for twice."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agentvqa.curation.construct.options import Proposal
from agentvqa.curation.draft import Draft
from agentvqa.curation.draft_records import record_of
from agentvqa.curation.work import PROPOSALS
from agentvqa.data.records import Record
from agentvqa.prompting import requests
from agentvqa.prompting.options import AgentVQAOptions
from vqa_harness.core.benchmark import Variant
from vqa_harness.core.errors import InputError, RequestError
from vqa_harness.core.limits import is_oversized
from vqa_harness.core.views import POINT, View, view_for
from vqa_harness.data.tables import parse_json
from vqa_harness.media.pictures import Size
from vqa_harness.models.dispatch import CallLimits, Outcome, dispatch
from vqa_harness.models.priced import PricedModel
from vqa_harness.replies.thinking import spoken
from vqa_harness.runs.options import ModelOptions, options_among
from vqa_harness.runs.solvers import open_priced
from vqa_harness.system.console import progress
from vqa_harness.system.files import append_line, check_appendable, read_log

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

_STRING = r'"(?:[^"\\]|\\.)*+"'
_ENTRY = rf"(?:{_STRING}|\[[-\d.,\s]*+\]|-?[\d.]++)"
_LIST = re.compile(rf"\[\s*+{_ENTRY}(?:\s*+,\s*+{_ENTRY})*+\s*+\]")
_LETTER = re.compile(r"^\(?[A-Z][.)]\s+")


@dataclass(frozen=True)
class Proposers:
    """The models that take turns. The budget in `limits` is for the work folder's whole life."""

    models: Sequence[PricedModel]
    limits: CallLimits


@dataclass(frozen=True)
class Job:
    """A draft without options, and the words of its right one."""

    draft: Draft
    right: str
    model: PricedModel


@dataclass(frozen=True)
class _Proposed:
    reply: str
    options: Sequence[str]
    cost: float | None


def open_proposers(specs: Sequence[str], options: Mapping[str, Any]) -> Proposers:
    """`options` are those of a run."""
    parsed = [
        ModelOptions.parse(options_among(spec, specs, options)) for spec in dict.fromkeys(specs)
    ]
    for model in (each.settings for each in parsed):
        if model.provider in ("baseline", "agent"):
            raise InputError(
                f"{model.spec} cannot write distractors. Name a model, such as openai:NAME."
            )
    return Proposers([open_priced(each) for each in parsed], parsed[0].limits)


def read_proposals(work: Path) -> dict[str, Proposal]:
    return {
        row["id"]: Proposal(row["model"], tuple(row["options"]))
        for _, row in read_log(work / PROPOSALS)
        if "error" not in row
    }


def propose(work: Path, jobs: Sequence[Job], proposers: Proposers, count: int) -> Mapping[str, str]:
    """Ask for `count` distractors a job. Returns why, for each id that got no reply."""
    models = [model for model in proposers.models if any(job.model is model for job in jobs)]
    failures: dict[str, str] = {}
    try:
        # A missing key should come to light before anything is paid for.
        for model in models:
            model.model.start()
        for model in models:
            own = [job for job in jobs if job.model is model]
            failures |= _ask_model(
                work, own, proposers, TEMPLATE.format(count=SPARE_FACTOR * count)
            )
    finally:
        for model in models:
            model.model.close()
    return failures


def _ask_model(
    work: Path, jobs: Sequence[Job], proposers: Proposers, template: str
) -> dict[str, str]:
    priced, model = jobs[0].model, jobs[0].model.model
    view = view_for(model.settings.name, model.settings.base_url)
    video = "whole" if model.limits.takes_video else "frames"
    options = AgentVQAOptions(prompt=template, frames=FRAMES, video=video, coordinates=view.name)
    variant = Variant(options, model.limits)
    failures: dict[str, str | None] = {job.draft.id: None for job in jobs}

    def call(job: Job) -> _Proposed:
        try:
            asked = requests.prepare(_record(work, job), [variant], overview=False).by_variant[
                variant
            ]
        except InputError as error:
            raise RequestError(str(error)) from None
        reply = priced.ask(asked.requests[0])
        if is_oversized(reply.text):
            reply = replace(reply, text="")
        options = read_options(reply.text)
        if sent := asked.item.sent_size:
            size = job.draft.width, job.draft.height
            options = [_in_source(option, view, size, sent) for option in options]
        return _Proposed(reply.text, options, reply.cost)

    def record(job: Job, outcome: Outcome[_Proposed]) -> None:
        bar.update(outcome.final)
        row = {"id": job.draft.id, "model": model.settings.spec, "cost": outcome.cost}
        if outcome.result:
            append_line(work / PROPOSALS, row | vars(outcome.result))
            del failures[job.draft.id]
            return
        failures[job.draft.id] = outcome.error
        if outcome.is_billed:
            append_line(work / PROPOSALS, row | {"error": outcome.error})

    check_appendable(work / PROPOSALS)
    spent = sum(row["cost"] or 0 for _, row in read_log(work / PROPOSALS))
    with progress(len(jobs), "episode") as bar:
        stopped = dispatch(jobs, call, record, proposers.limits.or_usual(model.concurrency), spent)
    return {
        draft_id: f"{model.settings.spec} gave no reply: {error or stopped}"
        for draft_id, error in failures.items()
    }


def _record(work: Path, job: Job) -> Record:
    """Its options are the right answers."""
    draft = job.draft
    right = (job.right, *(action.text for action in draft.acceptable if action.text))
    draft = replace(
        draft, options=right, goal=draft.goal or "none", history=draft.history or "none"
    )
    return record_of(work, draft, draft.id)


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
