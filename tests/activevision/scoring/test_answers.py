import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import default_rng

from activevision import TASKS, extract_answer
from activevision.scoring.answers import canonical, infer_type, read_answer, read_strictly
from activevision.scoring.official import official_match
from activevision.task import DIFFICULTIES
from tests.support.cases import cases, reading_of
from tests.support.published import published_rows
from vqa_harness.core.errors import InputError

TYPES = ["integer", "letter", "sequence", "pair", "set"]


@pytest.mark.parametrize("case", cases("exact"), ids=lambda case: case["id"])
def test_a_labelled_reply_gets_its_verdict(case):
    answer_type = TASKS[case["task"]].answer_type
    read = read_answer(case["reply"], answer_type).value
    assert (read == canonical(case["answer"], answer_type)) is case["expected"]


@pytest.mark.parametrize(
    ("answer_type", "content", "expected"),
    [
        ("integer", "014", "14"),
        ("integer", "14.0", "14"),
        ("integer", "１４", "14"),
        ("integer", "Twenty-one", "21"),
        ("integer", "fourteen (14)", "14"),
        ("integer", r"$\boxed{14}$", "14"),
        ("integer", "There are 14 closed loops.", "14"),
        ("integer", "about 14", "14"),
        ("integer", "14 (8 on the left, 6 on the right)", "14"),
        ("integer", "8 + 6 = 14", "14"),
        ("integer", "With 8 and 6, the answer is 14", "14"),
        ("integer", "none", "0"),
        ("integer", "900", "900"),
        ("integer", "14个", "14"),
        ("integer", "14 (or 15)", None),
        ("integer", "14 (15)", None),
        ("integer", "14 (maybe 15)", None),
        ("integer", "14-15", None),
        ("integer", "7 + 7", None),
        ("integer", "14+", None),
        ("integer", ">14", None),
        ("integer", "at least 14", None),
        ("integer", "not 14", None),
        ("integer", "-14", None),
        ("integer", "14.5", None),
        ("integer", "one hundred", "100"),
        ("integer", "three hundred and twenty-one", "321"),
        ("integer", "a hundred or so", None),
        ("integer", "no one knows", None),
        ("integer", "...", None),
        ("integer", "B", None),
        ("letter", "h", "H"),
        ("letter", "I", "I"),
        ("letter", "a", "A"),
        ("letter", "(H).", "H"),
        ("letter", "Terminus H", "H"),
        ("letter", "terminus A", "A"),
        ("letter", "I think it is H", "H"),
        ("letter", "It ends at a marker", None),
        ("letter", "H, J", None),
        ("letter", "HJ", None),
        ("letter", "H/J", None),
        ("letter", "N/A", None),
        ("letter", "I don't know", None),
        ("letter", "8", None),
        ("letter", "H2", None),
        ("pair", "f – e", "E-F"),
        ("pair", "EF", "E-F"),
        ("pair", "(E, F)", "E-F"),
        ("pair", "E <-> F", "E-F"),
        ("pair", r"E \leftrightarrow F", "E-F"),
        ("pair", "Openings A and C", "A-C"),
        ("pair", "A connects to C", "A-C"),
        ("pair", "E-E", None),
        ("pair", "E-F-G", None),
        ("pair", "E or F", None),
        ("pair", "E-F, A-B", None),
        ("pair", "no", None),
        ("sequence", "CAF", "C, A, F"),
        ("sequence", "caf", "C, A, F"),
        ("sequence", "c a f", "C, A, F"),
        ("sequence", "C;A;F", "C, A, F"),
        ("sequence", "C > A > F", "C, A, F"),
        ("sequence", r"C \to A \rightarrow F", "C, A, F"),
        ("sequence", '["C", "A", "F"]', "C, A, F"),
        ("sequence", "1. C\n2. A\n3. F", "C, A, F"),
        ("sequence", "C, A, and F", "C, A, F"),
        ("sequence", "A then I then A", "A, I, A"),
        ("sequence", "C, C, D", "C, C, D"),
        ("sequence", "Start → C → A", "C, A"),
        ("sequence", "S, C, A", "S, C, A"),
        ("sequence", "C, AF, B", "C, A, F, B"),
        ("sequence", "C, A, F or C, F, A", None),
        ("sequence", "C, A, ...", None),
        ("sequence", "C, A/B, F", None),
        ("sequence", "C, ?, F", None),
        ("sequence", "none", None),
        ("sequence", "impossible", None),
        ("set", "11 2 7", "2, 7, 11"),
        ("set", "{2,7,11}", "2, 7, 11"),
        ("set", "cells 2, 7 and 11", "2, 7, 11"),
        ("set", "two and seven", "2, 7"),
        ("set", "2, 2, 7", "2, 7"),
        ("set", "2-7-11", "2, 7, 11"),
        ("set", "1, 7-9", "1, 7, 8, 9"),
        ("set", "NONE", "none"),
        ("set", "No cells differ.", "none"),
        ("set", "None of the segments differ", "none"),
        ("set", "[]", "none"),
        ("set", "2 or 7", None),
        ("set", "2, 7, maybe 9", None),
        ("set", "none, 4", None),
        ("set", "all except 4", None),
        ("set", "2.7", None),
    ],
)
def test_a_tag_is_read_by_the_answer_type(answer_type, content, expected):
    assert read_answer(f"Done.\n<answer>{content}</answer>", answer_type).value == expected


