"""The interface between the runner and a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_TIMEOUT_S
from vqa_harness.core.message import Message, ToolCall
from vqa_harness.core.options import number, one_of, option, whole
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.image_tokens import UNDOCUMENTED


def _effort(name: str, value: object) -> str:
    return str(value).lower()


def _temperature(name: str, value: object) -> float | None:
    return None if str(value).lower() == "none" else float(number()(name, value))


def _extra_body(name: str, value: object) -> Mapping[str, Any] | None:
    from vqa_harness.data.tables import parse_json

    try:
        body = parse_json(value) if isinstance(value, str) else value
    except InputError as error:
        raise InputError(f"extra_body is not JSON: {error}") from None
    if not isinstance(body, Mapping | None):
        raise InputError('extra_body must be a JSON object, such as {"top_p": 0.9}.')
    return body or None


@dataclass(frozen=True)
class ModelSettings:
    """Everything about a model that can change its answers. None means "not set"."""

    spec: str
    base_url: str | None = option(None, "The address of another server than the provider's.", "URL")
    effort: str | None = option(
        None, "Reasoning effort. A list, as low,high, sweeps.", "LEVEL", _effort, sweeps=True
    )
    temperature: float | None = option(
        None, "A number, or none to leave it unset.", "T", _temperature
    )
    max_tokens: int | None = option(
        None, "The limit on a reply, reasoning included.", "N", whole(1)
    )
    extra_body: Mapping[str, Any] | None = option(
        None, "More fields for each request.", "JSON", _extra_body
    )
    max_images: int | None = option(None, "How many images a request may hold.", "N", whole(1))
    dtype: str | None = option(None, "For hf: models, such as bfloat16.")
    agent_command: str | None = option(None, "For agent:custom. It prints its reply.", "CMD")
    no_sandbox: bool = option(False, "Run an agent without a sandbox. The run records it.")
    api: str | None = option(
        None, "Which of OpenAI's APIs to speak.", "responses|chat", one_of("responses", "chat")
    )

    @property
    def provider(self) -> str:
        return self.spec.partition(":")[0]

    @property
    def name(self) -> str:
        return self.spec.partition(":")[2]


@dataclass(frozen=True)
class Connection:
    """How a model is reached. These may change when a run resumes.

    With `temperature_is_default`, the user gave none, and a server that refuses ours gets none.
    """

    api_key_env: str | None = option(None, "The variable that holds the key.", "NAME")
    timeout: float | None = option(
        None, "Time limit of a request.", "SECONDS", number(MAX_TIMEOUT_S)
    )
    device: str | None = option(None, "For hf: models, such as cuda:1.")
    trust_remote_code: bool = option(False, "Let an hf: model run its own code.")
    temperature_is_default: bool = False


@dataclass(frozen=True)
class Reply:
    """A turn that the model is known to have ended. Anything else is a `ModelError`.

    `truncated` is a reply cut off by a limit on tokens, time or output; `refused` is the model
    declining to answer. `cost` is in US dollars, from models that report their own. `workspace`
    is a temporary folder of an agent's transcript and files, which the caller moves or deletes.
    `state` is as in `Message`.
    """

    text: str
    status: Literal["ok", "truncated", "refused"] = "ok"
    reasoning: str | None = field(default=None, repr=False)
    usage: Usage | None = None
    cost: float | None = None
    workspace: Path | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    state: Any = field(default=None, repr=False)

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, tool_calls=self.tool_calls, state=self.state)


class Model(Protocol):
    """Making one checks its settings. It needs no key, network or weights until `start`."""

    @property
    def settings(self) -> ModelSettings:
        """The settings with the defaults filled in."""

    @property
    def limits(self) -> MediaLimits: ...

    @property
    def concurrency(self) -> int:
        """How many requests to have in flight unless the user says otherwise."""

    def start(self) -> None:
        """Read the key, or load the weights. Raises `InputError`."""

    def ask(self, request: Request) -> Reply:
        """Make one attempt, from any thread. Raises a `ModelError` that holds no key."""

    def forget(self, video: Path) -> None:
        """Delete the provider's copy of a video, once no request is using it."""

    def close(self) -> None:
        """Free what the model holds, and end any process of a request still in flight."""


@dataclass(frozen=True)
class Traits:
    """What is known of a model by its name and settings.

    `takes_temperature` is False where the protocol leaves it unset or the model refuses one.
    `image_tokens` takes a width and a height. `video_tokens_per_s` is for pictures and for sound;
    without a documented rule it is Gemini 3's.
    """

    known: bool
    reasoning: bool
    takes_temperature: bool
    image_tokens: Callable[[int, int], int] = field(default=UNDOCUMENTED.tokens, compare=False)
    video_tokens_per_s: tuple[int, int] = field(default=(70, 25), compare=False)


@dataclass(frozen=True)
class Service:
    """A provider's own API, and the variables that its SDK reads. Its address finds its prices."""

    url: str
    url_variable: str
    key_variables: tuple[str, ...]


@dataclass(frozen=True)
class Provider:
    """All that the harness knows of one kind of model spec.

    `traits` takes a name in lower case, and whether reasoning was turned on or off. It gives None
    for another maker's model.
    """

    open: Callable[[ModelSettings, Connection], Model]
    service: Service | None = None
    traits: Callable[[str, bool | None], Traits | None] | None = None
    is_free: bool = False
