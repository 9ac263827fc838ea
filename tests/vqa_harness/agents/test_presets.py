"""The presets, against executables that print what Claude Code and Codex print."""

import json
import os
from itertools import pairwise

import pytest

from tests.support.providers import REQUEST
from vqa_harness.core.errors import FatalError, InputError, RequestError, TransientError
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.prices import cost_of

KEY = "made-up-key-0123456789"
CLAUDE, CODEX = "agent:claude-code", "agent:codex"
STAND_IN = """#!/usr/bin/env python3
import json, os, pathlib, sys, time
logins = {{path.name: path.read_text() for path in pathlib.Path.home().glob(".c*/*.json")}}
call = {{"arguments": sys.argv[1:], "prompt": sys.stdin.read(), "logins": logins}}
json.dump({{**call, "variables": dict(os.environ)}}, open("call.json", "w"))
print("a line that is not JSON")
for event in {events!r}:
    print(json.dumps(event))
time.sleep({sleep_s})
sys.exit({exit_code})
"""


def assistant(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def result(text, **changes):
    usage = {
        "input_tokens": 10,
        "cache_creation_input_tokens": 200,
        "cache_read_input_tokens": 3000,
        "output_tokens": 40,
    }
    ending = {"type": "result", "subtype": "success", "is_error": False, "result": text}
    return {**ending, "total_cost_usd": 2.74, "usage": usage, **changes}


def claude_error(text, status, cost=0):
    return [result(text, is_error=True, api_error_status=status, total_cost_usd=cost)]


def item(kind, text):
    return {"type": "item.completed", "item": {"id": "item_0", "type": kind, "text": text}}


def codex_error(message):
    return [{"type": "turn.started"}, {"type": "turn.failed", "error": {"message": message}}]


CODEX_USAGE = {"input_tokens": 900, "cached_input_tokens": 800, "output_tokens": 70}
GOOD = {
    CLAUDE: [{"type": "system", "subtype": "init"}, assistant("Maybe 6."), result("7")],
    CODEX: [
        {"type": "thread.started", "thread_id": "1"},
        {"type": "error", "message": "Reconnecting... 1/5"},
        item("agent_message", "Maybe 6."),
        item("agent_message", "7"),
        item("reasoning", "Or 8?"),
        {"type": "turn.completed", "usage": {**CODEX_USAGE, "reasoning_output_tokens": 60}},
    ],
}


@pytest.fixture
def ask(start, home, monkeypatch):
    """Install both stand-ins as npm does, and ask one."""

    def ask(spec, events, exit_code=0, sleep_s=0, no_sandbox=True, **options):
        package = home / "lib/node_modules/@maker/tool"
        package.mkdir(parents=True)
        (home / "bin").mkdir()
        script = STAND_IN.format(events=events, exit_code=exit_code, sleep_s=sleep_s)
        (package / "cli").write_text(script)
        (package / "cli").chmod(0o755)
        for name in ("claude", "codex"):
            (home / "bin" / name).symlink_to(package / "cli")
        monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")
        return start(spec, no_sandbox=no_sandbox, **options).ask(REQUEST)

    return ask


def call_of(reply):
    return json.loads((reply.workspace / "files/call.json").read_text())


def test_claude_code_is_run_without_the_web_and_reports_its_cost(ask, no_sandbox):
    reply = ask(f"{CLAUDE}:claude-fable-5", GOOD[CLAUDE], no_sandbox=no_sandbox, effort="max")
    assert (reply.text, reply.status, reply.cost) == ("7", "ok", 2.74)
    assert reply.usage == Usage(
        input_tokens=3210, output_tokens=40, cached_tokens=3000, cache_write_tokens=200
    )
    assert "Maybe 6." in (reply.workspace / "transcript.jsonl").read_text()
    call = call_of(reply)
    values = dict(pairwise(call["arguments"]))
    assert {"--print", "--verbose", "--model=claude-fable-5"} <= set(call["arguments"])
    assert (values["--output-format"], values["--effort"]) == ("stream-json", "max")
    assert values["--disallowedTools"] == "WebSearch,WebFetch"
    assert "Web" not in values["--tools"]
    assert call["prompt"].endswith(REQUEST.text)
    assert "image.png" in call["prompt"]


def test_codex_is_run_without_the_web_and_reports_its_tokens(ask, no_sandbox):
    reply = ask(f"{CODEX}:gpt-5.5", GOOD[CODEX], no_sandbox=no_sandbox, effort="high")
    assert (reply.text, reply.status, reply.usage) == ("7", "ok", Usage(900, 70, 60, 800))
    arguments = call_of(reply)["arguments"]
    assert arguments[:2] + arguments[-2:] == ["exec", "--json", "--model=gpt-5.5", "-"]
    assert {'web_search="disabled"', 'model_reasoning_effort="high"'} <= set(arguments)
    assert ("danger-full-access" in arguments) == (not no_sandbox)


@pytest.mark.parametrize(
    ("spec", "variable"), [(CLAUDE, "ANTHROPIC_API_KEY"), (CODEX, "CODEX_API_KEY")]
)
def test_a_preset_gets_its_own_key_and_no_other(ask, monkeypatch, spec, variable):
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"{KEY}-a")
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}-o")
    variables = call_of(ask(spec, GOOD[spec]))["variables"]
    assert {name: v for name, v in variables.items() if "KEY" in name} == {variable: "[hidden]"}


