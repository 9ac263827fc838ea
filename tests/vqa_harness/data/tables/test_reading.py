import csv
import gzip
import io
import json
import os
import threading
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables import parse_json, read_table

ALIASES = {"item_id": "id", "model_reply": "reply"}
PAIRS = [("q1", "None"), ("007", ""), ("q3", 'Café; "B", I think')]
RECORDS = [{"id": id_, "reply": reply} for id_, reply in PAIRS]
CSV = 'id,reply\nq1,None\n007,\nq3,"Café; ""B"", I think"\n'
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, required=("id", "reply"), **options):
        path = (tmp_path / "table").relative_to(tmp_path)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_table(path, required, **options))

    return read


def pairs(rows):
    return [(row.values["id"], row.values["reply"]) for row in rows]


def separated(separator):
    return CSV.replace(",", separator).replace(f"{separator} I", ", I")


SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "empty lines": lambda text: "\n" * 50 + text.replace("\n", "\n \n"),
    "no last line break": str.rstrip,
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "code fence": lambda text: f"```text\n{text}```\n",
    "comment": lambda text: f"# exported today\n{text}",
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("text", [CSV, JSONL], ids=["csv", "jsonl"])
def test_a_file_reads_the_same_however_it_was_saved(read, text, saved):
    assert pairs(read(SAVED[saved](text))) == PAIRS


