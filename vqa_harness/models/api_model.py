"""What the models behind an HTTP API share: their settings, and the way of one call."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from vqa_harness.core.errors import (
    BlockedError,
    FatalError,
    ModelError,
    RequestError,
    TransientError,
    VideoRefusedError,
)
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models import faults, options
from vqa_harness.models.base import Connection, ModelSettings, Reply
from vqa_harness.models.endpoint import endpoint_of
from vqa_harness.models.faults import Failure
from vqa_harness.system.secrets import hide, scrub

log = logging.getLogger(__name__)

# A shorter key is a placeholder, and hiding it could garble an answer.
MIN_ECHOED_KEY_CHARS = 8

# A `blocked` turn was stopped by a filter, and a `broken` one by a fault that may pass.
Ending = Literal["ok", "truncated", "refused", "blocked", "broken"]
# What the model sent, and the server's reason why it stopped.
Turn = tuple[Reply, str | None]


@dataclass
class Bill:
    """The tokens that a server has reported for a call. They are paid, however it ends."""

    usage: Usage | None = None


@dataclass(frozen=True)
class Default:
    """A parameter that the user never gave. It is left out if the server has this complaint."""

    parameter: str
    complaint: str
    warning: str

    def is_refused(self, failure: Failure) -> bool:
        return failure.status in (400, 422) and bool(re.search(self.complaint, failure.text))


class ApiModel(ABC):
    """A subclass writes its API's requests and reads its replies.

    `endings` sorts the API's finish reasons. A turn that ends for any other is never scored.
    """

    concurrency = 16
    takes: tuple[str, ...] = ("base_url", "api_key_env", "temperature", "max_tokens")
    endings: Mapping[Ending, tuple[str | None, ...]]
    _client: Any = None

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        options.check_options(settings, connection, self.takes)
        self._endpoint = endpoint_of(settings, connection)
        self._defaults: list[Default] = []
        if connection.temperature_is_default:
            warning = (
                f"The server refuses the benchmark's temperature of {settings.temperature}, so "
                "its own applies. --temperature sets another."
            )
            self._defaults.append(Default("temperature", "temperature", warning))
        self._dropped: set[str] = set()
        self._warned: set[str] = set()
        filled, limits = self._resolve(settings)
        self.settings = replace(filled, base_url=self._endpoint.base_url)
        self.limits = replace(limits, max_images=settings.max_images or limits.max_images)

    @abstractmethod
    def _resolve(self, settings: ModelSettings) -> tuple[ModelSettings, MediaLimits]:
        """Check the settings, and fill in their defaults."""

    @abstractmethod
    def _parameters(self, request: Request) -> dict[str, Any]:
        """The settings in the API's own words. None stands for one that is not sent."""

    @abstractmethod
    def _post(self, request: Request, parameters: dict[str, Any], bill: Bill) -> Turn | Failure:
        """Make the request, and put its tokens on the bill before anything else is read."""

    def ask(self, request: Request) -> Reply:
        for name in self.settings.extra_body or {}:
            if (request.tools and name == "tools") or (request.system and "system" in name):
                raise FatalError(f"--extra-body must not set {name}. This run sets it.")
        bill = Bill()
        try:
            reply, reason = self._exchange(request, bill)
            reply = self._finished(replace(reply, usage=bill.usage), reason, request)
        except ModelError as error:
            error.billed(bill.usage)
            raise
        return self._without_keys(reply)

    def forget(self, video: Path) -> None:  # noqa: B027
        """Most APIs keep no copy."""

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _exchange(self, request: Request, bill: Bill) -> Turn:
        wanted = self._parameters(request).items()
        sent = {k: value for k, value in wanted if value is not None and k not in self._dropped}
        refused = []
        while isinstance(outcome := self._post(request, sent, bill), Failure):
            ours = (each for each in self._defaults if each.parameter in sent)
            if not (default := next((each for each in ours if each.is_refused(outcome)), None)):
                raise self._error(outcome, request, sent)
            refused.append(default)
            del sent[default.parameter]
        for default in refused:
            self._dropped.add(default.parameter)
            self._warn(default.warning)
        return outcome

    def _error(self, failure: Failure, request: Request, sent: dict[str, Any]) -> ModelError:
        parameters = options.merged(sent, self.settings.extra_body)
        error = faults.error_for(failure, self._endpoint, parameters)
        blames_video = failure.status in (400, 404, 415, 422, 500) and "video" in failure.text
        if (
            request.video
            and not failure.is_refusal
            and (blames_video or isinstance(error, RequestError))
        ):
            return VideoRefusedError(str(error).splitlines()[0])
        return error

    def _finished(self, reply: Reply, reason: str | None, request: Request) -> Reply:
        """The reply with its status, if the turn is known to be the model's own."""
        kinds = {each: kind for kind, reasons in self.endings.items() for each in reasons}
        ending, why = kinds.get(reason), faults.brief(f"finish reason {reason}", self._endpoint)
        if ending is None:
            raise RequestError(f"The model is not known to have finished its reply ({why}).")
        if ending == "blocked":
            raise BlockedError(f"The server's content filter stopped the reply ({why}).")
        if ending == "broken":
            raise TransientError(f"The server's turn ended before the reply did ({why}).")
        if ending != "ok":
            # The calls of a turn that was cut short may be incomplete.
            return replace(reply, status=ending, tool_calls=(), state=None)
        wrote = reply.reasoning or (reply.usage and reply.usage.output_tokens)
        if not (reply.text.strip() or reply.tool_calls or (reason and wrote)):
            raise RequestError(f"The server sent no reply, and no sign that the model ran ({why}).")
        return reply

    def _without_keys(self, reply: Reply) -> Reply:
        keys = [key for key in self._endpoint.secrets if len(key) >= MIN_ECHOED_KEY_CHARS]
        calls = (replace(call, **hide(vars(call), keys)) for call in reply.tool_calls)
        return replace(
            reply,
            text=scrub(reply.text, keys),
            reasoning=reply.reasoning and scrub(reply.reasoning, keys),
            tool_calls=tuple(calls),
            # A signature may be shaped like a key by chance, and must come through whole.
            state=hide(reply.state, keys),
        )

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)
