"""What the models behind an HTTP API share: their settings, and the way of one call."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from vqa_harness.core.errors import FatalError, ModelError, TransientError
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.models import faults, options
from vqa_harness.models.base import Connection, ModelSettings, Reply
from vqa_harness.models.endpoint import endpoint_of
from vqa_harness.models.faults import Failure

log = logging.getLogger(__name__)

Ending = Literal["ok", "truncated", "refused", "broken"]
# What the model sent, and the server's reason why it stopped.
Turn = tuple[Reply, str | None]


@dataclass(frozen=True)
class Default:
    """A parameter that the user never gave. It is left out if the server has this complaint."""

    parameter: str
    complaint: str
    warning: str

    def is_refused(self, failure: Failure) -> bool:
        return failure.status in (400, 422) and bool(re.search(self.complaint, failure.text))


class ApiModel(ABC):
    """A subclass writes its API's requests and reads its replies. `endings` sorts their reasons."""

    concurrency = 16
    takes: tuple[str, ...] = ("base_url", "api_key_env", "temperature", "max_tokens")
    endings: Mapping[Ending, tuple[str | None, ...]]
    _client: Any = None

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        options.check_options(settings, connection, self.takes)
        self._endpoint = endpoint_of(settings, connection)
        self._defaults: list[Default] = []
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
    def _post(self, request: Request, parameters: dict[str, Any]) -> Turn | Failure: ...

    def ask(self, request: Request) -> Reply:
        for name in self.settings.extra_body or {}:
            if (request.tools and name == "tools") or (request.system and "system" in name):
                raise FatalError(f"--extra-body must not set {name}. This run sets it.")
        wanted = self._parameters(request).items()
        sent = {k: value for k, value in wanted if value is not None and k not in self._dropped}
        refused = []
        while isinstance(outcome := self._post(request, sent), Failure):
            if outcome.is_refusal:
                return faults.FILTERED
            ours = (each for each in self._defaults if each.parameter in sent)
            if not (default := next((each for each in ours if each.is_refused(outcome)), None)):
                raise self._error(outcome, request, sent)
            refused.append(default)
            del sent[default.parameter]
        for default in refused:
            self._dropped.add(default.parameter)
            self._warn(default.warning)
        return self._finished(*outcome)

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _error(self, failure: Failure, request: Request, sent: dict[str, Any]) -> ModelError:
        parameters = options.merged(sent, self.settings.extra_body)
        return faults.error_for(failure, self._endpoint, parameters)

    def _finished(self, reply: Reply, reason: str | None) -> Reply:
        kinds = {each: kind for kind, reasons in self.endings.items() for each in reasons}
        ending = kinds.get(reason, "ok")
        if ending == "broken":
            raise TransientError(f"The server's turn ended before the reply did ({reason}).")
        # The calls of a turn that was cut short may be incomplete.
        return reply if ending == "ok" else replace(reply, status=ending, tool_calls=(), state=None)

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)
