"""Separating what a reply says from what the model thought on the way."""

import re

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import is_oversized
from vqa_harness.replies import Reading

OVERSIZED = Reading(None, "reply over the size limit")

_NAME = r"(?:seed:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
_BOUNDARY = re.compile(
    rf"""(?=[<\[◁a])(?:
      (?P<opens> <{_NAME}> | \[think\] | ◁think▷ | <\|(?:begin_of_thought|start_thinking)\|>
        | <\|channel\|?>(?:analysis|thought) | \Aanalysis(?=(?-i:[A-Z][a-z])) )
    | </{_NAME}> | \[/think\] | ◁/think▷ | <\|(?:end_of_thought|end_thinking)\|>
    | <\|channel\|>final | <channel\|> | assistantfinal )""",
    re.IGNORECASE | re.VERBOSE,
)


def spoken(reply: str | None) -> str | Reading:
    """The reply without its thinking, or the reason why there is nothing to read."""
    if reply is not None and not isinstance(reply, str):
        raise InputError(f"A reply must be text or None, not {type(reply).__name__}.")
    if reply is not None and is_oversized(reply):
        return OVERSIZED
    if not reply or reply.isspace():
        return Reading(None, "empty reply")
    kept: list[str] = []
    start, end = 0, len(reply.rstrip())
    thinking = False
    for boundary in _BOUNDARY.finditer(reply):
        if boundary["opens"]:
            if not thinking:
                kept.append(reply[start : boundary.start()])
        elif not thinking:
            if start and boundary.end() >= end:
                kept.append(reply[start : boundary.start()])  # A stray closer ends the reply.
                start = end
                break
            # Chat templates put the opener in the prompt, so all before a lone closer is thought.
            kept.clear()
        thinking = bool(boundary["opens"])
        start = boundary.end()
    if not thinking:
        kept.append(reply[start:])
    text = "\n".join(kept).strip()
    return text or Reading(None, "cut off while thinking" if thinking else "nothing but thinking")
