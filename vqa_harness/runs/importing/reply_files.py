"""Files of replies that were made elsewhere."""

import json
import math
from pathlib import Path
from typing import Any, get_args, get_type_hints

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables import Row, number, read_table
from vqa_harness.runs.importing.harness_logs import LMMS_FAILURES, read_harness_log
from vqa_harness.runs.store.records import Attempt, ReplyFile

STATUSES = get_args(get_type_hints(Attempt)["status"])
_REPLY_NAMES = ("response", "prediction", "output", "completion")
_COUNTS = ("repeat", "rotation", "input_tokens", "output_tokens", "reasoning_tokens")


def read_replies(path: Path) -> ReplyFile:
    if log := read_harness_log(path):
        return log
    try:
        return ReplyFile([(row.place, _attempt(row)) for row in read_table(path, ["id", "reply"])])
    except InputError as error:
        # Other names for the column count only where there is no `reply`.
        aliases = dict.fromkeys(_REPLY_NAMES, "reply")
        try:
            rows = list(read_table(path, ["id", "reply"], aliases=aliases))
        except InputError:
            raise error from None
    return ReplyFile([(row.place, _attempt(row)) for row in rows])


def _attempt(row: Row) -> Attempt:
    item_id, reply = row.values["id"], row.values["reply"]
    if isinstance(item_id, bool) or not isinstance(item_id, str | int) or not str(item_id).strip():
        raise InputError(
            f"{row.place}: the id is {item_id!r:.60}. Every reply needs its item's id."
        )
    if isinstance(reply, list) and len(reply) != 1:
        raise InputError(f"{row.place}: {len(reply)} replies in one. Give each a row and a repeat.")
    reply = reply[0] if isinstance(reply, list) else reply
    if isinstance(reply, float) and (math.isnan(reply) or reply.is_integer()):
        reply = None if math.isnan(reply) else int(reply)
    if not isinstance(reply, str | None):
        reply = json.dumps(reply, ensure_ascii=False)

    given = {name: value for name, value in row.values.items() if value not in (None, "")}
    figures: dict[str, Any] = {}
    for name in (*_COUNTS, "cost", "seconds"):
        if name in given:
            value = number(given[name], f"{row.place}, {name}")
            if value < 0 or (name in _COUNTS and not value.is_integer()):
                raise InputError(f"{row.place}: {name} cannot be {given[name]!r}.")
            figures[name] = int(value) if name in _COUNTS else value
    status = str(given.get("status", "ok")).strip().lower()
    status = {"success": "ok", "completed": "ok", "error": "failed"}.get(status, status)
    if status not in STATUSES:
        raise InputError(
            f"{row.place}: the status {status!r:.40} is none of {', '.join(STATUSES)}."
        )
    error = str(given["error"]) if given.get("error") else None
    if reply and reply.startswith(LMMS_FAILURES):
        error, reply = reply, None
    if status == "failed" or (error and not reply):
        figures |= {"status": "failed", "error": error or "The file marks this request as failed."}
        reply = None
    return Attempt(str(item_id).strip(), reply=reply, **{"status": status, **figures})
