"""Live play beside a bare loop that renders, encodes and sends the same pictures.

python -m benchmarks.live_overhead babyai miniwob

The server takes 200 ms a reply, and one episode is played at a time. Its reply never ends an
episode, so both loops take the same steps. The time is from the first request to the last.
"""

import argparse
import base64
import io
import tempfile

from openai import OpenAI

from agentvqa.live.environments import open_environment
from agentvqa.live.items import episode_set
from agentvqa.live.run import run_live
from agentvqa.scoring.actions import read_action
from benchmarks.runner import slow_server

LATENCY_S, EPISODES, STEPS = 0.2, 15, 10
REPLIES = {"babyai": "turn left", "miniwob": "click [2, 2]"}


def bare_loop(environment, url, reply):
    client = OpenAI(base_url=url, api_key="none")
    moves = environment.offered.moves
    action = moves.index(reply) if moves else read_action(reply)
    for start in episode_set(environment, EPISODES, 0).records():
        env = environment.tasks[start.task]()
        env.reset(seed=start.seed)
        for _ in range(STEPS):
            env.render().save(png := io.BytesIO(), "PNG")
            address = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
            content = [{"type": "image_url", "image_url": {"url": address}}]
            client.chat.completions.create(
                model="m", messages=[{"role": "user", "content": content}]
            )
            env.step(action)
        if hasattr(env, "close"):
            env.close()


def harness(environment, url, reply):
    with tempfile.TemporaryDirectory() as out:
        options = {"base_url": url, "concurrency": 1, "coordinates": "source"}
        run_live(environment, EPISODES, model="openai:m", out=out, **options)


def seconds(loop, name):
    with (
        open_environment(name, max_steps=STEPS) as environment,
        slow_server(LATENCY_S, REPLIES[name]) as (url, arrivals),
    ):
        loop(environment, url, REPLIES[name])
    assert len(arrivals) == EPISODES * STEPS, len(arrivals)
    return arrivals[-1] - arrivals[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environments", nargs="+", choices=list(REPLIES))
    for each in parser.parse_args().environments:
        bare, ours = seconds(bare_loop, each), seconds(harness, each)
        print(f"{each}: {ours:.1f} s, {ours / bare:.2f} times the bare loop's {bare:.1f} s")
