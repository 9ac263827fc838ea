import gzip
import json
import tracemalloc

import pytest

from tests.support.commands import invoke
from tests.support.workbooks import workbook
from vqa_harness.core.errors import InputError
from vqa_harness.runs.importing.reply_files import read_replies

USAGE = {"input_tokens": 9, "output_tokens": 2}


@pytest.fixture
def only(tmp_path):
    def attempt(content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "replies").write_text(text, "utf-8")
        [(_, found)] = read_replies(tmp_path / "replies").attempts
        return found

    return attempt


def batch_line(body, code=200):
    response = {"status_code": code, "request_id": "req_1", "body": body}
    return {"id": "batch_req_1", "custom_id": "q", "response": response, "error": None}


def chat(content, ending="stop", tokens=2, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": ending}
    usage = {"prompt_tokens": 9, "completion_tokens": tokens}
    return batch_line({"object": "chat.completion", "choices": [choice], "usage": usage})


def response(part, status="completed", reason=None):
    output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": [part]}]
    body = {"object": "response", "status": status, "output": output, "usage": USAGE, "error": None}
    return batch_line(body | {"incomplete_details": reason and {"reason": reason}})


def inspect_log(content, ending, **output):
    choice = {"message": {"content": content}, "stop_reason": ending}
    sample = {"id": "q", "epoch": 1, "metadata": {}, "messages": []}
    header = {"model": "m", "metadata": {"selection": {}}}
    samples = [sample | {"output": {"choices": [choice], **output}}]
    return {"version": 2, "eval": header, "samples": samples}


def lmms_sample(reply, output_tokens):
    record = {"id": "q", "digest": "d", "reply": reply, "coordinates": None, "selection": {}}
    return {"doc_id": 0, "accuracy": record, "token_counts": [{"output_tokens": output_tokens}]}


TEXT = {"type": "output_text", "text": "B"}
FAILED = {
    "an error beside a reply": {"id": "q", "reply": "ERROR", "error": "HTTP 500"},
    "an error in a spreadsheet": "id,reply,Error message\nq,B,Timed out\n",
    "a status code": {"id": "q", "reply": "Too many requests", "status_code": 429},
    "a code as the status": "id,reply,status\nq,,503\n",
    "an aborted reply": {"id": "q", "reply": "A is", "finish_reason": "abort"},
    "VLMEvalKit": {"id": "q", "prediction": "Failed to obtain answer via API. "},
    "a full cell": f"id,reply\nq,{'x' * 32767}\n",
    "batch 500": batch_line({"error": {"message": "server"}}, 500),
    "batch expired": batch_line({}) | {"response": None, "error": {"code": "batch_expired"}},
    "chat without tokens": chat(None, tokens=0),
    "chat without an ending": chat("", None),
    "chat cancelled": chat("A is", "cancelled"),
    "response failed": response(TEXT, "failed"),
    "response in progress": response(TEXT, "in_progress"),
    "a saved error": {"id": "q", "response": {"error": {"message": "overloaded"}}},
    "Inspect blocked": inspect_log("Blocked by the policy", "content_filter"),
    "Inspect too long": inspect_log("The context is too long", "model_length"),
    "Inspect error": inspect_log("B", "stop", error="server", usage=USAGE),
    "Inspect empty": inspect_log("", "unknown", usage=USAGE),
    "lmms-eval empty": lmms_sample("", 0),
}


@pytest.mark.parametrize("kind", FAILED)
def test_what_is_not_the_models_own_turn_is_a_failure(only, kind):
    attempt = only(FAILED[kind])
    assert (attempt.id, attempt.status, attempt.reply) == ("q", "failed", None)
    assert attempt.error


@pytest.mark.parametrize(
    ("content", "status", "reply"),
    [
        (chat("B"), "ok", "B"),
        (chat([{"type": "text", "text": "B"}], None), "ok", "B"),
        (chat("", "length"), "truncated", ""),
        (chat(None, refusal="No."), "refused", "No."),
        (response(TEXT), "ok", "B"),
        (response(TEXT, "incomplete", "max_output_tokens"), "truncated", "B"),
        (response({"type": "refusal", "refusal": "No."}), "refused", "No."),
        (inspect_log("No.", "content_filter", usage=USAGE), "refused", "No."),
        (inspect_log("B", "unknown", usage=USAGE), "ok", "B"),
        (lmms_sample("", 2), "ok", ""),
        ("id,reply,finish_reason,output_tokens\nq,B,length,2\n", "truncated", "B"),
    ],
)
def test_the_models_own_turn_is_read_with_its_ending(only, content, status, reply):
    attempt = only(content)
    assert (attempt.id, attempt.status, attempt.reply) == ("q", status, reply)
    assert attempt.output_tokens == 2


@pytest.mark.parametrize("cell", ["", "NA", "None", "False", "0", "nan"])
def test_an_error_column_may_say_that_there_was_none(only, cell):
    assert only(f"id,reply,error\nq,B,{cell}\n").status == "ok"


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        ("cost", "NA", None),
        ("cost", "$0.25", 0.25),
        ("cost", "0,25 $", 0.25),
        ("seconds", "1.5s", 1.5),
        ("input_tokens", "1,400", 1400),
        ("input_tokens", "1.400", 1400),
        ("input_tokens", "1400.0", 1400),
    ],
)
def test_figures_are_read_as_spreadsheets_show_them(only, column, cell, value):
    assert getattr(only(f"id;reply;{column}\nq;B;{cell}\n"), column) == value


@pytest.mark.parametrize(("column", "cell"), [("cost", "0,25 €"), ("input_tokens", "2.000")])
def test_a_figure_that_could_be_another_is_refused(only, column, cell):
    with pytest.raises(InputError, match=f"line 2, {column}"):
        only(f"id;reply;{column}\nq;B;{cell}\n")


def test_another_name_counts_only_where_the_column_itself_is_missing(only):
    attempt = only("index,id,output,reply\n0,q,A,B\n")
    assert (attempt.id, attempt.reply) == ("q", "B")


@pytest.mark.parametrize("with_ids", [True, False])
def test_vlmevalkits_workbook_is_scored_as_it_is_written(copy, out, tmp_path, with_ids):
    replies = ["A", "A", "Failed to obtain answer via API.", "D"]
    rows = [["index", "id", "answer", "prediction"]]
    rows += [[number, f"erqa-{number}", "A", reply] for number, reply in enumerate(replies)]
    if not with_ids:
        rows = [["index", *rows[0][2:]], *(row[1:] for row in rows[1:])]
    (path := tmp_path / "model_set.xlsx").write_bytes(workbook(Sheet1=rows))
    result = invoke("agentvqa", "score", path, "--data-dir", copy, "--out", out, "--json")
    summary = json.loads(result.stdout)
    assert (summary["score"], summary["n"], summary["failed"]) == (2 / 3, 3, 1)


def test_a_reply_of_400_mb_is_not_held_and_the_others_are_read(tmp_path):
    megabyte = gzip.compress(b"x" * 10**6)
    before, after = b'{"reply": "', b'", "id": "erqa-0"}\n{"id": "erqa-1", "reply": "B"}\n'
    (path := tmp_path / "r.gz").write_bytes(
        gzip.compress(before) + megabyte * 400 + gzip.compress(after)
    )
    tracemalloc.start()
    try:
        [(_, huge), (_, plain)] = read_replies(path).attempts
        assert tracemalloc.get_traced_memory()[1] < 150 * 10**6
    finally:
        tracemalloc.stop()
    assert (huge.judged(None, None).status, plain.reply) == ("failed", "B")
