"""The loop in which a model calls the looking tools until it answers."""

from dataclasses import replace

from PIL import Image

from vqa_harness.models.base import Reply
from vqa_harness.models.priced import PricedModel
from vqa_harness.runs.attempts import AttemptLog
from vqa_harness.runs.store.records import Step
from vqa_harness.tools import Look
from vqa_harness.tools.conversation import Conversation

SHARE_DIGITS = 4


def look_and_answer(model: PricedModel, conversation: Conversation, log: AttemptLog) -> Reply:
    """The final reply. Text that comes with a call is not yet an answer."""
    stored: dict[int, str | None] = {}

    def add_step(step: Step, look: Look) -> None:
        if look.picture is None:
            log.add_step(replace(step, fault=look.text))
        elif not (look.boxes or look.points):
            log.add_step(step, look.picture)
        else:
            original = conversation.toolbox.original(look.image)
            step = replace(_placed(step, look, original), picture=stored.get(look.image))
            # The item's own small picture serves where it has only one.
            is_new = not (conversation.has_one_picture or step.picture)
            stored[look.image] = log.add_step(step, original if is_new else None).picture

    while (reply := log.turn(model, conversation.request)).tool_calls and conversation.is_open:
        conversation.add(reply.message)
        said = reply.text.strip() or reply.reasoning or ""
        for number, call in enumerate(reply.tool_calls):
            result, look = conversation.result(call)
            conversation.add(result)
            if look:
                add_step(Step(call.name[:50], "" if number else said), look)
    return reply


def _placed(step: Step, look: Look, original: Image.Image) -> Step:
    boxes, points = (
        [
            [round(value / original.size[n % 2], SHARE_DIGITS) for n, value in enumerate(place)]
            for place in places
        ]
        for places in (look.boxes, look.points)
    )
    return replace(step, image=look.image, boxes=boxes, points=points)
