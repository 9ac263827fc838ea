"""What a run would send and cost, without calling the model or writing anything."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from vqa_harness.core.benchmark import ItemRequests
from vqa_harness.core.itemset import loaders
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.data.sampling import sample
from vqa_harness.models.prices import estimate_input_tokens
from vqa_harness.models.traits import traits
from vqa_harness.runs.execute import announce
from vqa_harness.runs.plan import Plan, PlannedRun
from vqa_harness.runs.solvers import SELF_PRICED, ModelSolver
from vqa_harness.system.console import dollars, printable
from vqa_harness.system.prefetch import prefetch
from vqa_harness.tools.conversation import Conversation
from vqa_harness.tools.drawing import VIEW_SIDE_PX

# About so many items are prepared, spread over the sources or tasks, to stand for the others.
SAMPLE_ITEMS = 16
SHORT_REPLY_TOKENS = 10


def dry_run(plan: Plan, run: PlannedRun) -> dict[str, Any]:
    announce(run)
    if run.folder.check(run.info):
        run.read_progress()
    prompter, solver, settings = plan.benchmark.prompter, run.solver, run.solver.settings
    is_model = settings.provider not in ("baseline", *SELF_PRICED)
    bad_rows = run.items.bad_rows(plan.options.skip_invalid)
    chosen = sample(run.items, plan.options.limit, plan.options.sample_seed)

    def prepare(load: Callable[[], Any]) -> ItemRequests | None:
        if prompter.describe(record := load(), run.variant.options) is None:
            return None
        return prompter.prepare(record, [run.variant]).by_variant[run.variant]

    first, items, requests, tokens = None, 0, 0.0, 0.0
    for part, indices in chosen.values():
        pending = [index for index in indices if run.needs(part.ids[index])]
        taken = pending[: max(SAMPLE_ITEMS // len(chosen), 1)]
        items += len(pending)
        work = (partial(bad_rows.read, id, partial(prepare, f)) for id, f in loaders(part, taken))
        for asked in filter(None, prefetch(work)):
            request = asked.requests[0]
            if asked.originals:
                request = Conversation(asked.originals, run.variant, request).request
            first = first or request
            count = len(run.missing(asked.item)) * len(pending) / len(taken)
            requests += count
            tokens += count * estimate_input_tokens(settings, request) if is_model else 0

    def cost(reply_tokens: int | None, calls: int = 0) -> float | None:
        if not requests or settings.provider == "baseline":
            return 0.0
        if not (is_model and reply_tokens and isinstance(solver, ModelSolver)):
            return None
        # The middle turn of a conversation sends half of its views and replies again.
        earlier = calls / 2 * (traits(settings).image_tokens(*[VIEW_SIDE_PX] * 2) + reply_tokens)
        each = solver.priced.cost(Usage(round(tokens / requests + earlier), reply_tokens))
        return None if each is None else each * requests * (calls + 1)

    return {
        "dry_run": True,
        "model": settings.spec,
        "origin": run.info.data["origin"],
        "settings": dict(run.info.settings),
        "items": items,
        "requests": round(requests),
        "input_tokens": round(tokens) if is_model else None,
        "cost_low": cost(SHORT_REPLY_TOKENS),
        "cost_high": cost(settings.max_tokens, run.variant.options.max_tool_calls or 0),
        "first_request": first and _outline(first),
    }


def _outline(request: Request) -> dict[str, Any]:
    images = [
        {"type": p.mime, "width": p.width, "height": p.height, "bytes": len(p.data)}
        for p in request.pictures
    ]
    video = request.video and str(request.video)
    return {
        "text": request.text,
        "system": request.system,
        "images": images,
        "video": video,
        "notes": list(request.notes),
    }


def dry_run_text(plan: Mapping[str, Any]) -> str:
    lines = []
    if request := plan["first_request"]:
        lines += ["The first request:"]
        lines += [f"[system: {request['system']}]"] if request["system"] else []
        lines += [f"[{i['type']}, {i['width']}×{i['height']}]" for i in request["images"]]
        lines += [f"[{note}]" for note in request["notes"]]
        lines += [*(["[the whole video]"] if request["video"] else []), request["text"], ""]
    tokens = f" and {plan['input_tokens']:,} input tokens" if plan["input_tokens"] else ""
    lines.append(
        f"Nothing was sent. {plan['items']} {plan['origin']} items remain: "
        f"about {plan['requests']} requests{tokens}."
    )
    if plan["cost_low"] is None:
        lines.append("Estimated cost: unknown. For a model, give --price IN,OUT.")
    else:
        calls = " and every tool call is made" * bool(plan["settings"]["max_tool_calls"])
        lines.append(
            f"Estimated cost: {dollars(plan['cost_low'])} if replies are short, and "
            f"{dollars(plan['cost_high'])} if every one reaches the token limit{calls}."
        )
    return printable("\n".join(lines))
