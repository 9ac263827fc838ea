"""What holds for every API, through its real SDK."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.model_apis import Fault, Say
from tests.support.providers import GEMINI, REQUEST, exchange, opened, started
from vqa_harness.core.errors import (
    BlockedError,
    FatalError,
    InputError,
    ModelError,
    RequestError,
    TransientError,
)
from vqa_harness.core.usage import Usage

KEY = "made-up-key-0123456789"


def fault_from(provider, step, **options):
    with (
        provider.server(step) as server,
        provider.started(server, **options) as model,
        pytest.raises((TransientError, RequestError, FatalError)) as caught,
    ):
        model.ask(REQUEST)
    assert len(server.requests) == 1, "the SDK must not retry by itself"
    return caught.value


def test_a_reply_brings_its_text_reasoning_and_billed_tokens(provider):
    counts = {
        "input_tokens": 900,
        "output_tokens": 70,
        "reasoning_tokens": 60,
        "cached_tokens": 800,
    }
    reply, _ = exchange(provider, Say("Red, 红.", reasoning="Let me look.", **counts))
    assert (reply.text, reply.status, reply.reasoning) == ("Red, 红.", "ok", "Let me look.")
    assert reply.usage == Usage(**counts)


@pytest.mark.parametrize(
    ("text", "ending", "status"),
    [
        ("", "done", "ok"),
        ("The ans", "cut", "truncated"),
        ("", "cut", "truncated"),
        ("I cannot help.", "refused", "refused"),
    ],
)
def test_empty_cut_off_and_refused_replies_are_replies(provider, text, ending, status):
    reply, _ = exchange(provider, Say(text, ending))
    # Gemini does not mark a refusal.
    status = "ok" if (provider, ending) == (GEMINI, "refused") else status
    assert (reply.text, reply.status, reply.usage.output_tokens) == (text, status, 10)


@pytest.mark.parametrize(
    "fault",
    [
        Fault(500),
        Fault(529),
        Fault(502, body=b"<html>Bad gateway</html>"),
        Fault(drop=True),
        Fault(cut=True),
        Fault(200, body=b"<html>Please sign in</html>"),
        Fault(200, body=b""),
        Fault(200, body={}),
        Fault(200, body=[1]),
        Fault(200, body={"choices": [], "candidates": []}),
        Fault(200, body={"choices": [{"message": {}}], "candidates": [{}]}),
    ],
    ids=lambda fault: f"{fault.status}-{fault.drop}-{fault.cut}-{fault.body}",
)
def test_server_faults_and_malformed_bodies_are_worth_another_try(provider, fault):
    assert type(fault_from(provider, fault)) is TransientError


def test_a_rate_limit_is_worth_another_try(provider):
    assert type(fault_from(provider, provider.api.RATE_LIMIT)) is TransientError


def test_a_time_out_is_worth_another_try_and_names_its_option(provider):
    error = fault_from(provider, Say(delay=60), timeout=0.5)
    assert type(error) is TransientError
    assert "--timeout" in str(error)


def test_the_wait_that_a_server_asks_for_is_passed_on(provider):
    assert fault_from(provider, Fault(429, headers={"Retry-After": "7"})).retry_after_s == 7


@pytest.mark.parametrize(
    ("name", "advice"),
    [("SPENT_QUOTA", "quota is spent"), ("BAD_KEY", "--api-key-env"), ("UNKNOWN_MODEL", "name")],
)
def test_faults_that_hold_for_every_item_are_fatal(provider, name, advice):
    error = fault_from(provider, getattr(provider.api, name))
    assert type(error) is FatalError
    assert advice in str(error).splitlines()[1]


def test_a_refused_setting_is_fatal(provider):
    fault = Fault(400, "custom_knob: must be below 1")
    assert type(fault_from(provider, fault, extra_body={"custom_knob": 5})) is FatalError


@pytest.mark.parametrize("fault", [Fault(400, "Could not process image"), Fault(413, "Too large")])
def test_a_refused_item_fails_alone(provider, fault):
    assert type(fault_from(provider, fault)) is RequestError


def test_a_key_that_the_server_repeats_is_hidden(provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    error = fault_from(provider, Fault(401, f"Wrong key {KEY}."), api_key_env="MY_KEY")
    assert "Wrong key [hidden]" in str(error)
    assert error.__cause__ is error.__context__ is None


def test_a_proxy_on_this_machine_gets_the_providers_key(provider, monkeypatch):
    monkeypatch.setenv(provider.key_variable, KEY)
    _, server = exchange(provider, "A")
    assert KEY in server.headers[0][provider.key_header]


def test_the_providers_key_stays_away_from_another_server(provider, monkeypatch):
    monkeypatch.setattr("vqa_harness.models.endpoint.is_on_this_machine", lambda url: False)
    for name in (provider.key_variable, "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, KEY)
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, f"Authorization: Bearer {KEY}\nX-Gateway-Key: {KEY}")
    _, server = exchange(provider, "A")
    assert KEY not in f"{server.headers}{server.paths}{server.requests}"


def test_a_named_key_is_sent_without_stray_spaces(provider, monkeypatch):
    monkeypatch.setenv(provider.key_variable, f" {KEY}\r\n")
    _, server = exchange(provider, "A", api_key_env=provider.key_variable)
    assert server.headers[0][provider.key_header].removeprefix("Bearer ") == KEY


def test_the_sdks_own_variable_sets_the_server_and_is_recorded(provider, monkeypatch):
    monkeypatch.setenv(provider.key_variable, KEY)
    with provider.server("A") as server:
        monkeypatch.setenv(provider.url_variable, server.url)
        with started(provider.spec) as model:
            model.ask(REQUEST)
    assert model.settings.base_url == server.url
    assert KEY in server.headers[0][provider.key_header]


def test_secrets_in_the_address_reach_the_server_and_no_message(provider):
    with provider.server(Fault(500, "No luck with secret-in-query")) as server:
        url = server.url.replace("//", "//me:secret-password@") + "?token=secret-in-query"
        with started(provider.spec, base_url=url) as model, pytest.raises(TransientError) as caught:
            model.ask(REQUEST)
    assert server.paths[0].endswith("?token=secret-in-query")
    assert "secret" not in str(caught.value)


def test_a_missing_key_stops_the_start_but_not_a_dry_run(provider):
    model = opened(provider.spec)
    with pytest.raises(InputError, match=f"{provider.key_variable} is not set"):
        model.start()


@pytest.mark.slow
def test_hundreds_of_requests_can_be_in_flight_together(provider):
    count = 200
    all_here = threading.Barrier(count, timeout=120)

    def reply(body):
        all_here.wait()
        return "A"

    with (
        provider.server(reply) as server,
        provider.started(server) as model,
        ThreadPoolExecutor(count) as pool,
    ):
        assert [each.text for each in pool.map(model.ask, [REQUEST] * count)] == ["A"] * count


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "step",
    [
        Say("", output_tokens=0),
        Say("", None),
        Say("The answer is A, or", "cancelled"),
        Say("The answer is A, or", "pause_turn"),
        Say("The answer is A, or", "MALFORMED_RESPONSE"),
        Say("The answer is A, or", "filtered"),
    ],
    ids=lambda step: str(step.ending),
)
def test_a_turn_not_known_to_be_finished_fails_alone_and_is_billed(provider, step):
    error = fault_from(provider, step)
    assert isinstance(error, RequestError | TransientError)
    assert error.usage == Usage(100, step.output_tokens)


def test_a_gateways_filter_is_no_refusal_of_the_model(provider):
    fault = Fault(400, "The prompt was filtered (content_filter).", "content_filter")
    assert type(fault_from(provider, fault)) is BlockedError


@pytest.mark.parametrize("count", [-1, "many", 1e300, [3]], ids=str)
def test_a_reply_with_unusable_counts_is_kept_at_an_unknown_cost(provider, count):
    reply, _ = exchange(provider, Say("B", bad_count=count))
    assert (reply.text, reply.status, reply.usage) == ("B", "ok", None)


@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, "This model's maximum context length is 8192 tokens. The prompt has 9000."),
        Fault(500, "The request exceeds the available context size."),
        Fault(400, "Your request exceeded model token limit: 8192 (max_tokens)."),
    ],
    ids=lambda fault: fault.message[:20],
)
def test_a_prompt_above_the_context_fails_its_item_alone(provider, fault):
    with pytest.raises(ModelError) as caught:
        exchange(provider, fault)
    assert type(caught.value) is RequestError


def test_a_call_where_no_tool_was_offered_is_reported_as_one(provider):
    reply, _ = exchange(provider, Say("", calls=[("click", {"x": 1})]))
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("click", {"x": 1})]


@pytest.mark.parametrize("url", ["", " "])
def test_an_empty_address_does_not_select_the_provider(provider, url):
    with pytest.raises(InputError, match="--base-url is empty"):
        opened(provider.spec, base_url=url)


def test_our_temperature_is_dropped_where_it_is_refused_but_never_the_users(provider, caplog):
    def only_one(body):
        refused = "temperature" in body.get("generationConfig", body)
        return Fault(400, "invalid temperature: only 1 is allowed") if refused else "A"

    spec, options = provider.spec.partition(":")[0] + ":kimi", {"temperature": 0.2}
    with provider.server(only_one) as server:
        with provider.started(server, spec, temperature_is_default=True, **options) as model:
            assert [model.ask(REQUEST).text for _ in range(2)] == ["A", "A"]
        assert len(server.requests) == 3
        assert caplog.text.count("refuses the benchmark's temperature of 0.2") == 1
        with provider.started(server, spec, **options) as model, pytest.raises(FatalError):
            model.ask(REQUEST)


def test_keys_that_a_reply_repeats_are_hidden_in_all_of_it(provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    echo = f"B, by {KEY} and made-up-token."
    step = Say(echo, reasoning=echo, calls=[("note", {"text": echo})])
    options = {"api_key_env": "MY_KEY", "extra_body": {"token": "made-up-token"}}
    reply, _ = exchange(provider, step, **options)
    assert reply.text == "B, by [hidden] and [hidden]."
    assert "made-up" not in str(vars(reply))
    assert "made-up" not in str(fault_from(provider, Fault(500, echo), **options))
