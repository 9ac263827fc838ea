"""Files of replies that were made elsewhere."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_type_hints

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables import Row, count, is_missing, number, read_table
from vqa_harness.runs.importing.api_responses import is_response, response_attempt
from vqa_harness.runs.importing.harness_logs import is_failure_text, read_harness_log
from vqa_harness.runs.store.records import Attempt, ReplyFile
from vqa_harness.system.secrets import without_secrets

STATUSES = get_args(get_type_hints(Attempt)["status"])
# Excel holds no more in a cell, and what writes a workbook drops the rest.
MAX_CELL_CHARS = 32_767

_OTHER_NAMES = {
    **dict.fromkeys(("custom_id", "item_id", "index"), "id"),
    **dict.fromkeys(("response", "prediction", "output", "completion"), "reply"),
}
_COUNTS = ("repeat", "rotation", "input_tokens", "output_tokens", "reasoning_tokens")
_ERRORS = ("error", "error_message", "exception")
_NO_ERROR = ("false", "no", "ok", "0", "0.0", "{}")
# What the columns status and finish_reason may say, besides our own statuses.
_ENDINGS = {
    **dict.fromkeys(("success", "succeeded", "completed", "200"), "ok"),
    **dict.fromkeys(("length", "max_tokens"), "truncated"),
    **dict.fromkeys(("content_filter", "refusal"), "refused"),
    **dict.fromkeys(("error", "errored", "timeout", "cancelled", "canceled", "abort"), "failed"),
}


def read_replies(path: Path) -> ReplyFile:
    if log := read_harness_log(path):
        return log
    rows = read_table(path, ["id", "reply"], fallbacks=_OTHER_NAMES)
    return ReplyFile([(row.place, _attempt(row)) for row in rows])


def _attempt(row: Row) -> Attempt:
    given = {name: value for name, value in row.values.items() if not is_missing(value)}
    # In a batch's output, `id` is the provider's own.
    item_id, reply = given.get("custom_id", row.values["id"]), row.values["reply"]
    if isinstance(item_id, bool) or not isinstance(item_id, str | int) or not str(item_id).strip():
        raise InputError(
            f"{row.place}: the id is {item_id!r:.60}. Every reply needs its item's id."
        )
    attempt = Attempt(str(item_id).strip())
    if is_response(reply):
        attempt = response_attempt(attempt, reply, row.place)
    else:
        attempt = replace(attempt, reply=_text(reply, row.place))
    attempt = replace(attempt, **_figures(given, row.place))

    stated, finish = (str(given.get(n, "ok")).strip().lower() for n in ("status", "finish_reason"))
    status, ending = _ENDINGS.get(stated, stated), _ENDINGS.get(finish, "ok")
    code = status if status.isdigit() else str(given.get("status_code", 200)).removesuffix(".0")
    if status not in STATUSES and not status.isdigit():
        raise InputError(
            f"{row.place}: the status {status!r:.40} is none of {', '.join(STATUSES)}."
        )
    failures = [
        *(given[n] for n in _ERRORS if n in given and str(given[n]).lower() not in _NO_ERROR),
        attempt.error,
        is_failure_text(attempt.reply) and attempt.reply,
        code != "200" and f"HTTP {code}",
        "failed" in (status, ending) and "The file marks this request as failed.",
        row.is_text
        and len(attempt.reply or "") == MAX_CELL_CHARS
        and "The spreadsheet cut this reply short. Save the replies as JSON Lines.",
    ]
    if error := next(filter(None, failures), None):
        return replace(attempt, status="failed", reply=None, error=without_secrets(str(error)))
    outcome: Any = next((s for s in (status, ending) if s != "ok"), attempt.status)
    return replace(attempt, status=outcome)


def _text(reply: object, place: str) -> str | None:
    if isinstance(reply, list) and len(reply) != 1:
        raise InputError(f"{place}: {len(reply)} replies in one. Give each a row and a repeat.")
    reply = reply[0] if isinstance(reply, list) else reply
    if isinstance(reply, float) and (math.isnan(reply) or reply.is_integer()):
        reply = None if math.isnan(reply) else int(reply)
    return reply if isinstance(reply, str | None) else json.dumps(reply, ensure_ascii=False)


def _figures(given: dict[str, object], place: str) -> dict[str, Any]:
    figures = {n: count(given[n], f"{place}, {n}") for n in _COUNTS if n in given}
    amounts = {}
    for name, unit in (("cost", r"(US)?\$|USD"), ("seconds", "s$")):
        if name in given:
            amounts[name] = number(given[name], f"{place}, {name}", unit)
            if amounts[name] < 0:
                raise InputError(f"{place}: {name} cannot be {given[name]!r}.")
    return figures | amounts