@pytest.mark.parametrize("base_url", [None, "http://127.0.0.1/v1"])
@pytest.mark.parametrize(
    ("spec", "file", "section", "access", "refresh"),
    [
        (CLAUDE, ".claude/.credentials.json", "claudeAiOauth", "accessToken", "refreshToken"),
        (CODEX, ".codex/auth.json", "tokens", "access_token", "refresh_token"),
    ],
)
@pytest.mark.slow
def test_a_login_is_lent_without_its_renewal_and_never_to_another_server(
    ask, home, spec, file, section, access, refresh, base_url
):
    (home / file).parent.mkdir()
    (home / file).write_text(json.dumps({section: {access: KEY, refresh: "r"}, "mcpOAuth": "m"}))
    (home / file).with_name("settings.json").write_text("{}")
    logins = call_of(ask(spec, GOOD[spec], base_url=base_url))["logins"]
    lent = [json.loads(text) for text in logins.values()]
    assert lent == ([] if base_url else [{section: {access: "[hidden]", refresh: ""}}])


@pytest.mark.parametrize(
    ("spec", "events", "error"),
    [
        (CLAUDE, claude_error("Not logged in · Please run /login", None), FatalError),
        (CLAUDE, claude_error("Credit balance is too low", 400), FatalError),
        (CLAUDE, claude_error("API Error: 529 Overloaded", 529), TransientError),
        (CLAUDE, claude_error("API Error: 529 Overloaded", 529, cost=1.5), RequestError),
        (CLAUDE, [{"type": "assistant", "message": 3}], RequestError),
        (CLAUDE, [assistant("<answer>7</answer>")], RequestError),
        (CODEX, codex_error("unexpected status 401 Unauthorized"), FatalError),
        (CODEX, codex_error("Quota exceeded. Check your plan and billing details."), FatalError),
        (CODEX, codex_error("stream disconnected before completion"), RequestError),
    ],
)
def test_an_error_of_the_tool_is_never_its_answer(ask, spec, events, error):
    with pytest.raises(error):
        ask(spec, events, exit_code=1)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        (result("API Error: flagged", is_error=True, stop_reason="refusal"), "refused"),
        (result(None, is_error=True, subtype="error_max_turns"), "truncated"),
    ],
)
def test_a_refusal_and_a_turn_limit_are_replies_with_a_cost(ask, ending, status):
    reply = ask(CLAUDE, [assistant("So far."), ending], exit_code=1)
    assert (reply.text, reply.status, reply.cost) == ("So far.", status, 2.74)


