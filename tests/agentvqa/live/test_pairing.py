"""Players of known skill, and what the report finds of them."""

from random import Random

import pytest

from tests.support import live

EPISODES = 40


def hard_states(seed):
    env = live.Signals()
    env.reset(seed=seed)
    return [is_hard for _, is_hard in env.signals]


def test_errors_that_are_tied_to_states_are_found_predictable(play, report):
    play(live.Cliff, live.tied_to_states, EPISODES, paired=True)
    found, roads = report(), list(map(hard_states, range(EPISODES)))
    accuracy = 1 - sum(map(sum, roads)) / (EPISODES * live.LENGTH)
    easy = sum(not any(road) for road in roads)
    (row,) = found["tables"]["live"]
    assert [row["picking"], row["acting"]] == pytest.approx([accuracy] * 2)
    assert row["predicted"] == pytest.approx(accuracy**live.LENGTH)
    assert row["success"] == row["every_step_right"] == easy / EPISODES
    for row in found["tables"]["live_first_errors"]:
        assert (row["missed_at_errors"], row["missed_elsewhere"]) == (1, 0)
        assert (row["n"], row["not_asked"]) == (EPISODES - easy, 0)
    assert found["tables"]["live_steps"][0]["recovered"] == 0
    assert "offline answers predict where it errs" in found["findings"]["Live episodes"][-1]


def test_errors_at_random_are_not_and_recovery_beats_the_prediction(play, report):
    play(live.Signals, live.careless(0.3), EPISODES, paired=True)
    found = report()
    (row,) = found["tables"]["live"]
    assert row["success"] == found["tables"]["live_steps"][0]["recovered"] == 1
    assert row["predicted"] == pytest.approx(0.7**live.LENGTH, abs=0.12)
    acting = found["tables"]["live_first_errors"][1]
    assert acting["missed_at_errors"] == pytest.approx(0.3, abs=0.2)
    assert "are not shown to predict" in found["findings"]["Live episodes"][-1]


def test_a_first_error_off_the_experts_way_is_counted_apart(play, report):
    class Forked(live.Signals):
        """Any move is right at first, and leads to a road of its own."""

        def expert(self):
            return super().expert() if self.place else list(live.MOVES[:2])

        def step(self, action):
            if not self.place:
                self.signals = [(Random(action).choice(live.MOVES), action)] * live.LENGTH
                action = live.MOVES.index(self.signals[0][0])
            return super().step(action)

    play(Forked, lambda r: "?" if "Step 1" in r.text else "east", 2, paired=True, max_steps=4)
    row = report()["tables"]["live_first_errors"][1]
    assert (row["n"], row["not_asked"]) == (0, 2)


def test_nothing_is_predicted_where_the_expert_too_runs_out_of_steps(play, report):
    play(live.Signals, "baseline:expert", 2, paired=True, max_steps=live.LENGTH - 1)
    (row,) = report()["tables"]["live"]
    assert [row[k] for k in ("acting", "success", "predicted", "every_step_right")] == [1, 0, 0, 0]


def test_four_models_add_rank_agreement(play, report, tmp_path):
    def failing_on(roads):
        wrong = live.player(lambda _: True)
        return lambda r: (wrong if any(f"road {n}." in r.text for n in roads) else live.perfect)(r)

    for lost in range(4):
        assert not lost or "live_ranks" not in report("all")["tables"]
        play(live.Cliff, failing_on(range(lost)), 3, f"all/{lost}", paired=True, name=f"m{lost}")
    rows = report("all")["tables"]["live_ranks"]
    assert [(row["rho"], row["n"]) for row in rows] == [(pytest.approx(1), 4)] * 2


def test_without_an_expert_there_is_the_live_score_alone(play, report):
    assert play(live.Blind, live.careless(0.3))["score"] == 1
    tables = report()["tables"]
    assert "live" not in tables and "live_first_errors" not in tables
    assert tables["live_steps"][0]["wrong"] is None