LAYOUTS = {
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "spaces after commas": separated(", "),
    "sep line": "sep=:\n" + separated(":"),
    "titles": '[Draft] Replies, run 2\n"Model; tiny",x,y\n,,\n' + CSV,
    "empty rows": CSV.replace("\n", "\n,\n"),
    "empty columns": CSV.replace("\n", ",,\n"),
    "index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CSV.splitlines())),
    "index read back": "".join(
        f"{n or 'Unnamed: 0'},{line}\n" for n, line in enumerate(CSV.splitlines())
    ),
    "joined files": CSV.replace("007", "\ufeffid,reply\n007"),
    "markdown": "| ID | Reply |\n|---|:-:|\n" + "".join(f"| {a} | {b} |\n" for a, b in PAIRS),
    "list": json.dumps(RECORDS),
    "indented list": json.dumps(RECORDS, indent=2),
    "wrapped list": json.dumps({"id": "run", "log": [{"a": 1}], "rows": RECORDS}),
    "joined lists": json.dumps(RECORDS[:1]) + "\n\ufeff" + json.dumps(RECORDS[1:]),
    "indented objects": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "objects on one line": JSONL.replace("\n", ""),
    "lines with commas": JSONL.replace("\n", ",\n"),
    "columns": json.dumps({"id": [a for a, _ in PAIRS], "reply": [b for _, b in PAIRS], "n": 3}),
    "labelled columns": json.dumps(
        {key: {n: record[key] for n, record in enumerate(RECORDS)} for key in ("id", "reply")}
    ),
    "split": json.dumps({"columns": ["id", "reply"], "index": [0, 1, 2], "data": PAIRS}),
    "grid": json.dumps([["id", "reply"], *PAIRS]),
    "labelled rows": json.dumps(dict(enumerate(RECORDS))),
    "rows by id": json.dumps({id_: {"reply": reply} for id_, reply in PAIRS}),
    "replies by id": json.dumps(dict(PAIRS), indent=2),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_reads_the_same_however_it_is_laid_out(read, layout):
    assert [dict(row.values) for row in read(LAYOUTS[layout])] in (
        RECORDS,
        [record | {"n": 3} for record in RECORDS],
    )


def test_names_are_normalised_and_headings_keep_their_spelling(read):
    [row] = read(' Item-ID ,"Model\nReply",MMMU Pro\nq1,B,5\n', aliases=ALIASES)
    assert row.values == {"id": "q1", "reply": "B", "mmmu_pro": "5"}
    assert row.headings == {"id": "Item-ID", "reply": "Model\nReply", "mmmu_pro": "MMMU Pro"}


def test_twin_columns_are_refused_only_if_wanted(read):
    [row] = read("id,reply,Note,note\nq1,B,x,y\n")
    assert (row.values["note"], row.values["note_4"]) == ("x", "y")
    with pytest.raises(InputError, match="'reply' and 'Model reply' both stand for 'reply'"):
        read("id,reply,Model reply\nq1,B,C\n", aliases=ALIASES)


def test_json_values_keep_their_types(read):
    record = {"id": 7, "reply": None, "steps": [{"x": 1.5}], "done": True}
    assert read(json.dumps(record))[0].values == record
    assert read(json.dumps(record), ["steps"])[0].values == record


def test_a_row_is_placed_at_the_line_where_it_starts(read):
    rows = read('Title\n\nid,reply\nq1,"a\nb"\n\nq2,c\n')
    assert [row.place for row in rows] == ["table, line 4", "table, line 7"]
    rows = read('\n{"id": 1,\n"reply": 2}\n{"id": 3, "reply": 4}')
    assert [row.place for row in rows] == ["table, line 2", "table, line 4"]
    assert read(json.dumps(RECORDS))[2].place == "table, item 3"


def test_the_separator_is_the_headers_whatever_the_cells_hold(read):
    assert pairs(read("id;reply;a, b, c, d\nq1;1,2,3,4,5;\n")) == [("q1", "1,2,3,4,5")]


def test_an_optional_cell_that_is_left_off_is_empty(read):
    assert read("id,reply,note\nq1,B\n")[0].values["note"] == ""


def test_a_guess_is_announced(read, caplog):
    read(("Title\n" + CSV).encode("cp1252"))
    assert "Reading it as Windows-1252" in caplog.text
    assert "header is on line 2" in caplog.text
    caplog.clear()
    read("sep=,\n\n" + CSV)
    assert not caplog.text


def workbook():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", CSV)
    return data.getvalue()


REFUSED = {
    "empty": ("", "is empty"),
    "blank": ("\ufeff \n\n", "is empty"),
    "header alone": ("id,reply\n", "holds no rows"),
    "empty list": ("[]", "holds no rows"),
    "no header": ("q1,B\nq2,C\n", "line 1 has no column 'id' or 'reply'. Found: 'q1', 'B'"),
    "wrong column": ("Title\nid;answer\nq1;B\n", "line 2 has no column 'reply'.*'id', 'answer'"),
    "open quote": ('id,reply\nq1,"B\nq2,C\n', "line 2: a quote .* line 3"),
    "quote closed rows later": ('id,reply\nq1,"B\nq2,"C"\n', "line 2: a quote"),
    "text after a quote": ('id\treply\nq1\t"B" it is\n', "line 2: a quote"),
    "unquoted comma": ("id,reply\nq1,A, no, B\n", "line 2 has more cells"),
    "unquoted comma, empty columns": ("id,reply,,\nq1,A, no B,\n", "line 2 has more cells"),
    "unquoted line break": ("id,reply\nq1,I think\nB\n", "line 3 ends before .*'reply'"),
    "cut-off row": ("id,reply,cost\nq1,The ans", "line 2 ends before .*'cost'"),
    "cut-off string": (JSONL + '{"id": "q4", "reply": "B', "line 4: the JSON is cut off"),
    "cut-off middle line": ('{"id": "q0",\n' + JSONL, "line 1: not JSON .* line 2"),
    "cut-off list": (json.dumps(RECORDS, indent=1)[:-2], "line 1: the JSON is cut off"),
    "python's repr": (repr(RECORDS), "not JSON .*double quotes"),
    "repeated key": ('{"q1": "A", "q1": "B"}', "'q1' is twice"),
    "keys that collapse": ('{"id": 1, "reply": "A", "Reply": "B"}', "both stand for 'reply'"),
    "one row without a reply": ('{"id": "q1", "answer": "B"}', "no column 'reply'"),
    "later row without a reply": (JSONL + '{"id": "q4"}', "line 4 has no column 'reply'"),
    "bare replies": ('["A", "B"]', "item 1 is 'A', not an object"),
    "two lists": (json.dumps({"a": RECORDS, "b": RECORDS}), "several lists of rows: a, b"),
    "uneven columns": ('{"id": [1, 2], "reply": ["A"]}', "do not line up"),
    "uneven grid": ('[["id", "reply"], ["q1"]]', "item 1 is not a list of 2"),
    "deep": ("[" * 1_000_000, "nested more than 100 deep"),
    "deep over lines": ("[\n" * 200, "nested more than 100 deep"),
    "long number": ('{"id": ' + "1" * 5000 + "}", "thousands of digits"),
    "workbook": (workbook(), "Save it as UTF-8"),
    "binary": (bytes(range(256)), "not a text file"),
    "cut-off gzip": (gzip.compress(CSV.encode())[:-12], "damaged gzip"),
    "cut-off utf-16": (CSV.encode("utf-16")[:-1], "damaged or cut off"),
    "another script": ("id,reply\nq1,ответ B\n".encode("cp1251"), "Save it as UTF-8"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_damaged_or_ambiguous_file_is_refused_with_its_place(read, fault):
    content, message = REFUSED[fault]
    with pytest.raises(InputError, match=message) as raised:
        read(content)
    assert str(raised.value).startswith("table")


def test_a_folder_and_a_missing_file_are_named(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        list(read_table(tmp_path, ["id"]))
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        list(read_table(tmp_path / "gone.csv", ["id"]))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CSV.encode()], daemon=True).start()
    assert pairs(read_table(pipe, ["id", "reply"])) == PAIRS


def test_a_cell_may_hold_megabytes(read):
    reply = '[{"\\\n' * 600_000
    limit = csv.field_size_limit()
    assert pairs(read('id,reply\nq1,"' + reply.replace('"', '""') + '"\n')) == [("q1", reply)]
    assert pairs(read(json.dumps({"id": "q1", "reply": reply}))) == [("q1", reply)]
    assert csv.field_size_limit() == limit


def test_a_file_above_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("vqa_harness.data.text.MAX_FILE_BYTES", 2_000_000)
    with pytest.raises(InputError, match="above the limit of 2 MB"):
        read(gzip.compress(b"id,reply\n" + b"q,B\n" * 1_000_000))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("reply", ["→ ≈ ×", "Béé", "\u200bégrößer", "│─┼ \ufffd", "\x1b[0m\0B"])
def test_odd_characters_do_not_make_unicode_another_encoding(read, reply, encoding):
    assert pairs(read(f"id,reply\nq0,{reply}\n".encode(encoding))) == [("q0", reply)]


@given(
    st.lists(st.text('ab ,;|\t"\\\r\n[]{}#é\u2028'), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_replies_come_back_as_written(tmp_path_factory, replies, separator):
    path = tmp_path_factory.getbasetemp() / "any-replies"
    written = [(f"q{number}", reply) for number, reply in enumerate(replies)]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("id", "reply"), *written])
    lines = (json.dumps({"id": a, "reply": b}, ensure_ascii=False) + "\n" for a, b in written)
    for content in (text.getvalue(), "".join(lines)):
        path.write_bytes(content.encode())
        assert pairs(read_table(path, ["id", "reply"])) == written


def test_json_may_nest_to_the_limit_and_brackets_in_strings_do_not_count():
    text = "[" * 100 + json.dumps('\\"' + "[" * 200 + "\\") + "]" * 100
    assert parse_json(text) == json.loads(text)
    with pytest.raises(InputError, match="nested more than 100 deep"):
        parse_json(f"[{text}]")


@pytest.mark.parametrize("text", ["", "{", "[1] [2]", '{"a": 1, "a": 2}', "None"])
def test_what_is_not_one_json_value_is_refused(text):
    with pytest.raises(InputError):
        parse_json(text)