@pytest.mark.slow
class TestOutOfTime:
    @pytest.mark.parametrize(
        ("spec", "event"),
        [(CLAUDE, assistant("So far.")), (CODEX, item("agent_message", "So far."))],
    )
    def test_an_agent_at_work_is_cut_off_at_an_unknown_cost(self, ask, spec, event):
        reply = ask(spec, [event], sleep_s=300, timeout=4)
        assert (reply.text, reply.status, reply.cost) == ("So far.", "truncated", None)

    @pytest.mark.parametrize(
        ("spec", "event"),
        [
            (CLAUDE, {"type": "system", "subtype": "api_retry", "error": "unknown"}),
            (CODEX, {"type": "error", "message": "Reconnecting... waiting for network"}),
        ],
    )
    def test_an_outage_is_a_failure_and_not_a_wrong_answer(self, ask, spec, event):
        with pytest.raises(RequestError):
            ask(spec, [event], sleep_s=300, timeout=4)


@pytest.mark.parametrize("spec", [CLAUDE, CODEX])
def test_a_missing_tool_comes_with_its_install_command(start, home, monkeypatch, spec):
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(InputError, match="npm install"):
        start(spec, no_sandbox=True)


def test_codexs_many_requests_are_not_priced_as_one_long_prompt(ask):
    usage = {"input_tokens": 2_000_000, "output_tokens": 40_000}
    reply = ask(f"{CODEX}:gpt-5.5", [{"type": "turn.completed", "usage": usage}])
    one_request = cost_of(ModelSettings("openai:gpt-5.5"), Usage(50_000, 1000), None)
    assert reply.cost == pytest.approx(40 * one_request)


def test_codexs_writes_to_the_cache_are_priced(ask):
    usage = {"input_tokens": 40_000, "cache_write_input_tokens": 40_000, "output_tokens": 0}
    events = [item("agent_message", "7"), {"type": "turn.completed", "usage": usage}]
    assert ask(f"{CODEX}:gpt-5.6-sol", events).cost == pytest.approx(0.25)


def test_a_crash_brings_its_cost_and_its_transcript(ask):
    with pytest.raises(RequestError) as caught:
        ask(CLAUDE, [assistant("So far."), *claude_error("Crashed", 500, cost=1.5)], exit_code=1)
    assert (caught.value.cost, caught.value.usage.output_tokens) == (1.5, 40)
    assert "So far." in (caught.value.workspace / "transcript.jsonl").read_text()


def test_a_crash_without_a_total_is_billed_for_each_message_once(ask):
    def said(number):
        usage = {"input_tokens": 1000, "output_tokens": 100}
        message = {
            "id": f"msg_{number}",
            "model": "claude-haiku-4-5",
            "content": [],
            "usage": usage,
        }
        return {"type": "assistant", "message": message}

    with pytest.raises(RequestError) as caught:
        ask(CLAUDE, [said(1), said(1), said(2)], exit_code=137)
    # A dollar for a million tokens in, and five out.
    assert (caught.value.usage, caught.value.cost) == (Usage(2000, 200), pytest.approx(0.003))


@pytest.mark.parametrize(
    ("spec", "events"),
    [
        (CLAUDE, [result("7", usage={"input_tokens": -1}, total_cost_usd="n/a")]),
        (CODEX, [item("agent_message", "7"), {"type": "turn.completed", "usage": None}]),
    ],
)
def test_a_reply_with_unusable_counts_is_kept_at_an_unknown_cost(ask, spec, events):
    reply = ask(spec, events)
    assert (reply.text, reply.usage, reply.cost) == ("7", None, None)


def test_a_turn_in_which_the_model_wrote_nothing_is_no_answer(ask):
    with pytest.raises(RequestError, match="without a word"):
        ask(CODEX, [{"type": "turn.completed", "usage": {"input_tokens": 0, "output_tokens": 0}}])
