"""Solvers turn a question into a reply: by asking a model, or as a baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, Protocol

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, VideoRefusedError, unknown_name
from vqa_harness.core.item import Item
from vqa_harness.core.options import declared
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import Connection, Model, ModelSettings, Reply
from vqa_harness.models.priced import PricedModel
from vqa_harness.models.providers.function import FunctionModel
from vqa_harness.models.registry import open_model
from vqa_harness.models.traits import protocol_temperature
from vqa_harness.runs.attempts import AttemptLog, Question
from vqa_harness.runs.looking import look_and_answer
from vqa_harness.runs.options import ModelOptions

# These say what they cost themselves, if at all, so their tokens cannot be estimated.
SELF_PRICED = ("agent", "function", "python")


class Solver(Protocol):
    @property
    def settings(self) -> ModelSettings: ...

    @property
    def limits(self) -> MediaLimits | None:
        """None for a solver that never looks at the media."""

    @property
    def concurrency(self) -> int: ...

    def start(self, items: Iterable[Item]) -> None:
        """`items` are all those of the run, read only if they are iterated."""

    def solve(self, question: Question, log: AttemptLog) -> Reply:
        """The reply to judge. Every paid call is made through `log`."""

    def forget(self, video: Path) -> None:
        """No further question holds this video."""

    def close(self) -> None: ...


def open_solver(benchmark: Benchmark[Any], options: ModelOptions) -> Solver:
    settings = options.settings
    if settings.provider != "baseline":
        return ModelSolver(open_priced(options, benchmark.temperatures))
    if settings.name not in benchmark.baselines:
        raise unknown_name("model", settings.spec, [f"baseline:{n}" for n in benchmark.baselines])
    _refuse_settings(settings, options.connection, "a baseline")
    return Baseline(benchmark, settings)


def open_priced(
    options: ModelOptions, temperatures: tuple[float, float] | None = None
) -> PricedModel:
    """The model that the options name. `temperatures` are the protocol's, as in `Benchmark`."""
    settings, connection = options.settings, options.connection
    model: Model
    if options.function or settings.provider == "python":
        _refuse_settings(replace(settings, max_images=None), connection, "a function")
        model = FunctionModel(settings, options.function)
    else:
        usual = protocol_temperature(settings, temperatures)
        if usual is not None and not options.temperature_given:
            settings = replace(settings, temperature=usual)
            connection = replace(connection, temperature_is_default=True)
        model = open_model(settings, connection)
    priced = PricedModel(model, options.price)
    is_priced = settings.provider in SELF_PRICED or priced.cost(Usage(1, 1)) is not None
    if options.limits.max_cost is not None and not is_priced:
        raise InputError(
            f"The price of {settings.spec} is unknown, so --max-cost cannot be kept. "
            "Give --price IN,OUT in dollars a million tokens."
        )
    return priced


def _refuse_settings(settings: ModelSettings, connection: Connection, kind: str) -> None:
    given = vars(settings) | vars(connection)
    for name, option in declared(ModelSettings, Connection).items():
        if given[name] != option.default:
            raise InputError(f"{name} does not apply to {kind}. Leave it out.")


class ModelSolver:
    def __init__(self, priced: PricedModel) -> None:
        self.priced, model = priced, priced.model
        self.settings, self.limits, self.concurrency = (
            model.settings,
            model.limits,
            model.concurrency,
        )
        self.forget, self.close = model.forget, model.close

    def start(self, items: Iterable[Item]) -> None:
        self.priced.model.start()

    def solve(self, question: Question, log: AttemptLog) -> Reply:
        def ask(request: Request) -> Reply:
            if question.converse is None:
                return log.call(self.priced, request)
            return look_and_answer(self.priced, question.converse(request), log)

        if question.as_frames is None:
            return ask(question.request)
        if not (
            question.converse and log.began_otherwise(question.converse(question.request).request)
        ):
            with suppress(VideoRefusedError):
                return ask(question.request)
        return ask(question.as_frames())


class Baseline:
    limits = None
    concurrency = 1

    def __init__(self, benchmark: Benchmark[Any], settings: ModelSettings) -> None:
        self._scorer, self._part, self.settings = (
            benchmark.scorer,
            benchmark.breakdowns[1],
            settings,
        )
        self._counts: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)

    def start(self, items: Iterable[Item]) -> None:
        for item in items if self.settings.name == "constant" else ():
            self._answers_like(item)[item.answer] += 1

    def solve(self, question: Question, log: AttemptLog) -> Reply:
        item = question.item
        if self.settings.name == "constant":
            counts = self._answers_like(item)
            answer = max(sorted(counts), key=counts.__getitem__)
        elif self.settings.name == "expert":
            answer = item.answer
        else:
            rng = Random(f"{item.id} {question.repeat} {question.rotation}")
            answer = self._scorer.guess(item, rng)
        return Reply(self._scorer.format_answer(answer), cost=0.0)

    def forget(self, video: Path) -> None:
        """A baseline is sent no video."""

    def close(self) -> None:
        """A baseline holds nothing."""

    def _answers_like(self, item: Item) -> Counter[str]:
        return self._counts[item.groups[self._part], item.groups.get("difficulty")]
