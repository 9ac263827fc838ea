"""A program written against commit 118f942 keeps working. Additions are allowed."""

import dataclasses
import json

import pytest

import activevision
import agentvqa
from tests.released.conftest import FIXTURES
from tests.released.interface import commands_of, find, parameters_of
from tests.support.openai_api import openai_server
from tests.support.pages import Client, running

RELEASED = json.loads((FIXTURES / "interface.json").read_bytes())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def assert_takes(function, released):
    """Every call that the released parameters allow is still allowed, and means the same."""
    current = parameters_of(function)
    by_name = {p["name"]: p for p in current}
    positions = [p["name"] for p in released if p["kind"] in POSITIONAL]
    assert [p["name"] for p in current if p["kind"] in POSITIONAL][: len(positions)] == positions
    assert {p["name"] for p in current if p["required"]} <= {
        p["name"] for p in released if p["required"]
    }
    for old in released:
        if old["kind"].startswith("VAR_"):
            assert old["kind"] in [p["kind"] for p in current]
        else:
            new = by_name[old["name"]]
            assert new["kind"] in (old["kind"], "POSITIONAL_OR_KEYWORD")
            if "default" in old and "default" in new:
                assert new["default"] == old["default"]


def assert_compatible(value, released):
    if "parameters" in released:
        assert_takes(value, released["parameters"])
    for name in released.get("members", ()):
        assert name in value.__members__
    fields = [f.name for f in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    for name in released.get("fields", ()):
        assert name in fields or hasattr(value, name)
    for name, attribute in released.get("attributes", {}).items():
        if name not in fields:
            assert_compatible(getattr(value, name), attribute)


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, marks=pytest.mark.slow if ".integrations." in path else ())
        for path in RELEASED["names"]
    ],
)
def test_a_public_name_exists_with_a_compatible_signature(path):
    assert_compatible(find(path), RELEASED["names"][path])


def test_what_the_public_functions_return_has_its_fields_and_methods():
    row = agentvqa.load_dataset("mujoco_walk", demo=True, split="test")[0]
    request = agentvqa.build_request(row, frames=1)
    returned = {
        "request": request,
        "picture": request.pictures[0],
        "frame": agentvqa.sample_frames(row["video"], 1)[0],
        "generated": activevision.generate("singleton_shape_counting", 3, 0, 1),
    }
    for name, released in RELEASED["returned"].items():
        assert_compatible(type(returned[name]), released)


def test_the_tasks_keep_their_names():
    assert set(RELEASED["tasks"]) <= set(activevision.TASKS)


def test_run_accepts_every_released_keyword(tmp_path, monkeypatch):
    monkeypatch.setenv("STAND_IN_KEY", "none")
    (tmp_path / "prompt.txt").write_text("{question}\n{options}")
    options = {
        **{"model": "baseline:random", "out": tmp_path / "run", "dry_run": True, "limit": 1},
        **{"sample_seed": 1, "skip_invalid": True, "repeats": 2, "prompt": tmp_path / "prompt.txt"},
        **{"image": True, "no_image": False, "history": True, "no_history": False, "frames": 2},
        **{"coordinates": "gemini", "rotate_options": True, "answer_mode": "choice"},
        **{"concurrency": 1, "retries": 0},
    }
    function = {"model": lambda request: "A", "model_name": "mine"}
    with openai_server() as server:
        api = {"model": "openai:any", "base_url": server.url, "api_key_env": "STAND_IN_KEY"}
        api |= {"effort": "low", "temperature": 1, "max_tokens": 9, "max_images": 4}
        api |= {"extra_body": {"top_p": 0.9}, "price": (1, 2), "max_cost": 1, "timeout": 5}
        for others in (api, function):
            assert agentvqa.run("minigrid", demo=True, **options | others)

    # These need weights or a sandbox. A keyword that is not known is refused before the config is.
    rest = {"device": "cpu", "dtype": "float32", "trust_remote_code": True}
    agent = {"agent_command": "true", "no_sandbox": True}
    for package in (agentvqa, activevision):
        for model, others in (("hf:any", rest), ("agent:custom", agent)):
            with pytest.raises(ValueError, match="no_such_config"):
                package.run("no_such_config", model, dry_run=True, **others)
        with pytest.raises(ValueError, match="no_such_keyword"):
            package.run("no_such_config", "baseline:random", dry_run=True, no_such_keyword=1)
    tried = {*options, *api, *function, *rest, *agent}
    assert tried == set(RELEASED["run_keywords"])


@pytest.mark.parametrize("words", RELEASED["commands"])
def test_a_command_takes_its_released_flags_and_arguments(words):
    package = words.split()[0]
    old, new = RELEASED["commands"][words], commands_of(find(f"{package}.cli:main"), package)[words]
    for flag, was in old["flags"].items():
        now = new["flags"][flag]
        assert now["takes_value"] == was["takes_value"], flag
        assert now["many"] >= was["many"], flag
        assert not now["choices"] or set(now["choices"]) >= set(was["choices"]) > set(), flag
    for flag, now in new["flags"].items():
        assert not now["required"] or old["flags"][flag]["required"], flag
    count = len(old["arguments"])
    for was, now in zip(old["arguments"], new["arguments"][:count], strict=True):
        assert now["required"] <= was["required"] and now["many"] >= was["many"]
    assert not any(added["required"] for added in new["arguments"][count:])


@pytest.mark.slow
@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    ("page", "command"),
    [
        ("serve", ("serve", "minigrid", "--demo", "--limit=1")),
        ("curate", ("build", "curate", "work")),
        ("verify", ("build", "verify", "work")),
    ],
)
def test_a_page_serves_its_released_routes(page, command):
    routes = RELEASED["routes"][page]
    with running("agentvqa", *command, "--name=third") as server:
        client = Client(server.address)
        assert [path for path in routes["get"] if client.get(path).status != 200] == []
        headers = {"Content-Type": "application/json"}
        statuses = {
            name: client.request("POST", f"/api/{name}", "{}", headers).status
            for name in (*routes["post"], "no_such_action")
        }
    assert statuses.pop("no_such_action") == 404
    assert set(statuses.values()) <= {200, 400, 409}