@pytest.mark.parametrize(
    ("answer_type", "reply", "expected"),
    [
        ("integer", "14", "14"),
        ("integer", "Fourteen regions.", "14"),
        ("integer", "**Final Answer:**\n\n14", "14"),
        ("integer", "The answer is 14 because 2 of the 16 touch.", "14"),
        ("integer", "Answer: 12. Wait, I missed two. Answer: 14", "14"),
        ("integer", "The answer is 14. This answer is based on a scan.", "14"),
        ("integer", "Answer: 8 + 6 = 14", "14"),
        ("integer", r"8 and 6 make \boxed{14}.", "14"),
        ("integer", r"The left has \boxed{8}. Final answer: 14", "14"),
        ("integer", '{"left": 8, "answer": 14}', "14"),
        ("integer", "答案是14。", "14"),
        ("integer", "<answer>14</answer> The answer is 15.", "14"),
        ("integer", "I count 14 regions on the left.", None),
        ("integer", "14 is too many", None),
        ("integer", "Region 14", None),
        ("integer", "Answer: 14. Final answer: 14 or 15", None),
        ("integer", "The answer is 14, but it may be 15.", None),
        ("integer", "The answer is 14. Wait, that's wrong.", None),
        ("integer", "Answer: 12. Sorry, it is 14.", "14"),
        ("integer", "If the answer is 14, two loops touch.", None),
        ("integer", "The answer is one of the hardest", None),
        ("integer", "<answer>14", "14"),
        ("integer", "<answer>3</answer> or <answer>6</answer>", None),
        ("integer", "Answer: 14 <answer></answer>", None),
        ("letter", "H", "H"),
        ("letter", "The answer is terminus H.", "H"),
        ("letter", "Final answer: I", "I"),
        ("letter", "The answer is a bit unclear.", None),
        ("letter", "I followed the arrows to H and then", None),
        ("pair", "Answer: E and F", "E-F"),
        ("pair", "E-F", "E-F"),
        ("sequence", "Final answer:\nC, A, F\n\nI hope this helps.", "C, A, F"),
        ("sequence", "Final answer:\nC\nA\nF", "C, A, F"),
        ("sequence", "Final answer:\n1. C\n2. A\n3. F", "C, A, F"),
        ("sequence", '{"answer": ["C", "A", "F"]}', "C, A, F"),
        ("sequence", "C, A,", None),
        ("sequence", "Sorry", None),
        ("set", "none", "none"),
        ("set", "The answer is none.", "none"),
        ("set", "Answer: cells 2 and 7", "2, 7"),
        ("set", r"\boxed{2}, \boxed{7}", "2, 7"),
        ("set", "Cells 2 and 7 look alike so far", None),
    ],
)
def test_without_a_tag_only_a_stated_or_bare_answer_counts(answer_type, reply, expected):
    assert read_answer(reply, answer_type).value == expected


