"""What every provider does with the turns of a conversation."""

import json
import mimetypes
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from vqa_harness.core.message import Message, ToolCall

# The name of a call that is too broken to tell which tool was meant.
MALFORMED_CALL = "malformed_call"


def tool_call(name: str, arguments: Any, call_id: str | None = None) -> ToolCall:
    """A call whose arguments came as an object or as JSON text, with an id in any case."""
    value: Any = arguments or {}
    try:
        # Written and read again, so that what is stored is plain JSON, without NaN.
        value = json.loads(value) if isinstance(value, str) else value
        value = json.loads(json.dumps(value, allow_nan=False, default=lambda v: v.tolist()))
    except (TypeError, ValueError, RecursionError, AttributeError):
        value = None
    # Mistral takes only ids of nine letters and digits.
    call_id = call_id or uuid.uuid4().hex[:9]
    return ToolCall(str(name), value if isinstance(value, dict) else str(arguments), call_id)


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """Servers refuse a history whose arguments are not an object, even their own model's."""
    return {} if isinstance(call.arguments, str) else dict(call.arguments)


def pictures_after_results(messages: Sequence[Message]) -> Iterator[Message]:
    """For models whose tool results are text only: the pictures follow in the user's turn."""
    for role, run in groupby(messages, lambda message: message.role):
        turns = list(run)
        if role != "tool":
            yield from turns
            continue
        yield from (replace(result, pictures=()) for result in turns)
        if pictures := tuple(picture for result in turns for picture in result.pictures):
            yield Message("user", "These are the pictures that the tools gave, in order.", pictures)


def by_speaker(messages: Sequence[Message]) -> Iterator[tuple[bool, Iterator[Message]]]:
    """Runs of the model's turns (True) and of everyone else's, for APIs whose roles alternate."""
    spoken = (message for message in messages if message.role != "system")
    return groupby(spoken, lambda message: message.role == "assistant")


def video_mime(video: Path) -> str:
    mime = mimetypes.guess_type(video)[0] or ""
    return mime if mime.startswith("video/") else "video/mp4"
