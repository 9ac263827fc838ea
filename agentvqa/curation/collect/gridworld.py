"""Games: questions on MiniGrid levels, drawn and played by MiniGrid itself."""

import math
import random
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from minigrid.core.actions import Actions
from minigrid.core.world_object import Ball, Box, Door, Goal, Key, Lava, Wall
from minigrid.envs import EmptyEnv
from PIL import Image

from agentvqa.curation.collect.collector import Capture, Sampler, Source, others, require
from agentvqa.curation.draft import Answer
from vqa_harness.core.target import Target

Cell = tuple[int, int]

SIDE_CELLS = 11
CELL_PX = 56
MIN_ROUTE_STEPS = 6
PLAN_LENGTH = 7
MIN_PLAN_TURNS = 2
MIN_PLAN_CELLS = 2.5
# The share of route questions with two equally short routes.
TIED_SHARE = 0.25
# Red is the agent's, green the goal's and grey the walls'.
COLOURS = ("blue", "purple", "yellow")
THINGS = {"key": Key, "ball": Ball, "box": Box}
# In the order of MiniGrid's directions.
STEPS = {"right": (1, 0), "down": (0, 1), "left": (-1, 0), "up": (0, -1)}
MOVES = {"forward": Actions.forward, "turn left": Actions.left, "turn right": Actions.right}
COUNTS = ("4", "5", "6", "7")
BEARINGS = {
    "Ahead of it and to its left": (1, -1),
    "Ahead of it and to its right": (1, 1),
    "Behind it and to its left": (-1, -1),
    "Behind it and to its right": (-1, 1),
}
AGENT = "The red triangle is the agent, and it faces where its sharpest corner points."

_INSIDE = list(product(range(1, SIDE_CELLS - 1), range(1, SIDE_CELLS - 1)))


@dataclass(frozen=True)
class Level:
    """A MiniGrid environment, furnished for one question."""

    env: Any
    rng: random.Random

    def free_cells(self) -> list[Cell]:
        return [cell for cell in _INSIDE if self.is_free(cell) and cell != self.agent]

    def is_free(self, cell: Cell) -> bool:
        return self.env.grid.get(*cell) is None

    @property
    def agent(self) -> Cell:
        x, y = self.env.agent_pos
        return int(x), int(y)

    def drop(self, thing: Any) -> Cell:
        cell = self.rng.choice(self.free_cells())
        self.env.put_obj(thing, *cell)
        return cell

    def picture(self) -> Image.Image:
        return Image.fromarray(self.env.get_frame(highlight=False, tile_size=CELL_PX))


def new_level(rng: random.Random, *, walls: int, pools: int) -> Level:
    """A room with stretches of wall and of lava, and the agent somewhere on its floor."""
    env = EmptyEnv(size=SIDE_CELLS)
    env.reset(seed=0)
    env.grid.set(SIDE_CELLS - 2, SIDE_CELLS - 2, None)
    for material in [Wall] * walls + [Lava] * pools:
        (x, y), (dx, dy) = rng.choice(_INSIDE), rng.choice(list(STEPS.values()))
        for along in range(rng.randint(2, 4)):
            if (cell := (x + along * dx, y + along * dy)) in _INSIDE:
                env.grid.set(*cell, material())
    level = Level(env, rng)
    env.agent_pos, env.agent_dir = rng.choice(level.free_cells()), rng.randrange(len(STEPS))
    return level


def first_step(sampler: Sampler) -> Capture:
    right = [sampler.balanced_choice(list(STEPS))]
    # Not from `sampler.rng`, or ties, which are harder to find, would be lost among the retries.
    chance = random.Random(f"{sampler.seed}/tie {sampler.count}")
    if chance.random() < TIED_SHARE:
        right.append(chance.choice(others(list(STEPS), *right)))
    level = new_level(sampler.rng, walls=7, pools=4)
    left = _steps_to(level, level.drop(Goal()))
    starts = []
    for cell in level.free_cells():
        onward = {name: left.get(_moved(cell, step)) for name, step in STEPS.items()}
        open_ways = [name for name, steps in onward.items() if steps is not None]
        if len(open_ways) >= 3 and left[cell] >= MIN_ROUTE_STEPS:
            best = {name for name in open_ways if onward[name] == left[cell] - 1}
            starts += [cell] if best == set(right) else []
    level.env.agent_pos = sampler.rng.choice(require(starts))
    return Capture(
        frames=[level.picture()],
        goal="Reach the green square in as few steps as possible.",
        question=(
            "The red triangle is the agent. A step takes it one square up, down, left or right "
            "in the picture, whichever way it faces. It cannot enter grey walls or orange lava. "
            "Which step starts a shortest route?"
        ),
        answer=f"Step {right[0]}",
        acceptable=[Answer(f"Step {name}") for name in right[1:]],
        choices=[f"Step {name}" for name in STEPS],
    )


def _steps_to(level: Level, goal: Cell) -> dict[Cell, int]:
    steps, queue = {goal: 0}, deque([goal])
    while queue:
        cell = queue.popleft()
        for step in STEPS.values():
            if (near := _moved(cell, step)) not in steps and level.is_free(near):
                steps[near] = steps[cell] + 1
                queue.append(near)
    return steps