@pytest.mark.parametrize(
    ("reply", "rule"),
    [
        ("<answer>3</answer>", "answer tag"),
        ("Answer: 3", "stated answer"),
        ("3", "nothing but the answer"),
        ("<answer>3 or 4</answer>", "no single integer in the answer tag"),
        (None, "empty reply"),
    ],
)
def test_a_reading_says_how_it_was_made(reply, rule):
    assert read_answer(reply, "integer").rule == rule


@pytest.mark.parametrize("task", TASKS)
def test_every_answer_that_a_task_can_have_reads_back_as_itself(task):
    rng = default_rng(0)
    for difficulty in DIFFICULTIES:
        space = TASKS[task].answers[difficulty]
        for _ in range(10):
            answer = space.text(space.draw(rng))
            assert canonical(answer, space.answer_type) == answer
            for reply in (f"<answer>{answer}</answer>", f"The answer is {answer}.", answer):
                assert read_answer(reply, space.answer_type).value == answer


@given(st.text("0129 ,.-ABIafo<>/\n()", max_size=12) | st.text(), st.sampled_from(TYPES))
def test_whatever_is_read_is_canonical(content, answer_type):
    for reply in (content, f"<answer>{content}</answer>", f"Answer: {content}"):
        value = read_answer(reply, answer_type).value
        assert value is None or canonical(value, answer_type) == value


@pytest.mark.parametrize("unit", ["{", " ", "<answer>", "7", "Answer: ", "\\boxed{"])
def test_a_long_hostile_reply_does_not_hide_its_answer(unit):
    noise = unit * (100_000 // len(unit))
    assert read_answer(f"{noise}<answer>14</answer>{noise}", "integer").value == "14"
    assert read_answer(noise, "integer").value is None


@pytest.mark.parametrize(
    ("reference", "answer_type", "expected"),
    [
        (" 07 ", "integer", "7"),
        ("f-e", "pair", "E-F"),
        ("7,2", "set", "2, 7"),
        ("None", "set", "none"),
    ],
)
def test_a_reference_is_put_in_canonical_form(reference, answer_type, expected):
    assert canonical(reference, answer_type) == expected


@pytest.mark.parametrize(
    ("reference", "answer_type"),
    [("", "integer"), ("H", "integer"), ("14", "letter"), ("E-E", "pair"), ("2 or 7", "set")],
)
def test_a_malformed_reference_is_refused(reference, answer_type):
    with pytest.raises(InputError, match=f"not of the type {answer_type}"):
        canonical(reference, answer_type)


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("14", "integer"),
        ("H", "letter"),
        ("E-F", "pair"),
        ("E, F", "sequence"),
        ("2, 7", "set"),
        ("none", "set"),
    ],
)
def test_a_type_is_inferred_from_a_reference(reference, expected):
    assert infer_type(reference) == expected


def test_a_reference_of_no_type_is_refused():
    with pytest.raises(InputError, match="no ActiveVision answer"):
        infer_type("a red ball")


@pytest.mark.parametrize(
    ("reply", "reference", "expected"),
    [
        ("<answer>8</answer><answer>9</answer>", "9", True),
        ("I have now reached region 14", "14", True),
        ("<answer>3, 6</answer>", "6", True),
        ("<answer>12</answer>", "1, 2", True),
        ("<answer>seven</answer>", "7", False),
        ("<answer>F-E</answer>", "E-F", False),
        ("<think><answer>4</answer>", "4", True),
        ("I traced it.\nAnswer: c -> a", "C, A", True),
        ("I traced it.\nC, A", "C, A", True),
        ("C, A\nI traced it.", "C, A", False),
        ("007", "7", True),
        ("Answer: C, A\nI hope that helps.", "C, A", True),
        ("Answer: B\nFinal answer: C, A", "C, A", False),
        ("answer = C, A", "C, A", True),
        ("Answer :\n\nC, A\nDone.", "C, A", True),
        ("<answer>B<answer>C, A</answer>", "C, A", False),
        ("<answer>C, A</answer><answer></answer>", "C, A", False),
        ("&lt;answer&gt;H&lt;/answer&gt;", "H", False),
        ("<answer>-7</answer>", "7", True),
        ("", "none", False),
        (None, "0", False),
    ],
)
def test_the_official_rule_keeps_the_authors_verdicts(reply, reference, expected):
    assert official_match(reply, reference) is expected


