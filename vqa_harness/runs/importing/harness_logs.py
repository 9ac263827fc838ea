"""Replies from the logs that lmms-eval and Inspect AI write for our tasks."""

import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables import read_table
from vqa_harness.runs.store.records import Attempt, ReplyFile
from vqa_harness.system.extras import require
from vqa_harness.system.files import read_json
from vqa_harness.system.secrets import without_secrets

# What lmms-eval puts in the place of a reply that it did not get.
LMMS_FAILURES = ("[LMMS_EVAL_REQUEST_FAILED", "[LMMS_EVAL_BUDGET_EXCEEDED")
_VLMEVALKIT_FAILURE = "Failed to obtain answer"
_LMMS_SCORES = ("accuracy", "exact_match")
_INSPECT_ENDINGS = {
    "max_tokens": "truncated",
    "model_length": "truncated",
    "content_filter": "refused",
}
_HEAD_BYTES = 4096


def is_failure_text(reply: str | None) -> bool:
    """Whether a harness wrote this in the place of a reply that it did not get."""
    return (reply or "").lstrip().startswith((*LMMS_FAILURES, _VLMEVALKIT_FAILURE))


def inspect_failure(output: Mapping[str, Any]) -> str | None:
    """Why a model output of Inspect's is not the model's own turn, if it is not."""
    if output.get("error") or not output.get("choices"):
        return str(output.get("error") or "Inspect got no reply.")
    choice, usage = output["choices"][0], output.get("usage") or {}
    ending, content = choice.get("stop_reason"), choice["message"]["content"]
    # Inspect turns the HTTP 400 for a blocked or overlong request into a reply with no usage.
    if ending in ("content_filter", "model_length") and not usage:
        return f"The request was rejected ({ending}): {content}"
    if not content and (
        ending == "unknown" or (ending == "stop" and not usage.get("output_tokens"))
    ):
        return "The server sent no reply."
    return None


def lmms_files(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*samples_*.jsonl"))


def read_harness_log(path: Path) -> ReplyFile | None:
    """None if the path is no such log. A folder stands for the lmms-eval samples files in it."""
    try:
        if path.is_dir():
            return _lmms(lmms_files(path))
        if not path.is_file():
            return None
        with path.open("rb") as file:
            head = b"".join(file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf").split())
        if head.startswith(b'{"doc_id":') and not _has_own_columns(path):
            return _lmms([path])
        if head.startswith(b'{"version":') and b'"eval":{' in head:
            log = read_json(path)
            return _inspect(path, log["eval"], log.get("samples") or [])
        if path.suffix == ".eval" and zipfile.is_zipfile(path):
            return _inspect(path, *_unpacked(path))
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise InputError(
            f"{path} is not a log of this package's tasks: it lacks {error}. "
            "Write its replies to a file with the columns id and reply."
        ) from None
    return None


def _has_own_columns(path: Path) -> bool:
    return {"id", "reply"} <= next(read_table(path, [])).values.keys()


def _lmms(files: Sequence[Path]) -> ReplyFile:
    attempts, digests, settings = [], {}, []
    for row in (row for file in files for row in read_table(file, ["doc_id"])):
        sample: Mapping[str, Any] = row.values
        record = sample[next((name for name in _LMMS_SCORES if name in sample), _LMMS_SCORES[0])]
        reply = record["reply"]
        counts = (sample.get("token_counts") or [None])[0] or {}
        tokens: dict[str, Any] = {n: counts.get(n) for n in ("input_tokens", "output_tokens")}
        if is_failure_text(reply) or (not reply and tokens["output_tokens"] == 0):
            error = without_secrets(reply or "The server sent no reply.")
            attempt = Attempt(record["id"], status="failed", error=error)
        else:
            attempt = Attempt(record["id"], prompt=sample.get("input"), reply=reply, **tokens)
        attempts.append((row.place, attempt))
        digests[attempt.id] = record["digest"]
        settings.append((record["coordinates"], record["selection"]))
    # lmms-eval names the folder after the model.
    model = files[0].resolve().parent.name.replace("__", "/")
    return ReplyFile(attempts, model, *_the_one(settings, files[0].parent), digests)


def _unpacked(path: Path) -> tuple[Mapping[str, Any], Iterator[Mapping[str, Any]]]:
    """The compression of `.eval` files is Inspect's own affair, so Inspect reads them."""
    require("inspect", "inspect_ai")
    from inspect_ai.log import read_eval_log, read_eval_log_samples

    header = read_eval_log(path, header_only=True).eval.model_dump(mode="json")
    samples = read_eval_log_samples(path, all_samples_required=False)
    return header, (sample.model_dump(mode="json", exclude={"events"}) for sample in samples)


def _inspect(
    path: Path, header: Mapping[str, Any], samples: Iterable[Mapping[str, Any]]
) -> ReplyFile:
    attempts, digests, settings = [], {}, []
    selection = header["metadata"]["selection"]
    for sample in samples:
        attempt = _inspect_attempt(sample)
        attempts.append((f"{path.name}, sample {attempt.id}, epoch {sample['epoch']}", attempt))
        if item := sample["metadata"].get("item"):
            digests[attempt.id] = item["digest"]
            settings.append((item["coordinates"], selection))
    return ReplyFile(
        attempts, header["model"], *_the_one(settings or [(None, selection)], path), digests
    )


def _inspect_attempt(sample: Mapping[str, Any]) -> Attempt:
    item_id, repeat, output = str(sample["id"]), sample["epoch"] - 1, sample.get("output") or {}
    crash = sample.get("error") and (sample["error"].get("message") or "The sample failed.")
    if error := crash or inspect_failure(output):
        return Attempt(item_id, repeat, status="failed", error=without_secrets(error))

    def joined(message: Mapping[str, Any], kind: str) -> str:
        content = message["content"]
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        texts = [part[kind] for part in parts if part["type"] == kind]
        # Long texts are stored once, beside the sample.
        stored = {
            f"attachment://{key}": text for key, text in sample.get("attachments", {}).items()
        }
        return "\n".join(stored.get(text, text) for text in texts)

    choice, usage = output["choices"][0], output.get("usage") or {}
    asked = [message for message in sample["messages"] if message["role"] == "user"]
    fields: dict[str, Any] = {"status": _INSPECT_ENDINGS.get(choice.get("stop_reason"), "ok")}
    return Attempt(
        item_id,
        repeat,
        prompt=joined(asked[-1], "text") if asked else None,
        reply=joined(choice["message"], "text"),
        reasoning=joined(choice["message"], "reasoning") or None,
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        cost=usage.get("total_cost"),
        seconds=output.get("time"),
        **fields,
    )


def _the_one(settings: Sequence[tuple[str | None, Any]], place: Path) -> tuple[str | None, Any]:
    """The view and the selection that all the samples share."""
    if len({json.dumps(pair, sort_keys=True) for pair in settings}) > 1:
        raise InputError(f"{place} mixes several sets of items or views. Score each on its own.")
    return settings[0]
