import json
import shutil

import numpy as np
import pytest
from PIL import Image

from agentvqa.curation.draft import Action
from agentvqa.curation.episodes.episode import read_episodes
from agentvqa.curation.episodes.importer import import_episodes
from agentvqa.curation.episodes.media import store_clip
from agentvqa.curation.work import count_episodes, episode_files
from tests.support.episodes import SIZE, episode_file, work_with
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.system.schemas import schema_faults

FULL = {
    "id": "tap-1",
    "source": "shop",
    "goal": "Pay",
    "history": ["Opened the shop", "Chose a tent"],
    "answer": "Tap",
    "target": [10, 20, 110, 60],
    "acceptable": ["Press Enter", [200, 20, 260, 60]],
    "elements": [{"text": "Back", "target": [10, 100, 110, 140]}],
    "wrong_answers": ["Scroll up", "Go back"],
}


def only(tmp_path, **row):
    [episode] = read_episodes(episode_file(tmp_path, row))
    return episode


def test_every_field_is_read(tmp_path):
    episode = only(tmp_path, **FULL)
    assert (episode.id, episode.source, episode.goal) == ("tap-1", "shop", "Pay")
    assert episode.history == "Step 1: Opened the shop\nStep 2: Chose a tent"
    assert (episode.width, episode.height, episode.has_points) == (*SIZE, True)
    assert episode.target == Target((10, 20, 110, 60))
    assert episode.acceptable == (Action("Press Enter"), Action("", Target((200, 20, 260, 60))))
    assert episode.elements == (Action("Back", Target((10, 100, 110, 140))),)
    assert episode.wrong_answers == ("Scroll up", "Go back")


@pytest.mark.parametrize(
    "table",
    [
        # As a person types it.
        "Episodes of May\r\n\r\nID;Source;Domain;Question;Goal;History;Image;Action;Box;"
        "Acceptable;Elements;Wrong answers\r\n"
        'tap-1;Shop;Web;What comes next?;Pay;"Step 1: Opened the shop\r\nStep 2: Chose a tent";'
        ".\\screen.png;Tap;10, 20, 110, 60;Press Enter | 200 20 260 60;"
        '"[{""text"": ""Back"", ""box"": [10, 100, 110, 140]}]";Scroll up|Go back\r\n',
        # As pandas writes it.
        ",id,source,domain,question,goal,history,images,clip,answer,target,acceptable,elements,"
        "wrong_answers\n"
        "0,tap-1,shop,web,What comes next?,Pay,\"['Opened the shop', 'Chose a tent']\","
        "['screen.png'],NaN,Tap,\"(10.0, 20.0, 110.2, 59.8)\","
        "\"['Press Enter', [200, 20, 260, 60]]\","
        "\"[{'text': 'Back', 'target': [10, 100, 110, 140]}]\",\"['Scroll up', 'Go back']\"\n",
    ],
)
def test_a_csv_file_reads_like_json_lines(tmp_path, table):
    expected = only(tmp_path, **FULL)
    (tmp_path / "table.csv").write_bytes(table.encode("utf-8-sig"))
    assert read_episodes(tmp_path / "table.csv") == [expected]


def test_four_fields_are_enough(tmp_path):
    episode = only(tmp_path, question=None, goal="Count them", answer=3)
    assert (episode.source, episode.answer, episode.has_points) == ("web_episodes", "3", False)
    assert "next action" in episode.question


@pytest.mark.parametrize(("written", "read"), [("None", "None"), (0, "0"), ([5, 6], "[5, 6]")])
def test_answers_that_look_empty_or_are_not_text_are_kept(tmp_path, written, read):
    assert only(tmp_path, answer=written).answer == read


def test_two_numbers_are_counts_beside_a_count_and_a_point_beside_a_point(tmp_path):
    assert only(tmp_path, answer=3, wrong_answers=[4, 5]).wrong_answers == ("4", "5")
    assert only(tmp_path, answer="[9, 9]", wrong_answers=[4, 5]).wrong_answers == ("[4, 5]",)


def test_an_id_from_content_survives_rows_added_above(tmp_path):
    alone = only(tmp_path, answer="left")
    both = read_episodes(episode_file(tmp_path, {"answer": "right"}, {"answer": "left"}))
    assert both[1].id == alone.id != both[0].id


@pytest.mark.parametrize("style", ["1", "0 and 1", "RGB", "alpha", "palette"])
def test_a_mask_comes_before_the_box_however_it_is_saved(tmp_path, style):
    on = np.zeros(SIZE[::-1], dtype=np.uint8)
    on[20:60, 10:30] = on[50:60, 10:90] = 1
    palette = Image.fromarray(on).convert("P")
    palette.putpalette([0, 0, 0, 128, 0, 0])
    {
        "1": Image.fromarray(on.astype(bool)),
        "0 and 1": Image.fromarray(on),
        "RGB": Image.fromarray(np.dstack([0 * on, 0 * on, 255 * on])),
        "alpha": Image.fromarray(np.dstack([0 * on] * 3 + [255 * on])),
        "palette": palette,
    }[style].save(tmp_path / "mask.png")
    target = only(tmp_path, mask="mask.png", target=[0, 0, 200, 200]).target
    assert target.box == (10, 20, 90, 60)
    assert target.contains(80, 55)
    assert not target.contains(80, 30)


