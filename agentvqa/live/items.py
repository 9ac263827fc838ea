"""Episodes as the items of a run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from agentvqa.data.records import Record
from agentvqa.dataset import AgentVQADataset
from agentvqa.live.environment import CrashError, Environment
from agentvqa.prompting import requests
from agentvqa.prompting.options import AgentVQAOptions
from agentvqa.scoring.episodes import SUCCESS
from vqa_harness.core.benchmark import ItemRequests, Prepared, Variant
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import ComputedIds, ItemSet
from vqa_harness.core.request import Request
from vqa_harness.system.files import digest_of

# Each `--seed` has a block of seeds to itself, and all of them fit 32 bits.
MAX_EPISODES, MAX_SEED = 1_000_000, 4000
RANDOM_PLAYS = 5


@dataclass(frozen=True)
class Start:
    """Where an episode begins."""

    task: str
    seed: int

    @property
    def id(self) -> str:
        return f"{self.task}-{self.seed}"


@dataclass(frozen=True)
class _Task:
    name: str
    seeds: range

    @property
    def ids(self) -> Sequence[str]:
        return ComputedIds(lambda seed: Start(self.name, seed).id, self.seeds)

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], Start]]:
        return (partial(Start, self.name, self.seeds[index]) for index in indices)


def episode_set(environment: Environment, episodes: int, seed: int) -> ItemSet[Start]:
    """The tasks take turns, so more episodes keep those of fewer."""
    first, count = seed * MAX_EPISODES, len(environment.tasks)
    sizes = {task: len(range(turn, episodes, count)) for turn, task in enumerate(environment.tasks)}
    return ItemSet(
        f"live-{environment.name}",
        "generated",
        {
            "tasks": list(sizes),
            "max_steps": environment.max_steps,
            "seed": seed,
            "has_expert": environment.has_expert,
        },
        dict.fromkeys(sizes, environment.domain),
        sizes,
        lambda task: _Task(task, range(first, first + sizes[task])),
    )


class EpisodeDataset(AgentVQADataset):
    def __init__(self, episodes: ItemSet[Start]) -> None:
        self._episodes = episodes

    def open(self, config: str, **selection: Any) -> ItemSet[Any]:
        return self._episodes


@dataclass(frozen=True)
class EpisodePrompter:
    """An episode's requests are made as it is played. The expert's states are ordinary records."""

    environment: Environment
    resolve = staticmethod(requests.resolve)

    def describe(self, record: Start | Record, options: AgentVQAOptions) -> Item | None:
        if isinstance(record, Record):
            return requests.describe(record, options)
        name, steps = self.environment.name, self.environment.max_steps
        about = f"Play {record.task} from seed {record.seed}, in at most {steps} steps."
        return Item(
            id=record.id,
            digest=digest_of([name, about]),
            origin="generated",
            groups={"domain": self.environment.domain, "source": record.task},
            question=about,
            prompt=about,
            answer=SUCCESS,
            answer_type="episode",
            chance=0.0,
            details=vars(record),
        )

    def prepare(
        self, record: Start | Record, variants: Sequence[Variant[AgentVQAOptions]]
    ) -> Prepared:
        if isinstance(record, Record):
            return requests.prepare(record, variants)
        item = self.describe(record, variants[0].options)
        assert item
        asked = ItemRequests(replace(item, chance=self._chance(record)), (Request(item.prompt),))
        return Prepared(dict.fromkeys(variants, asked), None)

    def _chance(self, start: Start) -> float:
        known = self.environment.chance(start.task, self.environment.max_steps)
        if known is not None:
            return known
        wins = []
        for play in range(RANDOM_PLAYS):
            with suppress(CrashError):
                rng = Random(f"{start.id} chance {play}")
                wins.append(random_win(self.environment, start, rng) is not None)
        return sum(wins) / max(len(wins), 1)


def random_win(environment: Environment, start: Start, rng: Random) -> int | None:
    """The step at which random play succeeds, if it does."""
    with environment.episode(start.task, start.seed) as episode:
        while not episode.ending:
            episode.step(episode.random_move(rng))
        return len(episode.history) if episode.ending == SUCCESS else None
