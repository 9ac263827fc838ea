"""Write the fixtures. This runs on the code of commit 118f942 only: see README.md."""

import ast
import dataclasses
import importlib
import inspect
import io
import json
import os
import shutil
import sys
from base64 import b64encode
from pathlib import Path

from interface import commands_of, describe, find

import activevision
import agentvqa
from tests.support.commands import invoke
from tests.support.curation import scene
from tests.support.loopback import Handler, serving
from tests.support.openai_api import SPENT_QUOTA, Fault, openai_server, script, text_of
from tests.support.pages import Client, running

FIXTURES = Path(__file__).resolve().with_name("fixtures")
TASK = "singleton_shape_counting"
FRESH = (TASK, "--seed=3", "--difficulty=1", "--style=scaffold")
TASK_MODULES = ("task", "scene", "evidence", "answer_spaces", "geometry.scatter")
FILES = ["/", "/page.js", "/page.css", "/shell.js", "/viewer.js", "/words.js"]


def do(*arguments, status=0):
    result = invoke(*arguments)
    assert result.exit_code == status, (arguments, result.stderr)


def served(url):
    return "--model=openai:stand-in", "--base-url", url, "--concurrency=1", "--retries=0"


def write_json(name, value):
    Path(name).write_text(json.dumps(value, indent=1) + "\n")


def finished_runs():
    with openai_server(script("B", "The answer is (A).", "I cannot tell.")) as server:
        options = *served(server.url), "--price=1,2", "--limit=3"
        do("agentvqa", "run", "minigrid", "--demo", *options, "--out=finished/agentvqa")
    with openai_server(script("<answer>3</answer>", "The answer is 2.")) as server:
        options = *served(server.url), "--per-task=2"
        do("activevision", "run", *FRESH, *options, "--out=finished/activevision")
    with openai_server("B") as server:
        options = *served(server.url), "--limit=2", "--effort=low,high"
        do("agentvqa", "run", "minigrid", "--demo", *options, "--out=sweep")


def unfinished_runs():
    """Two replies, a failed request, and then a spent quota that ends the run."""
    prompts = {}
    for command, reply, out in (
        (("agentvqa", "run", "minigrid", "--demo", "--limit=5"), "B", ()),
        (("activevision", "run", *FRESH, "--per-task=5"), "3", ("--out=unfinished/activevision",)),
    ):
        with openai_server(script(reply, reply, Fault(500), SPENT_QUOTA)) as server:
            assert invoke(*command, *served(server.url), *out).exit_code
        with openai_server(reply) as server:
            do(*command, *served(server.url), "--out=whole")
        prompts[command[0]] = [text_of(body) for body in server.requests]
        shutil.rmtree("whole")

    asked = []

    def my_model(request):
        asked.append(request.text)
        if len(asked) > 2:
            raise KeyboardInterrupt
        return "B"

    try:
        agentvqa.run("minigrid", my_model, "unfinished/function", demo=True, limit=4)
    except KeyboardInterrupt:
        print("Interrupted, as planned.", file=sys.stderr)
    asked.clear()
    agentvqa.run("minigrid", lambda r: asked.append(r.text) or "B", "whole", demo=True, limit=4)
    shutil.rmtree("whole")
    write_json("prompts.json", prompts | {"function": asked})


def sitting():
    options = "--demo", "--limit=3", "--name=first", "--out=unfinished/exam"
    with running("agentvqa", "serve", "minigrid", *options) as server:
        page = Client(server.address)
        page.call("answer", ticket=page.call("state")["ticket"], answer="B", milliseconds=1500)


def curation():
    from agentvqa.curation.decisions import Decision, Repair, read_standings
    from agentvqa.curation.desk import Desk

    Path("logs").mkdir()
    with Path("logs/episodes.jsonl").open("w") as episodes:
        for number, name in enumerate(
            ("kept", "rejected", "repaired", "verified", "disputed", "open")
        ):
            scene(number).save(f"logs/{name}.png")
            episode = {"id": name, "domain": "web", "question": f"Which button is {name}?"}
            episode |= {"image": f"{name}.png", "answer": "Pay"}
            print(json.dumps(episode | {"wrong_answers": ["Back", "Help", "Cart"]}), file=episodes)
    do("agentvqa", "build", "collect", "episodes", "work", "logs/episodes.jsonl")
    shutil.rmtree("logs")
    do("agentvqa", "build", "construct", "work")
    with openai_server("B") as server:
        do("agentvqa", "build", "screen", "work", *served(server.url))

    def decide(name, action, by="first", **fields):
        (standing,) = (s for s in read_standings(Path("work")).values() if name in s.draft.question)
        draft = standing.draft
        if action == "repair":
            parts = {part: getattr(draft, part) for part in Repair.__annotations__}
            fields = {"repair": Repair(**parts | fields)}
        if action == "answer":
            wrong = next(letter for letter in draft.letters if letter != draft.answer)
            fields = {"letter": draft.answer if name == "verified" else wrong}
        Desk(Path("work")).record(Decision(draft.id, standing.content, action, by, **fields))

    decide("repaired", "repair", options=("Back", "Help", "Pay now"), answer="C")
    decide("rejected", "reject", reason="ambiguous")
    for name in ("kept", "repaired", "verified", "disputed"):
        decide(name, "keep")
    for name in ("verified", "disputed"):
        decide(name, "answer", by="second")
    do("agentvqa", "build", "release", "work", "--out=releases/agentvqa")


