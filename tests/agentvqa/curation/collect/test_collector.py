from collections import Counter

from PIL import Image

from agentvqa.curation.collect.collector import Capture, Collected, Source, collect, require
from agentvqa.curation.episodes.episode import read_episodes

SHADES = ("black", "grey", "white")


def shade(sampler):
    answer = sampler.balanced_choice(SHADES)
    # Scenes for one answer are far harder to find, which must not make it rarer.
    require(answer != "grey" or sampler.rng.random() >= 0.95)
    return Capture(
        frames=[Image.new("RGB", (16, 16), answer)],
        question=f"Which shade is swatch {sampler.rng.randrange(10**6)}?",
        answer=answer,
        choices=SHADES,
    )


def always_the_same(sampler):
    return Capture(frames=[Image.new("RGB", (16, 16))], question="Is it dark?", answer="Yes")


def collected(work, count, seed=0, **kinds):
    done = collect(work, Source("swatches", "games", kinds or {"shade": shade}, 150), count, seed)
    return done, read_episodes(work / "episodes/swatches.jsonl")


def test_answers_come_equally_often_however_many_scenes_are_rejected(tmp_path):
    _, episodes = collected(tmp_path, 12)
    assert Counter(episode.answer for episode in episodes) == dict.fromkeys(SHADES, 4)


def test_collecting_in_two_goes_gives_the_same_file_as_in_one(tmp_path):
    collected(tmp_path / "a", 2)
    assert collected(tmp_path / "a", 5)[0] == Collected(added=3, present=2)
    collected(tmp_path / "b", 5)
    a, b = ((tmp_path / name / "episodes/swatches.jsonl").read_bytes() for name in "ab")
    assert a == b


def test_another_seed_adds_other_episodes(tmp_path):
    collected(tmp_path, 3)
    assert len({episode.question for episode in collected(tmp_path, 3, seed=1)[1]}) == 6


def test_a_kind_that_has_run_out_leaves_its_turn_to_the_next(tmp_path):
    _, episodes = collected(tmp_path, 4, same=always_the_same, shade=shade)
    assert [episode.kind for episode in episodes] == ["same", "shade", "shade", "shade"]


def test_a_source_that_has_run_out_says_how_many_are_missing(tmp_path):
    assert collected(tmp_path, 3, same=always_the_same)[0] == Collected(1, 0, missing=2)
