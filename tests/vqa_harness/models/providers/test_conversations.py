"""Conversations with tools, through each real SDK, against each API's own rules."""

import json
from dataclasses import replace

import pytest
from PIL import Image

from tests.support.model_apis import Say
from tests.support.providers import (
    ANTHROPIC,
    APIS,
    GEMINI,
    OPENAI,
    PICTURE,
    REQUEST,
    RESPONSES,
    exchange,
)
from vqa_harness.core.errors import FatalError, RequestError
from vqa_harness.core.message import Message, Tool, ToolCall
from vqa_harness.media.pictures import encode

BOX = {"type": "object", "properties": {"box": {"type": "array", "items": {"type": "number"}}}}
ASKED = replace(REQUEST, system="Look closely.", tools=(Tool("zoom", "Enlarge a part.", BOX),))
ZOOM = ("zoom", {"box": [0, 0, 8, 8]})
STEPS = [
    Say("Let me look.", reasoning="It is small.", calls=[ZOOM]),
    Say("", calls=[("zoom", {"box": [1, 1, 4, 4]}), ("zoom", {})]),
    Say("Red."),
]
GEMINI_2 = replace(GEMINI, spec="gemini:gemini-2.5-flash")


def went_on(request, reply, keep_state=True):
    """The next request, with the reply's state as it comes back from disk."""
    state = json.loads(json.dumps(reply.state)) if keep_state else None
    turns = [*request.turns, replace(reply.message, state=state)]
    for call in reply.tool_calls:
        crop = encode(Image.new("RGB", (10 + len(turns), 10)), "png")
        turns.append(Message("tool", f"Crop {len(turns)}.", (crop,), answers=call))
    return replace(request, turns=tuple(turns))


def converse(provider, steps=STEPS, keep_state=True):
    """Each turn has a new model and a new server, as after a kill."""
    request, replies = ASKED, []
    for _ in steps:
        with (
            provider.server(provider.turn_by_turn(*steps), needs_state=keep_state) as server,
            provider.started(server) as model,
        ):
            replies.append(model.ask(request))
        request = went_on(request, replies[-1], keep_state)
    return replies, provider.api.turns_of(server.requests[0])


@pytest.mark.parametrize("keep_state", [True, False])
@pytest.mark.parametrize("provider", [*APIS, GEMINI_2], ids=lambda each: each.spec)
def test_three_turns_carry_calls_results_and_pictures(provider, keep_state):
    replies, turns = converse(provider, keep_state=keep_state)
    assert [(each.text, each.status) for each in replies] == [(s.text, "ok") for s in STEPS]
    calls = [call for reply in replies for call in reply.tool_calls]
    assert [(call.name, call.arguments) for call in calls] == [*STEPS[0].calls, *STEPS[1].calls]
    assert len({call.id for call in calls} - {""}) == 3
    said = {
        role: [turn.text for turn in turns if turn.role == role]
        for role in ("system", "assistant", "tool")
    }
    assert said == {
        "system": ["Look closely."],
        "assistant": ["Let me look.", ""],
        "tool": ["Crop 1.", "Crop 3.", "Crop 4."],
    }
    holder = "user" if provider in (OPENAI, GEMINI_2) else "tool"
    pictures = [(turn.role, image.width) for turn in turns for image in turn.images]
    assert pictures == [("user", PICTURE.width), (holder, 11), (holder, 13), (holder, 14)]


@pytest.mark.parametrize("fault", ["no state", "no result", "another id"])
def test_the_stand_in_refuses_a_broken_history(provider, fault):
    reply, _ = exchange(provider, STEPS[0], request=ASKED)
    said, result = went_on(ASKED, reply, keep_state=fault != "no state").turns
    turns = {
        "no state": (said, result),
        "no result": (said, Message("user", "Go on.")),
        "another id": (said, replace(result, answers=ToolCall("pan", {}, "other"))),
    }
    with pytest.raises(RequestError, match="HTTP 400"):
        exchange(provider, "A", request=replace(ASKED, turns=turns[fault]))


def test_claudes_thinking_is_bound_to_the_pictures_before_it():
    request = went_on(ASKED, exchange(ANTHROPIC, STEPS[0], request=ASKED)[0])
    with pytest.raises(RequestError, match="invalid signature"):
        exchange(ANTHROPIC, "A", request=replace(request, pictures=()))


def test_arguments_that_are_not_json_are_kept_as_text_and_the_talk_goes_on(provider):
    steps = [Say("", calls=[("zoom", '{"box": [1, ')]), Say("Red.")]
    replies, _ = converse(provider, steps, keep_state=provider is not GEMINI)
    assert [call.arguments for call in replies[0].tool_calls] == ['{"box": [1, ']
    assert replies[1].text == "Red."


def test_a_turn_that_is_cut_off_makes_no_call(provider):
    reply, _ = exchange(provider, replace(STEPS[0], ending="cut"), request=ASKED)
    assert (reply.status, reply.tool_calls) == ("truncated", ())


@pytest.mark.parametrize(
    ("provider", "name", "value"),
    [
        (OPENAI, "tool_choice", "none"),
        (RESPONSES, "tool_choice", "none"),
        (ANTHROPIC, "tool_choice", {"type": "none"}),
        (GEMINI, "toolConfig", {"functionCallingConfig": {"mode": "NONE"}}),
    ],
    ids=str,
)
def test_a_model_that_must_answer_is_told_of_its_tools_but_may_call_none(provider, name, value):
    reply, first = exchange(provider, STEPS[0], request=ASKED)
    turns = (*went_on(ASKED, reply).turns, Message("user", "Answer now."))
    _, last = exchange(provider, "A", request=replace(ASKED, turns=turns, must_answer=True))
    assert first.requests[0].get(name) != last.requests[0][name] == value
    assert "Enlarge a part." in json.dumps(last.requests[0]["tools"])
    assert provider.api.turns_of(last.requests[0])[-1].text == "Answer now."


@pytest.mark.parametrize(
    ("provider", "name", "alone", "with_tools"),
    [
        (ANTHROPIC, "cache_control", None, {"type": "ephemeral"}),
        (RESPONSES, "prompt_cache_options", {"mode": "explicit"}, None),
    ],
    ids=str,
)
def test_the_prompt_is_cached_only_in_a_loop_with_tools(provider, name, alone, with_tools):
    assert exchange(provider, "A")[1].requests[0].get(name) == alone
    reply, server = exchange(provider, Say(cached_tokens=30, cache_write_tokens=60), request=ASKED)
    assert server.requests[0].get(name) == with_tools
    usage = reply.usage
    assert (usage.input_tokens, usage.cached_tokens, usage.cache_write_tokens) == (100, 30, 60)


def test_an_extra_body_cannot_replace_the_system_prompt():
    with pytest.raises(FatalError, match="must not set system"):
        exchange(ANTHROPIC, "A", request=ASKED, extra_body={"system": "Guess."})
