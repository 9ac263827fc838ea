import json
import shutil

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from agentvqa.curation.draft import Answer
from agentvqa.curation.episodes.episode import read_episodes
from agentvqa.curation.episodes.importer import import_episodes
from agentvqa.curation.episodes.media import store_clip
from agentvqa.curation.work import count_episodes, episode_files
from tests.support.episodes import SIZE, episode_file, work_with
from tests.support.videos import make_video, set_display_matrix
from tests.support.workbooks import workbook
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.media.frames import sample_frames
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
    assert episode.acceptable == (Answer("Press Enter"), Answer("", Target((200, 20, 260, 60))))
    assert episode.elements == (Answer("Back", Target((10, 100, 110, 140))),)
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


def from_cells(tmp_path, **cells):
    episode_file(tmp_path)
    row = {"domain": "web", "question": "What?", "image": "screen.png"} | cells
    (path := tmp_path / "table.csv").write_text(f"{';'.join(row)}\n{';'.join(row.values())}\n")
    [episode] = read_episodes(path)
    return episode


def test_a_json_string_is_one_answer_whatever_it_holds(tmp_path):
    episode = only(tmp_path, answer="ls", acceptable="None", wrong_answers="ls | wc -l")
    assert (episode.acceptable, episode.wrong_answers) == ((Answer("None"),), ("ls | wc -l",))


def test_a_spreadsheets_na_is_an_answer_only_where_one_is_needed(tmp_path):
    episode = from_cells(tmp_path, answer="NA", acceptable="NA", wrong_answers="NA")
    assert (episode.answer, episode.acceptable, episode.wrong_answers) == ("NA", (), ())
    assert from_cells(tmp_path, answer="NA", target="1 2 30 40").answer == ""


@pytest.mark.parametrize(
    ("wrong", "read"), [("", ["3"]), ("2.0|4.0", ["3", "2", "4"]), ("2.5", ["3.0", "2.5"])]
)
def test_a_count_that_pandas_wrote_is_a_count_and_a_decimal_stays_one(tmp_path, wrong, read):
    episode = from_cells(tmp_path, answer="3.0", wrong_answers=wrong)
    assert [episode.answer, *episode.wrong_answers] == read


def test_a_workbook_reads_like_json_lines(tmp_path):
    expected = only(tmp_path, answer=3, wrong_answers=[2, 4])
    header = ["Domain", "Question", "Image", "Answer", "Wrong answers"]
    rows = [header, ["Web", "What comes next?", "screen.png", 3, "2|4"]]
    (tmp_path / "table.xlsx").write_bytes(workbook(Episodes=rows))
    assert read_episodes(tmp_path / "table.xlsx") == [expected]


def test_a_mask_is_turned_as_a_viewer_shows_it(tmp_path):
    upright = Image.new("L", SIZE)
    upright.paste(255, (10, 20, 90, 60))
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "mask.png", exif=exif)
    assert only(tmp_path, mask="mask.png").target.box == (10, 20, 90, 60)


def voc_mask(*labels):
    mask = Image.new("P", SIZE)
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, *[0] * 252 * 3, 224, 224, 192])
    for number, label in enumerate(labels):
        mask.paste(255, (5 + 100 * number, 15, 95 + 100 * number, 65))
        mask.paste(label, (10 + 100 * number, 20, 90 + 100 * number, 60))
    return mask


@pytest.mark.parametrize("style", ["palette", "colours", "labels"])
def test_a_voc_masks_void_border_is_not_the_target(tmp_path, style):
    mask = voc_mask(2)
    forms = {"colours": mask.convert("RGB"), "labels": Image.fromarray(np.asarray(mask))}
    forms.get(style, mask).save(tmp_path / "mask.png")
    target = only(tmp_path, mask="mask.png").target
    assert (target.box, target.contains(50, 40)) == ((10, 20, 90, 60), True)


def test_a_soft_edge_is_no_label_and_two_labels_are_refused(tmp_path):
    soft = Image.new("L", SIZE)
    soft.paste(90, (9, 20, 90, 60))
    soft.paste(255, (10, 20, 90, 60))
    soft.save(tmp_path / "mask.png")
    assert only(tmp_path, mask="mask.png").target.box == (10, 20, 90, 60)
    voc_mask(1, 2).save(tmp_path / "mask.png")
    with pytest.raises(InputError, match="several objects"):
        only(tmp_path, mask="mask.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif"])
def test_an_imported_photo_is_upright_and_tells_nothing_of_its_maker(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist], exif[ExifTags.Base.Orientation] = "The Photographer", 6
    if suffix != "tiff":
        exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (48.0, 51.0, 30.0)
    (tmp_path / "logs").mkdir()
    Image.new("RGB", (60, 40), "red").save(tmp_path / "logs" / f"photo.{suffix}", exif=exif)
    row = {"image": f"photo.{suffix}", "answer": "red"}
    [episode] = read_episodes(episode_files(work_with(tmp_path, row))[0])
    assert b"Photographer" not in episode.images[0].read_bytes()
    with Image.open(episode.images[0]) as copy:
        assert (copy.size, dict(copy.getexif())) == ((40, 60), {})
    assert count_episodes(work_with(tmp_path, row)) == 1


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv"])
def test_an_imported_clip_keeps_its_frames_and_loses_its_position(tmp_path, suffix):
    plain = make_video(tmp_path / "logs" / f"plain.{suffix}")
    tagged = plain.with_stem("phone")
    with av.open(str(plain)) as reading, av.open(str(tagged), "w") as writing:
        writing.metadata.update(location="+48.8583+002.2945/", artist="The Photographer")
        stream = writing.add_stream_from_template(reading.streams.video[0])
        for packet in (packet for packet in reading.demux() if packet.size):
            packet.stream = stream
            writing.mux(packet)
    if suffix != "mkv":
        set_display_matrix(tagged, 0, 1, -1, 0)
    work = work_with(tmp_path, {"image": None, "clip": tagged.name, "answer": "left"})
    [episode] = read_episodes(episode_files(work)[0])
    assert b"Photographer" in tagged.read_bytes()
    assert b"Photographer" not in episode.clip.read_bytes()
    with av.open(str(episode.clip)) as copy:
        assert "48.85" not in str(copy.metadata)
    assert sample_frames(episode.clip) == sample_frames(tagged)