def photo_log():
    """The first item's picture is its own scaffold, and the second item's is refused."""
    activevision.generate(TASK, 3, 0, 1).render("scaffold").save(buffer := io.BytesIO(), "PNG")
    usage = {"input_tokens": 1100, "input_tokens_details": {"text_tokens": 100}}
    picture = {"b64_json": b64encode(buffer.getvalue()).decode()}
    answers = [
        (200, {"created": 1, "data": [picture], "usage": usage | {"output_tokens": 5000}}),
        (400, {"error": {"code": "moderation_blocked", "message": "Blocked."}}),
    ]

    class Edits(Handler):
        def do_POST(self):
            self.body()
            self.send(*answers.pop(0))

    with serving(Edits) as url:
        options = "--per-task=2", "--style=photo", "--concurrency=1", "--review", "--out=photos"
        invoke("activevision", "generate", *FRESH[:-1], *options, "--base-url", f"{url}/v1")
    assert not answers


def public_interface():
    from vqa_harness.runs import options

    paths = [f"{p.__name__}:{name}" for p in (agentvqa, activevision) for name in p.__all__]
    for module in (f"activevision.{name}" for name in TASK_MODULES):
        for node in ast.parse(inspect.getsource(importlib.import_module(module))).body:
            targets = getattr(node, "targets", [getattr(node, "target", node)])
            names = [getattr(target, "id", getattr(target, "name", "_")) for target in targets]
            paths += [f"{module}:{name}" for name in names if name[0] != "_" and len(name) > 1]
    paths += ["agentvqa.metric:LetterMetric", "activevision.metric:ExactMetric"]
    paths += [f"agentvqa.integrations.inspect_tasks:{n}" for n in ("agentvqa", "activevision")]
    paths += ["agentvqa.cli:main", "activevision.cli:main", "agentvqa.integrations.lmms_tasks:main"]
    names = {path: describe(find(path)) for path in paths}

    row = agentvqa.load_dataset("mujoco_walk", demo=True, split="test")[0]
    request = agentvqa.build_request(row, frames=1)
    returned = {
        "request": request,
        "picture": request.pictures[0],
        "frame": agentvqa.sample_frames(row["video"], 1)[0],
        "generated": activevision.generate(TASK, 3, 0, 1),
    }
    groups = (options.ModelSettings, options.Connection, options.Asking)
    keywords = {field.name for group in groups for field in dataclasses.fields(group)}
    keywords = {*keywords, *options._OTHERS, *options._NEGATED} - {"spec", "prompt_version"}
    write_json(
        "interface.json",
        {
            "names": names,
            "returned": {name: describe(type(value)) for name, value in returned.items()},
            "tasks": list(activevision.TASKS),
            "run_keywords": sorted(keywords),
            "commands": commands_of(find("agentvqa.cli:main"), "agentvqa")
            | commands_of(find("activevision.cli:main"), "activevision"),
            "routes": {
                "serve": {"get": FILES, "post": ["state", "answer", "go_on", "solution"]},
                "curate": {"get": FILES, "post": ["item", "decide"]},
                "verify": {"get": FILES, "post": ["next", "answer"]},
            },
        },
    )


if __name__ == "__main__":
    shutil.rmtree(FIXTURES, ignore_errors=True)
    FIXTURES.mkdir()
    os.chdir(FIXTURES)
    finished_runs()
    unfinished_runs()
    sitting()
    curation()
    do("activevision", "generate", *FRESH, "--per-task=2", "--out=releases/activevision")
    photo_log()
    public_interface()
    # Pages are made anew from the rest, and would be most of the size.
    for page in [*FIXTURES.rglob("*.html")]:
        page.unlink()