def test_a_box_s_numbers_may_be_text(tmp_path):
    assert only(tmp_path, target=["10", "20", "110", "60"]).target.box == (10, 20, 110, 60)


def test_boxes_are_cut_to_the_picture_and_elements_beyond_it_have_no_region(tmp_path):
    episode = only(tmp_path, target=[-5, 280, 50, 320], elements=[[0, 500, 40, 540]])
    assert (episode.target.box, episode.elements) == ((0, 280, 50, 300), ())


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ({"domain": "robots"}, "Did you mean robotics"),
        ({"question": None}, "give a question or a goal"),
        ({"answer": None}, "give an answer, a target or a mask"),
        ({"image": None}, "give either images or one clip"),
        ({"image": "lost.png"}, "image: there is no file 'lost.png'"),
        ({"image": "../screen.png"}, "image: .* leaves its folder"),
        ({"image": "episodes.jsonl"}, "image: not an image"),
        ({"image": None, "clip": "episodes.jsonl"}, "clip: "),
        ({"target": [100, 100, 40, 20]}, "target: .* a width and a height"),
        ({"target": [0.1, 0.2, 0.3, 0.4]}, "target: .* fractions"),
        ({"target": [500, 0, 600, 50]}, "target: .* outside the 400×300"),
        ({"target": [1, 2, float("nan"), 4]}, "target: .* not a box"),
        ({"target": {"box": [0, 0, 2, 2], "runs": [1, 1]}}, "target: .* do not cover"),
        ({"mask": "screen.png"}, "mask: .* whole picture"),
        ({"elements": [{"x": 1}]}, "elements: entry 1: give it a text"),
        ({"wrong_answers": '["a", "b"'}, "wrong_answers: .* not closed"),
        ({"answer": {"type": "tap"}}, "answer: .* is not text"),
        ({"source": "web"}, "source: 'web' names a group"),
        ({"has_points": "maybe"}, "has_points: .* neither"),
        ({"id": "first"}, "another episode has the id 'first' .*line 1"),
    ],
)
def test_a_fault_is_named_with_its_line_and_field(tmp_path, row, fault):
    path = episode_file(tmp_path, {"id": "first", "answer": "a"}, {"answer": "b"} | row)
    with pytest.raises(InputError, match=f"episodes.jsonl, line 2: .*{fault}"):
        read_episodes(path)


def test_every_faulty_row_is_listed_and_nothing_is_added(tmp_path):
    with pytest.raises(InputError, match=r"(?s)line 1: .*line 3: "):
        work_with(tmp_path, {}, {"answer": "a"}, {})
    assert count_episodes(tmp_path / "work") == 0


def test_a_misspelt_field_is_not_dropped_in_silence(tmp_path, caplog):
    only(tmp_path, answer="a", acceptible=["b"])
    assert "acceptible" in caplog.text


def test_an_import_stands_without_the_original_files_and_fits_the_schema(tmp_path):
    clip = store_clip(tmp_path / "logs", [Image.new("RGB", (64, 48))] * 3, 8)
    filmed = {"image": None, "clip": f"media/{clip.name}", "answer": "left"}
    work = work_with(tmp_path, FULL, filmed)
    written = [(tmp_path / "logs/episodes.jsonl").read_text(), episode_files(work)[0].read_text()]
    shutil.rmtree(tmp_path / "logs")
    still, moving = read_episodes(episode_files(work)[0])
    assert still.acceptable[1].target == Target((200, 20, 260, 60))
    assert (moving.width, moving.height, moving.images) == (64, 48, ())
    for line in "".join(written).splitlines():
        assert list(schema_faults("episode", json.loads(line))) == []


def test_the_schema_refuses_an_episode_without_media():
    assert list(schema_faults("episode", {"domain": "web", "goal": "Pay", "answer": "a"}))


def test_importing_again_adds_only_what_is_new(tmp_path):
    work = work_with(tmp_path, FULL)
    done = import_episodes(work, episode_file(tmp_path / "logs", FULL, {"answer": "a"}))
    assert (done.added, done.present, count_episodes(work)) == (1, 1, 2)


@pytest.mark.parametrize(
    ("change", "fault"),
    [({"goal": "Leave"}, "other episodes under the ids tap-1"), ({"domain": "games"}, "own")],
)
def test_an_import_that_contradicts_the_folder_is_refused(tmp_path, change, fault):
    work = work_with(tmp_path, FULL)
    with pytest.raises(InputError, match=fault):
        work_with(tmp_path, {"answer": "a"}, FULL | change)
    assert count_episodes(work) == 1
