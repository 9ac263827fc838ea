"""The user's own Python function as a model: given itself, or as `python:MODULE:FUNCTION`."""

import asyncio
import inspect
import pkgutil
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from vqa_harness.core.errors import FatalError, InputError, ModelError, RequestError, unknown_name
from vqa_harness.core.message import ToolCall
from vqa_harness.core.options import number, whole
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import ModelSettings, Reply
from vqa_harness.models.turns import tool_call
from vqa_harness.system.secrets import without_secrets

_FIELDS = ("text", "usage", "cost", "reasoning", "tool_calls")


def import_callable(name: str) -> Callable[..., Any]:
    """What `MODULE:NAME` names. As with `python -m`, the module may be in the current folder."""
    if not {"", str(Path.cwd())} & set(sys.path):
        sys.path.insert(0, str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name.replace(".py:", ":"))
    except Exception as error:
        cause = without_secrets(f"{type(error).__name__}: {error}")
        raise InputError(f"Cannot import {name!r} as MODULE:FUNCTION. {cause}") from None
    if not callable(found):
        raise InputError(f"{name} is not a function. Give MODULE:FUNCTION.")
    return found  # type: ignore[no-any-return]


class FunctionModel:
    """An async function runs on one loop of ours, so that it works inside a notebook too."""

    concurrency = 1

    def __init__(self, settings: ModelSettings, function: Callable[[Request], Any] | None) -> None:
        self._function, self.settings = function or import_callable(settings.name), settings
        self.limits = MediaLimits(settings.max_images or MediaLimits.max_images)
        self._loop: asyncio.AbstractEventLoop | None = None

    def start(self) -> None:
        self._loop = loop = asyncio.new_event_loop()

        def serve() -> None:
            loop.run_forever()
            loop.close()

        threading.Thread(target=serve, daemon=True).start()

    def ask(self, request: Request) -> Reply:
        try:
            result = self._function(request)
            if inspect.isawaitable(result) and self._loop:
                result = asyncio.run_coroutine_threadsafe(_awaited(result), self._loop).result()
        except ModelError:
            raise
        except Exception as error:
            raise RequestError(without_secrets(f"{type(error).__name__}: {error}")) from error
        return _reply(result if isinstance(result, Mapping) else {"text": result})

    def forget(self, video: Path) -> None:
        """A function is sent no video."""

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


def _reply(result: Mapping[str, Any]) -> Reply:
    for name in result.keys() - set(_FIELDS):
        raise unknown_name("field of the function's result", name, _FIELDS)
    text, reasoning, cost = result.get("text"), result.get("reasoning"), result.get("cost")
    for value in (text, reasoning):
        if not isinstance(value, str | None):
            raise InputError(f"The function must return text, not {type(value).__name__}.")
    try:
        calls = tuple(map(_tool_call, result.get("tool_calls") or ()))
    except (TypeError, KeyError):
        raise FatalError('A tool call must be a dict with "name" and "arguments".') from None
    return Reply(
        text or "",
        reasoning=reasoning,
        usage=_usage(result["usage"]) if result.get("usage") else None,
        cost=None if cost is None else number()("cost", cost),
        tool_calls=calls,
    )


def _tool_call(call: Mapping[str, Any]) -> ToolCall:
    return tool_call(call["name"], call["arguments"], call.get("id"))


def _usage(usage: Any) -> Usage:
    """From a dict or an SDK's usage object, under our names or those of Chat Completions."""
    counts = usage if isinstance(usage, Mapping) else getattr(usage, "__dict__", {})
    sent, written = (
        whole(0)(f"usage's {ours}", counts.get(ours, counts.get(theirs)))
        for ours, theirs in (
            ("input_tokens", "prompt_tokens"),
            ("output_tokens", "completion_tokens"),
        )
    )
    return Usage(sent, written)
