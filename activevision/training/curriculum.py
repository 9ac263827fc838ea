"""A level for each task that follows the model's recent rewards."""

import sys
import threading
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from multiprocessing.sharedctypes import RawArray
from typing import Any, Self

from activevision.data.fresh import Difficulty, levels_of
from activevision.data.selection import Config, select_tasks
from activevision.tasks import get_task
from activevision.training import rewards
from activevision.training.rows import DEFAULT_LEVELS
from vqa_harness.core.errors import InputError, some, whole_number
from vqa_harness.system import lazy
from vqa_harness.system.extras import require

# Not a curriculum's own, since a lock cannot be sent to a worker.
_updating = threading.Lock()


class Curriculum:
    """Give it to `dataset` as the difficulty, and use its `reward` or call its `update`.

    Each task begins at the lowest level of `difficulty`. Of its last `window` samples there,
    take the share that was right, on a scale from guessing (0) to perfect (1). Above `high` the
    task moves up a level, and below `low` down.
    """

    def __init__(
        self,
        config: Config = "all",
        difficulty: Difficulty = DEFAULT_LEVELS,
        *,
        window: int = 64,
        low: float = 0.15,
        high: float = 0.75,
    ) -> None:
        if not 0 <= low < high < 1:
            raise InputError(f"A curriculum needs 0 <= low < high < 1, not {low} and {high}.")
        self.difficulties = levels_of(difficulty)
        self._window, self._low, self._high = whole_number("window", window, 1), low, high
        tasks = select_tasks(config)[1]
        for task in tasks.values():
            for level in self.difficulties:
                task.check_difficulty(level)
        self._recent = {name: deque[bool](maxlen=window) for name in tasks}
        # In shared memory, so that a DataLoader's workers see each move.
        self._levels = RawArray("b", [self.difficulties[0]] * len(tasks))

    def __deepcopy__(self, memo: object) -> Self:
        """`datasets` copies a stream as it transforms it, and the copy must follow too."""
        return self

    @property
    def levels(self) -> dict[str, int]:
        """The level that each task is at."""
        return dict(zip(self._recent, self._levels, strict=True))

    def check_covers(self, tasks: Iterable[str]) -> None:
        if missing := sorted(set(tasks) - set(self._recent)):
            raise InputError(f"The curriculum lacks {some(missing)}. Give it the dataset's config.")

    def reward(
        self,
        completions: Sequence[rewards.Completion],
        answer: Sequence[str],
        task: Sequence[str],
        difficulty: Sequence[int],
        **rest: Any,
    ) -> list[float]:
        """`training.reward`, followed by `update`. TRL's log gets the mean level."""
        scores = rewards.reward(completions, answer, task, difficulty=difficulty, **rest)
        self.update(task, difficulty, scores)
        if log_metric := rest.get("log_metric"):
            log_metric("curriculum/mean_level", sum(self._levels) / len(self._levels))
        return scores

    def update(
        self, task: Sequence[str], difficulty: Sequence[int], rewards: Sequence[float]
    ) -> None:
        """Count a batch's rewards, of which only a full one is right.

        Under `torch.distributed` every rank must call this together, and all get the same levels.
        """
        samples = zip(task, map(int, difficulty), map(float, rewards), strict=True)
        batch = _from_all_ranks(list(samples))
        with _updating:
            levels = self.levels
            for name, level, score in batch:
                # Rows that were made before a move say nothing about the new level.
                if levels.get(name) == level:
                    self._recent[name].append(score >= 1)
            self._levels[:] = [self._moved(name, level) for name, level in levels.items()]

    def _moved(self, name: str, level: int) -> int:
        recent = self._recent[name]
        if len(recent) < self._window:
            return level
        chance = get_task(name).chance(level)
        above_chance = sum(recent) / len(recent) - chance
        step = (above_chance > self._high * (1 - chance)) - (
            above_chance < self._low * (1 - chance)
        )
        rung = self.difficulties.index(level) + step
        if not step or rung not in range(len(self.difficulties)):
            return level
        recent.clear()
        return self.difficulties[rung]

    def state_dict(self) -> dict[str, Any]:
        """Each task's level and recent results, in types that JSON holds."""
        with _updating:
            return {
                name: {"level": level, "recent": list(self._recent[name])}
                for name, level in self.levels.items()
            }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state.keys() != self._recent.keys() or any(
            saved["level"] not in self.difficulties for saved in state.values()
        ):
            raise InputError("This state is of a curriculum with other tasks or difficulties.")
        with _updating:
            self._levels[:] = [state[name]["level"] for name in self._recent]
            for name in self._recent:
                self._recent[name] = deque(state[name]["recent"], self._window)

    def callback(self) -> Any:
        """For a trainer's `callbacks`: saves the state with each checkpoint, and resumes it."""
        require("train", "transformers")
        return lazy.load("activevision.training.checkpoints").CurriculumCallback(self)


def _from_all_ranks(samples: list[tuple[str, int, float]]) -> list[tuple[str, int, float]]:
    distributed = sys.modules.get("torch.distributed")
    if not (distributed and distributed.is_available() and distributed.is_initialized()):
        return samples
    gathered = [samples] * distributed.get_world_size()
    distributed.all_gather_object(gathered, samples)
    return [sample for of_rank in gathered for sample in of_rank]