def test_each_published_reply_gets_the_verdict_recorded_with_it():
    items = {item["id"]: item for item in published_rows("activevision_items.jsonl")}
    for row in published_rows("activevision_replies.jsonl"):
        answer, answer_type = (
            items[row["id"]]["answer"],
            TASKS[items[row["id"]]["task"]].answer_type,
        )
        read = read_answer(row["reply"], answer_type).value
        assert read is not None
        assert (read == canonical(answer, answer_type)) is row["correct"]
        assert official_match(row["reply"], answer) is row["correct"]


@pytest.mark.parametrize("case", cases("fresh_exact"), ids=lambda case: case["id"])
def test_a_labelled_reply_is_read_as_labelled(case):
    assert extract_answer(case["reply"], case["task"]) == reading_of(case)


def test_extract_answer_takes_a_task_or_its_name():
    task = TASKS["maze_path_tracing"]
    assert extract_answer("The answer is F-E.", task) == extract_answer("F, E", task.name) == "E-F"
    assert extract_answer(None, task) is None
    with pytest.raises(InputError, match="maze_path_tracing"):
        extract_answer("E-F", "maze_path")
    with pytest.raises(InputError, match="must be text"):
        extract_answer(14, task)


LETTERS = st.sampled_from("ABCIKZ")
ANSWERS = {
    "integer": st.integers(0, 999).map(str),
    "letter": LETTERS,
    "pair": st.sets(LETTERS, min_size=2, max_size=2).map(lambda pair: "-".join(sorted(pair))),
    "sequence": st.lists(LETTERS, min_size=2, max_size=150).map(", ".join),
    "set": st.sets(st.integers(1, 999), min_size=1, max_size=80).map(
        lambda cells: ", ".join(map(str, sorted(cells)))
    ),
}


@pytest.mark.parametrize("answer_type", TYPES)
@settings(max_examples=15)
@given(st.data())
def test_a_long_answer_is_read_whole_whatever_remark_follows(answer_type, data):
    answer = data.draw(ANSWERS[answer_type])
    for phrasing in (
        "<answer>{}</answer>",
        "<answer>{}",
        "I looked twice.\n\n**{}**",
        "My final answer is {}. I checked it 2 times.",
        "Answer: {} as traced above",
        "Answer: {}\nA second look agrees.",
        "The answer is {}, I think.",
        "The answer is {} because 3 marks lie near B.",
    ):
        assert read_answer(phrasing.format(answer), answer_type).value == answer, phrasing


@pytest.mark.parametrize(("answer_type", "key"), [("sequence", "Z, AB, C, AA"), ("pair", "AB-AC")])
def test_labels_of_two_letters_stay_whole(answer_type, key):
    assert canonical(key, answer_type) == key
    for reply in (f"<answer>{key.replace(', ', ' -> ')}</answer>", f"The answer is {key}."):
        assert read_answer(reply, answer_type).value == key


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I count them.\n<answer>**14** regions</answer> Done.", "14"),
        ("<think><answer>3</answer></think><answer>14</answer>", "14"),
        ("<think><answer>14</answer>", None),
        ("<answer>3</answer><answer>14</answer>", None),
        ("<answer>14", None),
        ("<answer>3 or 14</answer>", None),
        ("<answer>The answer is 14</answer>", None),
        ("The answer is 14.", None),
        (None, None),
    ],
)
def test_the_strict_reader_takes_one_complete_tag_and_nothing_else(reply, expected):
    assert read_strictly(reply, "integer") == expected


def test_the_strict_reader_never_disagrees_with_the_usual_one():
    read = [
        (read_strictly(case["reply"], answer_type), read_answer(case["reply"], answer_type).value)
        for case in cases("exact") + cases("fresh_exact")
        for answer_type in [TASKS[case["task"]].answer_type]
    ]
    assert sum(strict is not None for strict, _ in read) > 20
    assert all(strict in (usual, None) for strict, usual in read)


def test_a_total_in_a_reply_that_was_cut_off_is_no_answer():
    assert extract_answer("So there are 5 loops. Among the rest I", "tangled_loop_counting") is None
