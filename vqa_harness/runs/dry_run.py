"""What a run would send and cost, without calling the model or writing anything."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from vqa_harness.core.benchmark import Benchmark, ItemRequests
from vqa_harness.core.itemset import Chosen, RowError, not_skipped
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.prices import cost_of, estimate_input_tokens
from vqa_harness.runs.options import RunOptions
from vqa_harness.runs.plan import Arm
from vqa_harness.system.console import dollars, printable
from vqa_harness.system.prefetch import prefetch

R = TypeVar("R")

# About so many items are prepared, spread over the sources or tasks, to stand for the others.
SAMPLE_ITEMS = 16
SHORT_REPLY_TOKENS = 10


def dry_run(
    benchmark: Benchmark[R], chosen: Chosen[R], arm: Arm, options: RunOptions
) -> dict[str, Any]:
    if arm.folder.check(arm.info):
        arm.read_progress()
    settings, price = arm.contestant.settings, options.model.price
    is_model = settings.provider not in ("baseline", "function", "agent")

    def pose(load: Callable[[], R]) -> ItemRequests | None:
        try:
            record = load()
            if benchmark.describe(record, arm.asking) is None:
                return None
            return benchmark.prepare(record, [arm.variant]).posed[arm.variant]
        except RowError as error:
            if not options.skip_invalid:
                raise not_skipped(error) from None
            return None

    first, items, requests, tokens = None, 0, 0.0, 0.0
    for part, indices in chosen.values():
        pending = [index for index in indices if arm.needs(part.ids[index])]
        taken = pending[: max(SAMPLE_ITEMS // len(chosen), 1)]
        items += len(pending)
        for posed in filter(None, prefetch(partial(pose, load) for load in part.read(taken))):
            first = first or posed.requests[0]
            count = len(arm.missing(posed.item)) * len(pending) / len(taken)
            requests += count
            tokens += count * estimate_input_tokens(settings, posed.requests[0]) if is_model else 0

    def cost(reply_tokens: int | None) -> float | None:
        if not requests or settings.provider == "baseline":
            return 0.0
        if not (is_model and reply_tokens):
            return None
        each = cost_of(settings, Usage(round(tokens / requests), reply_tokens), price)
        return None if each is None else each * requests

    return {
        "dry_run": True,
        "model": settings.spec,
        "origin": arm.info.data["origin"],
        "settings": dict(arm.info.settings),
        "items": items,
        "requests": round(requests),
        "input_tokens": round(tokens) if is_model else None,
        "cost_low": cost(SHORT_REPLY_TOKENS),
        "cost_high": cost(settings.max_tokens),
        "first_request": first and _outline(first),
    }


def _outline(request: Request) -> dict[str, Any]:
    images = [
        {"type": p.mime, "width": p.width, "height": p.height, "bytes": len(p.data)}
        for p in request.pictures
    ]
    video = request.video and str(request.video)
    return {"text": request.text, "images": images, "video": video, "notes": list(request.notes)}


def dry_run_text(plan: Mapping[str, Any]) -> str:
    lines = []
    if request := plan["first_request"]:
        lines += ["The first request:"]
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
        lines.append(
            f"Estimated cost: {dollars(plan['cost_low'])} if replies are short, and "
            f"{dollars(plan['cost_high'])} if every one reaches the token limit."
        )
    return printable("\n".join(lines))
