"""The interface between the runner and a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from vqa_harness.core.message import Message, ToolCall
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.image_tokens import UNDOCUMENTED


@dataclass(frozen=True)
class ModelSettings:
    """Everything about a model that can change its answers. None means "not set".

    `api` is which of OpenAI's two APIs is spoken: "responses" or "chat".
    """

    spec: str
    base_url: str | None = None
    effort: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    extra_body: Mapping[str, Any] | None = None
    max_images: int | None = None
    dtype: str | None = None
    agent_command: str | None = None
    no_sandbox: bool = False
    api: str | None = None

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

    api_key_env: str | None = None
    timeout: float | None = None
    device: str | None = None
    trust_remote_code: bool = False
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
