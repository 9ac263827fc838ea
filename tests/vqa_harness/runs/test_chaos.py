"""A run against a server that does something else at each call, killed at random moments."""

import json
import multiprocessing
import re
import threading
from dataclasses import replace
from random import Random

import pytest

import agentvqa
from tests.support.commands import invoke
from tests.support.openai_api import Fault, Say, openai_server, text_of
from vqa_harness.models import dispatch
from vqa_harness.runs.store.folder import RunFolder

CONCURRENCY = 3
# At this price an input token costs a dollar. Each call has its own power of two, so any sum
# of costs names its calls.
PRICE = (1_000_000, 0)
MAX_BILLED_CALLS = 50
FAILURES = [
    Fault(500),
    Fault(429, "Rate limit reached.", "rate_limit_exceeded"),
    Fault(400, "The prompt was filtered.", "content_filter"),
    Fault(drop=True),
    Fault(cut=True),
    Fault(200, body=b"<html>"),
    Say("", output_tokens=0),
    Say("A", "cancelled"),
    Say("", "filtered"),
]
REPLIES = [Say("A"), Say("B"), Say("No idea."), Say("The answer is", "cut"), Say("No.", "refused")]


def run(copy, out, url):
    dispatch.FIRST_WAIT_S = 0.001
    options = {"base_url": url, "price": PRICE, "concurrency": CONCURRENCY, "retries": 1}
    agentvqa.run("atari,erqa", "openai:m", out, data_dir=copy, **options)


class Chaos:
    def __init__(self, seed, out):
        self.rng, self.folder, self.lock = Random(seed), RunFolder(out), threading.Lock()
        self.billed, self.replies, self.asked_again = [], {}, []
        self.kills, self.child = 0, None

    def __call__(self, body):
        text = text_of(body)
        with self.lock:
            if any(a.prompt == text and a.status != "failed" for a in self.folder.log()):
                self.asked_again.append(text)
            calm = len(self.billed) > MAX_BILLED_CALLS - 20
            if not calm and self.rng.random() < 0.12 and self.kills < 3:
                self.kills += 1
                self.child.kill()
            fails = not calm and self.rng.random() < 0.4
            step = self.rng.choice(FAILURES if fails else REPLIES)
            if isinstance(step, Say):
                self.billed.append(tokens := 2 ** len(self.billed))
                step = replace(step, input_tokens=tokens, delay=self.rng.random() / 50)
                if not fails:
                    self.replies[tokens] = int(re.search(r"number (\d+)", text)[1]), step.text
            return step


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 14))]
)
def test_no_failure_is_scored_no_reply_is_asked_again_and_every_cost_is_counted(seed, copy, out):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__, "agentvqa.benchmark", "openai.resources"])
    chaos = Chaos(seed, out)
    with openai_server(chaos) as server:
        for _ in range(30):
            chaos.child = processes.Process(target=run, args=(copy, out, server.url))
            chaos.child.start()
            chaos.child.join()
            assert chaos.child.exitcode in (0, -9)
            summary = chaos.child.exitcode == 0 and read_summary(out)
            scored = [a for a in chaos.folder.attempts() if a.status != "failed"]
            assert all(a.input_tokens in chaos.replies for a in scored)
            if summary:
                answers = [chaos.replies[a.input_tokens] for a in scored]
                right = sum(text == "ABCD"[number % 4] for number, text in answers)
                assert summary["n"] == len(answers) == len({number for number, _ in answers})
                assert summary["score"] == pytest.approx(right / len(answers))
                lost = sum(chaos.billed) - round(summary["cost"])
                assert lost >= 0 and lost.bit_count() <= CONCURRENCY * chaos.kills
                if summary["complete"]:
                    break
    assert (summary["complete"], summary["n"], chaos.asked_again) == (True, 12, [])
    assert invoke("agentvqa", "validate", out).exit_code == 0


def read_summary(out):
    return json.loads((out / "summary.json").read_text())
