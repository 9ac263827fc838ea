"""Who answers: a model, the user's own function, or a blind baseline."""

import asyncio
import inspect
import threading
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, Protocol

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, ModelError, RequestError, unknown_name
from vqa_harness.core.item import Item
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import Connection, Model, ModelSettings, Reply
from vqa_harness.models.prices import Price, cost_of
from vqa_harness.models.registry import open_model
from vqa_harness.runs.options import ModelOptions
from vqa_harness.system.secrets import without_secrets

BASELINES = ("random", "constant")


@dataclass(frozen=True)
class Question:
    """One attempt to make. Only a baseline sees more of it than the request."""

    item: Item
    request: Request
    repeat: int
    rotation: int


class Contestant(Protocol):
    @property
    def settings(self) -> ModelSettings: ...

    @property
    def limits(self) -> MediaLimits | None:
        """None for a contestant that never looks at the media."""

    @property
    def concurrency(self) -> int: ...

    @property
    def is_priced(self) -> bool:
        """Whether replies can be expected to come with a cost."""

    def start(self, items: Iterable[Item]) -> None:
        """`items` are all those of the run, read only if they are iterated."""

    def answer(self, question: Question) -> Reply:
        """The reply, with its cost if that is known."""

    def close(self) -> None: ...


def open_contestant(
    benchmark: Benchmark[Any], options: ModelOptions, settings: ModelSettings
) -> Contestant:
    if options.function:
        if options.price or options.max_cost is not None:
            raise InputError("A function reports no tokens, so price and max_cost do not apply.")
        _refuse_settings(replace(settings, max_images=None), options.connection, "a function")
        return _Asked(_Function(options.function, settings), None, priced=False)
    if settings.provider == "baseline":
        if settings.name not in BASELINES:
            raise unknown_name("model", settings.spec, [f"baseline:{name}" for name in BASELINES])
        _refuse_settings(settings, options.connection, "a baseline")
        return _Baseline(benchmark, settings)
    if not options.temperature_given:
        settings = replace(settings, temperature=benchmark.temperature(settings))
    model = open_model(settings, options.connection)
    known = cost_of(model.settings, Usage(1, 1), options.price) is not None
    return _Asked(model, options.price, priced=known or settings.provider == "agent")


def _refuse_settings(settings: ModelSettings, connection: Connection, kind: str) -> None:
    for given, plain in ((settings, ModelSettings(settings.spec)), (connection, Connection())):
        for name, value in vars(given).items():
            if value != getattr(plain, name):
                raise InputError(f"{name} does not apply to {kind}. Leave it out.")


class _Asked:
    def __init__(self, model: Model, price: Price | None, priced: bool) -> None:
        self._model, self._price, self.is_priced = model, price, priced
        self.settings, self.limits = model.settings, model.limits
        self.concurrency = model.concurrency

    def start(self, items: Iterable[Item]) -> None:
        self._model.start()

    def answer(self, question: Question) -> Reply:
        reply = self._model.ask(question.request)
        if reply.usage and (reply.cost is None or self._price):
            return replace(reply, cost=cost_of(self.settings, reply.usage, self._price))
        return reply

    def close(self) -> None:
        self._model.close()


class _Function:
    """An async function runs on one loop of ours, so that it works inside a notebook too."""

    concurrency = 1

    def __init__(self, function: Callable[[Request], Any], settings: ModelSettings) -> None:
        self._function, self.settings = function, settings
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
            text = self._function(request)
            if inspect.isawaitable(text) and self._loop:
                text = asyncio.run_coroutine_threadsafe(_awaited(text), self._loop).result()
        except ModelError:
            raise
        except Exception as error:
            raise RequestError(without_secrets(f"{type(error).__name__}: {error}")) from error
        if not isinstance(text, str | None):
            raise InputError(f"The function must return text, not {type(text).__name__}.")
        return Reply(text or "")

    def forget(self, video: Path) -> None:
        """A function gets frames."""

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


class _Baseline:
    limits = None
    concurrency = 1
    is_priced = True

    def __init__(self, benchmark: Benchmark[Any], settings: ModelSettings) -> None:
        self._benchmark, self.settings = benchmark, settings
        self._commonest: dict[str, str] = {}

    def start(self, items: Iterable[Item]) -> None:
        if self.settings.name == "constant":
            counts: dict[str, Counter[str]] = defaultdict(Counter)
            for item in items:
                counts[self._part_of(item)][item.answer] += 1
            self._commonest = {
                part: max(sorted(c), key=c.__getitem__) for part, c in counts.items()
            }

    def answer(self, question: Question) -> Reply:
        item = question.item
        if self.settings.name == "constant":
            answer = self._commonest[self._part_of(item)]
        else:
            rng = Random(f"{item.id} {question.repeat} {question.rotation}")
            answer = self._benchmark.guess(item, rng)
        return Reply(self._benchmark.format_answer(answer), cost=0.0)

    def close(self) -> None:
        """A baseline holds nothing."""

    def _part_of(self, item: Item) -> str:
        return item.groups[self._benchmark.breakdowns[1]]
