"""Finding an environment by its name. Those in this folder follow the API that users' do."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from agentvqa.live.environment import Environment
from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.core.itemset import snake_case
from vqa_harness.models.providers.function import import_callable
from vqa_harness.system.extras import require
from vqa_harness.system.files import read_json

T = TypeVar("T")

BABYAI_LEVELS = {
    "go_to_red_ball": "GoToRedBall",
    "go_to_local": "GoToLocal",
    "pickup_dist": "PickupDist",
    "open_door_color": "OpenDoorColor",
    "put_next_local": "PutNextLocal",
    "unlock_local": "UnlockLocal",
}
# Each has an expert in miniwob_page.js. None hides what a player must know.
MINIWOB_TASKS = (
    *("click-button", "click-button-sequence", "click-checkboxes", "click-collapsible-nodelay"),
    *("click-color", "click-dialog-2", "click-link", "click-option", "click-tab"),
    *("enter-password", "enter-text", "focus-text-2", "login-user", "read-table"),
    "simple-arithmetic",
)
BABYAI_STEPS, MINIWOB_STEPS, USUAL_STEPS = 40, 10, 30
# Written by benchmarks/live_experts.py.
RANDOM_PLAY = Path(__file__).with_name("random_play.json")


@contextmanager
def open_environment(
    name: str,
    tasks: Sequence[str] = (),
    max_steps: int | None = None,
    chromium: Path | None = None,
) -> Iterator[Environment]:
    """`name` is babyai, miniwob or MODULE:FACTORY. Without `tasks`, it has all of its own."""
    with ExitStack() as stack:
        if name == "babyai":
            require("babyai", "minigrid")
            from agentvqa.live.environments.babyai import BabyAI

            levels = {task: partial(BabyAI, level) for task, level in BABYAI_LEVELS.items()}
            found = Environment(name, levels, BABYAI_STEPS, chance=_recorded_chance)
        elif name == "miniwob":
            require("miniwob", "miniwob", "playwright")
            from agentvqa.live.environments.miniwob import MiniWob, open_browser

            browser = stack.enter_context(closing(open_browser(chromium)))
            pages = {snake_case(task): partial(MiniWob, browser, task) for task in MINIWOB_TASKS}
            found = Environment(name, pages, MINIWOB_STEPS, chance=_recorded_chance)
        elif ":" in name:
            task = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_") or "task"
            found = Environment(name, {task: import_callable(name)}, USUAL_STEPS)
        else:
            error = unknown_name("environment", name, ["babyai", "miniwob"])
            raise InputError(f"{error} Your own is named MODULE:FACTORY.")
        chosen = _chosen(found.tasks, tasks)
        yield replace(found, tasks=chosen, max_steps=max_steps or found.max_steps).inspected()


def _chosen(tasks: Mapping[str, T], names: Sequence[str]) -> Mapping[str, T]:
    """In the environment's own order, under any spelling such as GoToLocal or click-link."""
    spellings = {task.replace("_", ""): task for task in tasks}
    wanted = set()
    for name in names:
        if not (task := spellings.get(snake_case(name).replace("_", ""))):
            raise unknown_name("task", name, tasks)
        wanted.add(task)
    return {task: make for task, make in tasks.items() if task in wanted or not names}


def _recorded_chance(task: str, max_steps: int) -> float | None:
    """The file counts the wins at each step, up to a limit."""
    recorded = read_json(RANDOM_PLAY).get(task, {"wins": [], "episodes": 0})
    wins, episodes = recorded["wins"], recorded["episodes"]
    return sum(wins[:max_steps]) / episodes if max_steps <= len(wins) else None
