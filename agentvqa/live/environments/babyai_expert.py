"""Which moves shorten the way to a BabyAI goal.

The way is the shortest that leaves alone what the goal does not need. A move that shortens it by
clearing something aside is right too. MiniGrid's own bot names one move, and not always a best one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from minigrid.envs.babyai.core.verifier import GoToInstr, OpenInstr, PickupInstr, PutNextInstr

Cell = tuple[int, int]

# In the order of MiniGrid's actions and directions.
MOVES = LEFT, RIGHT, FORWARD, PICK_UP, DROP, TOGGLE = (
    *("turn left", "turn right", "forward"),
    *("pick up", "drop", "toggle"),
)
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))
MAX_STATES = 200_000


class _State(NamedTuple):
    """`things` are the level's own objects by their cells, without walls and open doors."""

    cell: Cell
    direction: int
    carried: Any
    things: frozenset[tuple[Cell, Any]]

    @property
    def front(self) -> Cell:
        across, down = STEPS[self.direction]
        return self.cell[0] + across, self.cell[1] + down


def right_moves(level: Any) -> list[str]:
    """There are none once the goal is out of reach, as when its box is destroyed."""
    cells = {(x, y): level.grid.get(x, y) for x in range(level.width) for y in range(level.height)}
    walls = {cell for cell, thing in cells.items() if thing and thing.type == "wall"}
    things = {
        cell: thing
        for cell, thing in cells.items()
        if thing and cell not in walls and not thing.can_overlap()
    }
    x, y = level.agent_pos
    start = _State((int(x), int(y)), level.agent_dir, level.carrying, frozenset(things.items()))
    goal = level.instrs
    wanted = (goal.desc_move if isinstance(goal, PutNextInstr) else goal.desc).obj_set
    beside = goal.desc_fixed.obj_set if isinstance(goal, PutNextInstr) else wanted
    present = {level.carrying, *things.values()}
    if present.isdisjoint(wanted) or present.isdisjoint(beside):
        return []
    locks = {thing.color for thing in things.values() if getattr(thing, "is_locked", False)}
    keys = [thing for thing in present if thing and thing.type == "key" and thing.color in locks]
    search = _Search(type(goal), walls, wanted, beside, [*wanted, *keys], {})
    steps, moves = search.shortest(start)
    if not moves:
        _, moves = search.shortest(start, clearing=True)
    for move, state in search.after(start, clearing=True):
        if state and move in (PICK_UP, DROP, TOGGLE) and search.shortest(state, steps - 1)[1]:
            moves.add(move)
    return [move for move in MOVES if move in moves]


@dataclass(frozen=True)
class _Search:
    kind: type
    walls: set[Cell]
    wanted: list[Any]
    beside: list[Any]
    needed: list[Any]
    layouts: dict[frozenset[tuple[Cell, Any]], dict[Cell, Any]]

    def shortest(
        self, start: _State, most_steps: int = MAX_STATES, clearing: bool = False
    ) -> tuple[int, set[str]]:
        """The length of the shortest ways, and the moves that they begin with."""
        seen, ring = {start}, {start: set[str]()}
        for steps in range(1, most_steps + 1):
            reached: dict[_State | None, set[str]] = {}
            for state, first in ring.items():
                for move, after in self.after(state, clearing):
                    if after not in seen:
                        reached.setdefault(after, set()).update(first or [move])
            if None in reached:
                return steps, reached[None]
            ring = {state: first for state, first in reached.items() if state}
            seen.update(ring)
            if not ring or len(seen) > MAX_STATES:
                break
        return 0, set()

    def after(self, state: _State, clearing: bool) -> Iterator[tuple[str, _State | None]]:
        """Each move that changes something, with the next state, or None for the goal."""
        cell, direction, carried, things = state
        if (layout := self.layouts.get(things)) is None:
            layout = self.layouts[things] = dict(things)
        front = state.front
        thing = layout.get(front)
        is_free = not thing and front not in self.walls
        walks = [(LEFT, cell, (direction - 1) % 4), (RIGHT, cell, (direction + 1) % 4)]
        for move, to, facing in walks + [(FORWARD, front, direction)] * is_free:
            moved = _State(to, facing, carried, things)
            arrives = self.kind is GoToInstr and layout.get(moved.front) in self.wanted
            yield move, None if arrives else moved
        if is_free and carried:
            near = (layout.get((front[0] + x, front[1] + y)) for x, y in STEPS)
            is_placed = self.kind is PutNextInstr and carried in self.wanted
            if is_placed and any(other in self.beside for other in near):
                yield DROP, None
            elif clearing or self._is_in_the_way(carried):
                yield DROP, _State(cell, direction, None, things | {(front, carried)})
        if not thing:
            return
        without = _State(cell, direction, carried, things - {(front, thing)})
        if thing.type == "door":
            has_key = carried and carried.type == "key" and carried.color == thing.color
            if has_key or not thing.is_locked:
                yield TOGGLE, None if self.kind is OpenInstr and thing in self.wanted else without
            return
        if not carried and (clearing or thing in self.needed):
            wins = self.kind is PickupInstr and thing in self.wanted
            yield PICK_UP, None if wins else without._replace(carried=thing)
        if clearing and thing.type == "box":
            yield TOGGLE, without

    def _is_in_the_way(self, carried: Any) -> bool:
        return self.kind is not GoToInstr and carried not in self.needed
