import copy
import random

import numpy as np
import pytest

pytestmark = pytest.mark.slow

LEVELS = ["GoToRedBall", "GoToLocal", "PickupDist", "OpenDoorColor", "PutNextLocal", "UnlockLocal"]


def begin(level, seed):
    from agentvqa.live.environments.babyai import BabyAI

    env = BabyAI(level)
    env.reset(seed=seed)
    return env


def play(env, rng, detours=0):
    """Whether it won, and the number of the expert's moves."""
    for step in range(100):
        # Opening a box destroys it.
        moves = env.action_names[:-1] if step < detours else env.expert()
        _, reward, ended, _, _ = env.step(env.action_names.index(rng.choice(moves)))
        if ended:
            return reward > 0, step + 1 - detours
    return False, None


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("detours", [0, 25])
def test_any_of_the_right_moves_leads_to_the_goal(level, detours):
    assert all(play(begin(level, s), random.Random(s), detours)[0] for s in range(34))


@pytest.mark.parametrize("level", LEVELS)
def test_the_expert_is_no_slower_than_minigrids_own_bot(level):
    from minigrid.utils.baby_ai_bot import BabyAIBot

    for seed in range(10):
        theirs = begin(level, seed).level
        bot = BabyAIBot(theirs)
        while not theirs.step(bot.replan())[2]:
            pass
        assert play(begin(level, seed), random.Random(seed))[1] <= theirs.step_count


def test_the_right_walks_are_all_those_that_minigrid_itself_finishes_soonest():
    for seed in range(8):
        env = begin("GoToLocal", seed)
        ring, seen, best = [(env.level, None)], set(), set()
        while not best:
            reached = []
            for level, first in ring:
                for move in range(3):
                    after = copy.copy(level)
                    after.instrs = copy.copy(level.instrs)
                    after.instrs.env = after
                    name = first or env.action_names[move]
                    if after.step(move)[2]:
                        best.add(name)
                    elif (key := (*after.agent_pos, after.agent_dir, name)) not in seen:
                        seen.add(key)
                        reached.append((after, name))
            ring = reached
        assert set(env.expert()) - {"pick up", "toggle"} == best


def test_no_move_is_right_once_the_wanted_box_is_destroyed():
    env = next(
        env
        for seed in range(99)
        if (env := begin("PickupDist", seed)).level.mission.startswith("pick up the")
        and env.level.mission.endswith("box")
    )
    while (move := env.expert()[0]) != "pick up":
        env.step(env.action_names.index(move))
    env.step(env.action_names.index("toggle"))
    assert env.expert() == []


def test_the_picture_shows_what_is_carried_and_nothing_is_printed(capsys):
    for seed in range(20):
        env = begin("PutNextLocal", seed)
    corner = np.asarray(env.render())[:48, :48]
    while not env.level.carrying:
        env.step(env.action_names.index(env.expert()[0]))
    assert (np.asarray(env.render())[:48, :48] != corner).any()
    assert capsys.readouterr().out == ""