def _moved(cell: Cell, step: Cell) -> Cell:
    return cell[0] + step[0], cell[1] + step[1]


def plan_outcome(sampler: Sampler) -> Capture:
    level = new_level(sampler.rng, walls=8, pools=0)
    plan = [*sampler.rng.choices(list(MOVES), weights=(4, 1, 1), k=PLAN_LENGTH - 1), "forward"]
    mirrored = [{"turn left": "turn right", "turn right": "turn left"}.get(m, m) for m in plan]
    start, end = level.agent, _played(level, plan)
    turns = PLAN_LENGTH - plan.count("forward")
    require(turns >= MIN_PLAN_TURNS and math.dist(start, end) >= MIN_PLAN_CELLS)
    # Where a player ends who swaps left and right, misses a move, or is a square out.
    slips = [mirrored, *(plan[:at] + plan[at + 1 :] for at in range(PLAN_LENGTH))]
    near = {_played(level, slip) for slip in slips} | {_moved(end, s) for s in STEPS.values()}
    return Capture(
        frames=[level.picture()],
        question=(
            f"{AGENT} A turn is a quarter turn on the spot. Forward moves it one square, unless "
            f"a grey wall is in the way. It now plays: {', '.join(plan)}. "
            "Which point lies in the square where it ends?"
        ),
        target=_square(end),
        elements=[Answer("floor", _square(c)) for c in sorted(near - {end}) if level.is_free(c)],
    )


def _played(level: Level, plan: Sequence[str]) -> Cell:
    """Where a plan ends. The level is left as it was."""
    before = level.env.agent_pos, level.env.agent_dir, level.env.step_count
    for move in plan:
        level.env.step(MOVES[move])
    end = level.agent
    level.env.agent_pos, level.env.agent_dir, level.env.step_count = before
    return end


def door_key(sampler: Sampler) -> Capture:
    level = new_level(sampler.rng, walls=0, pools=2)
    colour = sampler.balanced_choice(COLOURS)
    wall, gap = sampler.rng.choice((2, SIDE_CELLS - 3)), sampler.rng.randrange(1, SIDE_CELLS - 1)
    across = sampler.rng.choice((1, -1))
    for along in range(1, SIDE_CELLS - 1):
        piece = Door(colour, is_locked=True) if along == gap else Wall()
        level.env.put_obj(piece, *(wall, along)[::across])
    require(level.is_free(level.agent))
    cells = {(c, name): level.drop(THINGS[name](c)) for c in COLOURS for name in ("key", "ball")}
    key = cells.pop((colour, "key"))
    reach = _steps_to(level, level.agent)
    door = (wall, gap)[::across]
    for x, y in (key, door):
        require(any(_moved((x, y), step) in reach for step in STEPS.values()))
    return Capture(
        frames=[level.picture()],
        goal="Open the locked door in the inner wall.",
        question=(
            "A door opens only with the key of its own colour. "
            "Which point lies in the square of the thing that the agent must pick up?"
        ),
        target=_square(key),
        elements=[Answer(" ".join(name), _square(cell)) for name, cell in cells.items()],
    )


def bearing(sampler: Sampler) -> Capture:
    answer = sampler.balanced_choice(list(BEARINGS))
    level = new_level(sampler.rng, walls=4, pools=2)
    things = sampler.rng.sample(list(product(COLOURS, ("key", "ball"))), 5)
    cells = [level.drop(THINGS[name](colour)) for colour, name in things]
    offset = _moved(cells[0], (-level.agent[0], -level.agent[1]))
    ahead, right = (int(axis @ offset) for axis in (level.env.dir_vec, level.env.right_vec))
    wanted = BEARINGS[answer]
    require(min(ahead * wanted[0], right * wanted[1]) >= 2)
    question = f"{AGENT} From the agent's point of view, where is the {' '.join(things[0])}?"
    return Capture([level.picture()], question, answer, list(BEARINGS))


def count_things(sampler: Sampler) -> Capture:
    answer = sampler.balanced_choice(COUNTS)
    level = new_level(sampler.rng, walls=3, pools=2)
    colour, name = sampler.rng.choice(COLOURS), sampler.rng.choice(("key", "ball"))
    lookalikes = [pair for pair in product(COLOURS, THINGS) if pair != (colour, name)]
    things = [(colour, name)] * int(answer) + sampler.rng.choices(
        lookalikes, k=sampler.rng.randint(12, 18)
    )
    for thing_colour, thing_name in things:
        level.drop(THINGS[thing_name](thing_colour))
    question = f"How many {colour} {name}s are in this level?"
    return Capture([level.picture()], question, answer, COUNTS)


def _square(cell: Cell) -> Target:
    x, y = cell
    return Target((x * CELL_PX, y * CELL_PX, (x + 1) * CELL_PX, (y + 1) * CELL_PX))


MINIGRID = Source(
    "minigrid",
    "games",
    {
        "first_step": first_step,
        "plan_outcome": plan_outcome,
        "door_key": door_key,
        "bearing": bearing,
        "count": count_things,
    },
)
