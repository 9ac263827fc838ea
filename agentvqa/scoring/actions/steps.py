"""A step of a trajectory: which actions are right at it, and how another one misses."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Any, Self, get_args

from agentvqa.scoring.actions import read_action
from agentvqa.scoring.actions.action import CLICKS, OPPOSITE, POINTING, Action, Verb
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.core.views import Point, Size

# From the furthest miss to the nearest. A wrong key or direction is a wrong text.
MISSES = WRONG_VERB, WRONG_PLACE, WRONG_TEXT = "wrong verb", "wrong place", "wrong text"
VERBS: tuple[Verb, ...] = get_args(Verb)
STEP_COLUMNS = ("trajectory", "step", "steps", "succeeded", "actions")
_OFFERED = ("verbs", "moves", "right_moves")
# Construction checks the same options over and over.
_read_option = lru_cache(maxsize=256)(read_action)


@dataclass(frozen=True)
class RightAction:
    """An action in source pixels, with the regions in which its `point` and its `end` may lie."""

    action: Action
    target: Target | None = None
    end_target: Target | None = None

    def miss(self, action: Action) -> str | None:
        """A scroll or a typed text need not name a place. If it does, that must be right."""
        right = self.action
        if action.verb != right.verb:
            return WRONG_VERB
        is_placed = action.point or right.verb in POINTING
        if is_placed and not (
            _hits(action.point, self.target) and _hits(action.end, self.end_target)
        ):
            return WRONG_PLACE
        is_same = (_folded(action.text), action.direction) == (_folded(right.text), right.direction)
        return None if is_same else WRONG_TEXT

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        if not (action := read_action(value["action"])):
            raise InputError(f"{value['action']!r:.60} is not an action")
        target, end_target = (
            Target.from_json(value[name]) if (value.get(name) or {}).get("box") else None
            for name in ("target", "end_target")
        )
        if (action.verb in POINTING and not target) or (action.end and not end_target):
            raise InputError(f"{action} lacks its target")
        return cls(action, target, end_target)

    def to_json(self) -> dict[str, Any]:
        return {
            "action": str(self.action),
            "target": self.target and self.target.to_json(),
            "end_target": self.end_target and self.end_target.to_json(),
        }


@dataclass(frozen=True)
class Step:
    """Step `number` of a trajectory, from 1, of which the set holds `count` steps.

    `actions` are the logged one and then its alternatives. A step whose answer is no GUI action
    has none, and an action outside any trajectory has no `trajectory`. A live environment may offer
    only some `verbs`, or named `moves` instead. No release holds those.
    """

    trajectory: str | None = None
    number: int | None = None
    count: int | None = None
    succeeded: bool | None = None
    actions: tuple[RightAction, ...] = ()
    verbs: tuple[Verb, ...] = VERBS
    moves: tuple[str, ...] = ()
    right_moves: tuple[str, ...] = ()

    def miss(self, action: Action) -> str | None:
        """How an action in source pixels misses the nearest right one. None if it is right."""
        misses = [right.miss(action) for right in self.actions]
        return None if None in misses else max(filter(None, misses), key=MISSES.index)

    def accepts(self, option: str) -> bool:
        action = _read_option(option)
        return action is not None and not self.miss(action)

    def chance(self, size: Size) -> float:
        """How often `random_action` is right, or a random move."""
        if self.moves:
            return len(self.right_moves) / len(self.moves)

        def share(targets: Sequence[Target | None]) -> float:
            found = [target for target in targets if target]
            return int(Target.union(found).mask().sum()) / math.prod(size) if found else 0.0

        by_verb = {verb: [r for r in self.actions if r.action.verb == verb] for verb in VERBS}
        shares = [
            *(share([right.target for right in by_verb[verb]]) for verb in CLICKS),
            min(sum(share([r.target]) * share([r.end_target]) for r in by_verb["drag"]), 1),
            len({right.action.direction for right in by_verb["scroll"]}) / len(OPPOSITE),
            *(any(r.action == Action(verb) for r in by_verb[verb]) for verb in VERBS),
        ]
        return sum(shares) / len(self.verbs)

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self | None:
        """From the columns of a row. None if the row is no step."""
        if not (row.get("trajectory") or row.get("actions")):
            return None
        actions = tuple(map(RightAction.from_json, row.get("actions") or ()))
        trajectory, number, count, succeeded, _ = map(row.get, STEP_COLUMNS)
        offered = {name: tuple(row[name]) for name in _OFFERED if name in row}
        return cls(trajectory, number, count, succeeded, actions, **offered)

    def to_json(self) -> dict[str, Any]:
        actions = [right.to_json() for right in self.actions]
        values = self.trajectory, self.number, self.count, self.succeeded, actions
        offered = {n: list(v) for n in _OFFERED if (v := getattr(self, n)) != getattr(Step, n)}
        return dict(zip(STEP_COLUMNS, values, strict=True)) | offered


def random_action(size: Size, rng: Random, verbs: Sequence[Verb] = VERBS) -> Action:
    """Any verb, place and direction alike. A text or a key cannot be guessed."""
    verb = rng.choice(verbs)
    point, end = ((rng.uniform(0, size[0]), rng.uniform(0, size[1])) for _ in range(2))
    return Action(
        verb,
        point if verb in POINTING else None,
        "guess" if verb in ("type", "key") else "",
        rng.choice(list(OPPOSITE)) if verb == "scroll" else "",
        end if verb == "drag" else None,
    )


def _hits(point: Point | None, target: Target | None) -> bool:
    return not target or (point is not None and target.contains(*point))


def _folded(text: str) -> str:
    """Letter case, spacing and a final Enter do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
