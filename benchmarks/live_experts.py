"""How often the live environments' experts succeed, and how often random play does.

python benchmarks/live_experts.py experts babyai miniwob
python benchmarks/live_experts.py random babyai miniwob   # rewrites random_play.json
"""

import argparse
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random

from agentvqa.live.environments import RANDOM_PLAY, open_environment
from agentvqa.live.items import episode_set, random_win

EPISODES, DETOURS = 200, 5
# Episodes of each task, and their step limit.
RANDOM = {"babyai": (500, 100), "miniwob": (60, 15)}
THREADS = 3


def expert_play(environment, detours, start):
    """With so many random actions, each at a random one of the first steps."""
    rng = Random(start.id)
    strays = rng.sample(range(2 * detours), detours)
    with environment.episode(start.task, start.seed) as episode:
        while not episode.ending:
            if len(episode.history) in strays:
                episode.step(episode.random_move(rng))
                if episode.ending != "success" and (episode.ending or not episode.right_moves):
                    return "lost for good by a detour"
            else:
                episode.step(rng.choice(episode.right_moves or [None]))
        return episode.ending


def experts(name, pool):
    for detours in (0, DETOURS):
        with open_environment(name, max_steps=100 if detours else None) as environment:
            starts = list(episode_set(environment, EPISODES, 0).records())
            endings = list(pool.map(partial(expert_play, environment, detours), starts))
        print(f"{name}, {detours} detours: {dict(Counter(endings))}")
        lost = [start.id for start, end in zip(starts, endings, strict=True) if end != "success"]
        print("  not won:", *lost, flush=True)


def random_play(name, pool):
    episodes, max_steps = RANDOM[name]
    with open_environment(name, max_steps=max_steps) as environment:
        starts = episode_set(environment, episodes * len(environment.tasks), 1)
        for task in environment.tasks:
            own = [start for start in starts.records() if start.task == task]
            wins = Counter(pool.map(lambda s: random_win(environment, s, Random(s.id)), own))
            recorded = json.loads(RANDOM_PLAY.read_text())
            by_step = [wins[step] for step in range(1, max_steps + 1)]
            recorded[task] = {"episodes": episodes, "wins": by_step}
            lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(recorded.items()))
            RANDOM_PLAY.write_text("{\n" + ",\n".join(lines) + "\n}\n")
            print(f"{task}: {sum(by_step)} of {episodes} within {max_steps} steps", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", choices=["experts", "random"])
    parser.add_argument("environments", nargs="+", choices=list(RANDOM))
    arguments = parser.parse_args()
    with ThreadPoolExecutor(THREADS) as threads:
        for each in arguments.environments:
            (experts if arguments.player == "experts" else random_play)(each, threads)
