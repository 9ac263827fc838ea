"""The exam, through the requests that its page makes."""

import io
import json
from contextlib import contextmanager
from dataclasses import replace

import av
import pytest
from PIL import Image

import activevision
from activevision.benchmark import ACTIVEVISION
from activevision.exam import EXAMINER as ACTIVEVISION_EXAMINER
from agentvqa.benchmark import AGENTVQA
from agentvqa.curation.release import write_release
from agentvqa.exam import EXAMINER as AGENTVQA_EXAMINER
from tests.support.commands import invoke, lines_of
from tests.support.curation import POINTING, add_draft, scene
from tests.support.pages import client_of
from tests.support.videos import make_video
from vqa_harness.core.benchmark import PromptOptions
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import row_error
from vqa_harness.web.exam.exam_run import open_exam_run
from vqa_harness.web.exam.site import Exam

TASK = "singleton_shape_counting"
FRESH = {"seed": 3, "per_task": 2, "difficulty": 1, "style": "scaffold"}


@contextmanager
def exam_page(benchmark, examiner, config, selection, name="first", **options):
    with (
        open_exam_run(benchmark, config, selection, name=name, **options) as run,
        Exam(run, examiner).site() as site,
        client_of(site) as page,
    ):
        yield page


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Five items whose right answer is B."""
    work = tmp_path_factory.mktemp("work")
    add_draft(work, "plain", goal="Pay", history="Step 1: looked")
    add_draft(work, "other")
    add_draft(work, "point", **POINTING)
    add_draft(work, "pair", images=("episodes/media/file0.png", "episodes/media/file1.png"))
    make_video(work / "episodes/media/clip.mp4", codec="mpeg4")
    add_draft(work, "clip", video="episodes/media/clip.mp4", width=64, height=48)
    write_release(work, work / "release")
    return work / "release"


@pytest.fixture
def choices(release, tmp_path):
    def opened(examiner=AGENTVQA_EXAMINER, **options):
        options.setdefault("out", tmp_path / "run")
        return exam_page(AGENTVQA, examiner, "all", {"data_dir": release}, **options)

    return opened


def answer(page, state, text, status=200, milliseconds=1500):
    body = {"ticket": state["ticket"], "answer": text, "milliseconds": milliseconds}
    return page.call("answer", status, **body)


def sit(page, text="B"):
    """Each item by its question, and the last state."""
    state, items = page.call("state"), {}
    while "results" not in state:
        items[state["item"]["question"]] = state["item"]
        state = answer(page, state, text)
    return items, state


def test_an_exam_outlives_its_server_and_is_an_ordinary_run(choices, tmp_path):
    with choices() as page:
        first = page.call("state")
        second = answer(page, first, "B", milliseconds=4250)
        answer(page, first, "A", 409)
    summary = json.loads((tmp_path / "run/summary.json").read_bytes())
    assert (summary["complete"], summary["missing"]) == (False, 4)

    with choices() as page:
        answer(page, second, "Z", 400)
        answer(page, answer(page, second, "A"), None)
        results = sit(page)[1]["results"]
    assert (results["score"], results["correct"]) == (0.6, [True, False, False, True, True])
    summary = json.loads((tmp_path / "run/summary.json").read_bytes())
    assert (summary["model"], summary["complete"], summary["unanswered"]) == (
        "human:first",
        True,
        1,
    )
    assert [a["seconds"] for a in lines_of(tmp_path / "run/replies.jsonl")] == [4.25] + [1.5] * 4
    assert invoke("agentvqa", "validate", tmp_path / "run").exit_code == 0


def test_nothing_tells_an_answer_or_an_id_before_the_end(choices):
    with choices() as page:
        state = page.call("state")
        for _ in range(4):
            page.call("solution", 409, number=0)
            state = answer(page, state, "B")
        page.call("solution", 409, number=0)
        said = b"".join(page.received)
        for telling in (b"shop", b"file0", b".mp4", b'"box"', b"correct", b'"B"', b"score"):
            assert telling not in said
        answer(page, state, "B")
        solutions = [page.call("solution", number=number) for number in range(5)]
    assert {solution["right"] for solution in solutions} == {"B"}
    assert [s["item"]["target"]["box"] for s in solutions if s["item"]["target"]] == [
        [100, 200, 141, 243]
    ]


def test_people_get_whole_pictures_whole_videos_and_the_points(choices, release):
    with choices() as page:
        items, _ = sit(page)
        stills = [page.get(still["url"]).data for still in items["What is pair?"]["stills"]]
        own, copy = (page.get(address).data for address in items["What is clip?"]["video"])
    pixels = [Image.open(io.BytesIO(data)).tobytes() for data in stills]
    assert pixels == [scene(0).tobytes(), scene(1).tobytes()]
    assert own == next(release.rglob("*.mp4")).read_bytes()
    with av.open(io.BytesIO(copy)) as container:
        times = [frame.time for frame in container.decode(video=0)]
    assert times == pytest.approx([number / 10 for number in range(20)])
    assert items["What is point?"]["points"] == [[[300, 50]], [[120, 220]], [[40, 40]]]
    assert [items["What is plain?"][part] for part in ("goal", "history")] == [
        "Pay",
        "Step 1: looked",
    ]


def test_each_person_has_an_order_and_a_folder_of_their_own(choices, tmp_path):
    def order(name):
        with choices(name=name, out=tmp_path / name) as page:
            return list(sit(page)[0])

    first, second = order("first"), order("second")
    assert first != second
    assert sorted(first) == sorted(second)
    with (
        pytest.raises(InputError, match="human:first"),
        choices(name="second", out=tmp_path / "first"),
    ):
        pass


def test_a_larger_limit_goes_on_in_the_same_default_folder(choices, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for limit, new in ((2, 2), (3, 1), (None, 2)):
        with choices(limit=limit, out=None) as page:
            assert len(sit(page)[0]) == new
    assert len(list((tmp_path / "runs").iterdir())) == 1


def test_a_limit_takes_the_items_of_a_run_with_that_limit(choices, release, tmp_path):
    with choices(limit=2) as page:
        sit(page)
    options = ("--data-dir", release, "--limit", 2, "--out", tmp_path / "model")
    invoke("agentvqa", "run", "--model", "baseline:random", *options)
    person, model = (
        {item["digest"] for item in lines_of(tmp_path / run / "items.jsonl")}
        for run in ("run", "model")
    )
    assert (len(person), person) == (2, model)


class _Faulty(type(AGENTVQA_EXAMINER)):
    def show(self, record, solved=False):
        if record.video:
            raise row_error(record.source, record.id, "video", "damaged")
        return super().show(record, solved)


def test_a_malformed_item_stops_the_exam_without_its_id_unless_it_may_be_skipped(choices):
    with choices(_Faulty()) as page, pytest.raises(AssertionError, match="does not open"):
        sit(page)
    assert b"shop" not in b"".join(page.received)
    with choices(_Faulty(), skip_invalid=True) as page:
        results = sit(page)[1]["results"]
    assert (results["n"], results["skipped"]) == (4, 1)


def test_one_practice_item_comes_before_a_task_and_is_not_scored(tmp_path):
    def opened():
        return exam_page(ACTIVEVISION, ACTIVEVISION_EXAMINER, TASK, FRESH, out=tmp_path)

    def picture(page, item):
        return Image.open(io.BytesIO(page.get(item["stills"][0]["url"]).data)).tobytes()

    made = [activevision.generate(TASK, 3, index, 1) for index in range(2)]
    answers = {item.render("scaffold").tobytes(): item.answer for item in made}
    with opened() as page:
        state = page.call("state")
        solution = answer(page, state, "999")["solution"]
        assert (state["is_practice"], solution["correct"]) == (True, False)
        assert picture(page, state["item"]) not in (*answers, picture(page, solution["item"]))
        page.call("go_on", ticket=state["ticket"])
    with opened() as page:
        state = page.call("state")
        assert "<answer>" not in state["item"]["question"]
        assert page.call("go_on", ticket=state["ticket"])["ticket"] == state["ticket"]
        for _ in made:
            assert TASK.encode() not in b"".join(page.received)
            state = answer(page, state, answers[picture(page, state["item"])])
    assert (state["results"]["score"], state["results"]["n"]) == (1, 2)


@pytest.fixture(scope="module")
def record():
    return next(ACTIVEVISION.dataset.open(TASK, **FRESH).records())


@pytest.mark.parametrize(
    ("task", "typed", "expected"),
    [
        (TASK, " 07 ", "7"),
        (TASK, "1 2", None),
        (TASK, "-3", None),
        (TASK, "", None),
        ("arrow_chain_following", "i", "I"),
        ("arrow_chain_following", "ab", None),
        ("maze_path_tracing", "f a", "A-F"),
        ("maze_path_tracing", "a-a", None),
        ("color_zone_sequencing", "no", "N, O"),
        ("color_zone_sequencing", "a i,b -> a", "A, I, B, A"),
        ("color_zone_sequencing", "a1", None),
        ("field_difference_spotting", "12 3,", "3, 12"),
        ("field_difference_spotting", "2;7", "2, 7"),
        ("field_difference_spotting", "2.7", "2, 7"),
        ("field_difference_spotting", "2-7", "2, 7"),
        (TASK, "2,7", None),
        (TASK, "2.7", None),
        ("field_difference_spotting", "None", "none"),
        ("field_difference_spotting", "3 none", None),
    ],
)
def test_what_people_type_is_read_as_they_mean_it_or_sent_back(record, task, typed, expected):
    item = ACTIVEVISION.prompter.describe(record, PromptOptions())
    item = replace(item, answer_type=activevision.TASKS[task].answer_type)
    if expected is None:
        with pytest.raises(InputError, match=r"^Type "):
            ACTIVEVISION_EXAMINER.parse_answer(item, typed)
    else:
        reply = ACTIVEVISION.scorer.format_answer(ACTIVEVISION_EXAMINER.parse_answer(item, typed))
        verdict = ACTIVEVISION.scorer.judge(replace(item, answer=expected), reply)
        assert (verdict.correct, verdict.official) == (True, True)


def test_a_question_loses_only_its_sentence_about_tags(record):
    asked = "Which (say 1.5)? Count them. Put it in <answer>...</answer> tags."
    shown = ACTIVEVISION_EXAMINER.show(replace(record, question=asked))
    assert shown.question == "Which (say 1.5)? Count them."


def test_a_blank_name_is_refused(release, tmp_path):
    done = invoke("agentvqa", "serve", "--data-dir", release, "--name", " ", "--out", tmp_path)
    assert (done.exit_code, "--name" in done.stderr) == (2, True)
