from dataclasses import replace
from random import Random

import pytest

from tests.support.reports import choice_items, report, write_run

ITEMS = choice_items(200)


def guesser(liking=0.0, skill=0.4):
    def reply(item, repeat):
        rng = Random(f"{item.id} {item.answer} {repeat}")
        if rng.random() < skill:
            return item.answer
        return "A" if rng.random() < liking else rng.choice("ABCDEFGH"[: len(item.options)])

    return reply


@pytest.mark.parametrize("settings", [{}, {"rotate_options": True}, {"repeats": 2}])
def test_a_model_that_likes_a_shows_just_that(tmp_path, settings):
    found = report(write_run(tmp_path / "a", ITEMS, guesser(liking=0.5), **settings))
    assert [finding[:19] for finding in found.findings["Letter bias"]] == ["openai:a favours A:"]
    assert found.row("letters", letter="A")["right"] == 0.25


def test_always_a_is_picked_every_time_against_what_its_right_answers_explain(tmp_path):
    row = report(write_run(tmp_path / "a", ITEMS[:40], lambda *_: "A")).row("letters", letter="A")
    assert (row["picked"], row["even_handed"]) == (1, pytest.approx(1 / 4 + 3 / 4 / 3))


@pytest.mark.parametrize("skill", [0, 0.4, 1])
def test_a_lopsided_key_and_short_lists_of_options_are_no_bias(tmp_path, skill):
    items = [
        replace(item, answer="AAB"[k % 3], options=tuple("stuvwxyz")[: 2 + k % 7])
        for k, item in enumerate(ITEMS)
    ]
    found = report(write_run(tmp_path / "a", items, guesser(skill=skill)))
    assert found.findings["Letter bias"] == ["openai:a shows no clear bias for a letter."]
