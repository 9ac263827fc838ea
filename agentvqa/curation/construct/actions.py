"""Distractors for a whole action.

Each takes its verb from a step like this one, drawn at random. So a verb is a distractor about as
often as it is right, and says nothing about which option that is.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentvqa.curation.construct.elements import find_elements
from agentvqa.curation.construct.points import PointSampler
from agentvqa.curation.draft import Answer
from agentvqa.curation.episodes.episode import Episode
from agentvqa.scoring.actions.action import CLICKS, OPPOSITE, POINTING, Action
from agentvqa.scoring.actions.steps import RightAction
from vqa_harness.core.target import Target
from vqa_harness.core.views import Point, points_in
from vqa_harness.media import pictures

DRAWS_AN_OPTION = 8
# How far a distractor stays from a target that is only a radius, in radii.
UNSURE_RADII = 2
# For a source with too few kinds of step.
_SPARES = (
    *(Action("scroll", direction=direction) for direction in OPPOSITE),
    *(Action("key", text=key) for key in ("enter", "tab", "esc")),
    *[Action("click")] * 4,
)
_NAME = re.compile(
    r"""(?<!\w)["'“‘]([^"“”\n]{2,60}?)["'”’](?!\w)|(?<=\s)([A-Z0-9][\w@.-]*\w(?: [A-Z0-9]\w+)*)"""
)
_WORD = re.compile(r"\w[\w@.'-]*\w")
MIN_WORD_CHARS = 4


def bare(action: Action) -> Action:
    """Without a place where its verb needs none. Only the right option would have one."""
    return action if action.verb in POINTING else replace(action, point=None)


def last_verb(history: str) -> str:
    return re.sub(r"^Step \d+: ", "", history.rpartition("\n")[2]).partition(" ")[0]


class ActionSampler:
    """Draws the options of one step. `logged` are the actions of steps like it."""

    def __init__(
        self,
        episode: Episode,
        actions: Sequence[RightAction],
        logged: Sequence[Action],
        rng: random.Random,
    ) -> None:
        self._episode, self._actions, self._logged, self._rng = episode, actions, logged, rng
        elements = [element.target for element in episode.elements if element.target]
        if not elements and episode.images:
            elements = find_elements(pictures.decode(episode.images[0].read_bytes()))
        own = actions[0].target if actions[0].action.verb in POINTING else None
        # Without a target the points gather around some element, as they do around a target.
        x, y = episode.width // 2, episode.height // 2
        self._anchor = own or rng.choice(elements or [Target((x, y, x + 1, y + 1))])
        avoided = [Answer(target=target) for target in self._right_regions(elements)]
        listed = tuple(Answer(target=target) for target in elements)
        self._scene = replace(episode, elements=listed, acceptable=tuple(avoided))
        self._points = PointSampler(self._scene, self._anchor, rng)
        end = actions[0].end_target
        self._ends = PointSampler(self._scene, end, rng) if end else None

    def right(self) -> Action:
        end = self._ends.right() if self._ends else None
        return bare(replace(self._actions[0].action, point=self._points.right(), end=end))

    def is_wrong(self, action: Action) -> bool:
        """Whether an action is clearly none of the right ones."""
        if not all(right.miss(action) for right in self._actions):
            return False
        if action.verb in POINTING:
            x, y = action.end or (0, 0)
            ends_inside = 0 <= x < self._episode.width and 0 <= y < self._episode.height
            return bool(ends_inside and action.point and self._points.is_wrong(action.point))
        # Enter may do what a click on the form's button does.
        if action == Action("key", text="enter") and last_verb(self._episode.history) == "type":
            return self._actions[0].action.verb not in CLICKS
        text = action.text.strip().lower()
        typed = (r.action.text.strip().lower() for r in self._actions if r.action.verb == "type")
        return action.verb != "type" or not any(text in right or right in text for right in typed)

    def wrong(self, count: int, chosen: Sequence[str]) -> Iterator[Action]:
        """Options to choose from until there are `count` more. Some are right, or repeats."""
        rng = self._rng
        taken = [point for option in chosen for point in points_in(option)] or [
            self._points.right()
        ]
        points = self._points.wrong(count, taken, near_misses=False)
        like = rng.choices(self._logged or _SPARES, k=DRAWS_AN_OPTION * count)
        for action in (*like, *rng.sample(_SPARES, len(_SPARES))):
            if action.verb not in POINTING:
                text = self._text(action.text) if action.verb == "type" else action.text
                yield replace(action, text=text)
            elif points:
                start = points.pop()
                yield Action(action.verb, start, end=self._end(start, action))

    def _right_regions(self, elements: Sequence[Target]) -> Iterator[Target]:
        """A radius may cover only part of a control, so all that it touches is avoided."""
        for right in self._actions:
            if right.target and right.action.verb != "scroll":
                yield right.target
                if self._episode.radius:
                    left, top, end, bottom = right.target.box
                    reach = (UNSURE_RADII - 1) * self._episode.radius
                    yield Target((left - reach, top - reach, end + reach, bottom + reach))
                    yield from (e for e in elements if _overlap(e, right.target))

    def _end(self, start: Point, like: Action) -> Point | None:
        """As far from the start as the other drag went, along the same line where there is room."""
        if not (like.point and like.end):
            return None

        def along(axis: int, side: int, way: float) -> int:
            at = start[axis]
            return int(min(max(at + way if 0 <= at + way < side else at - way, 0), side - 1))

        across, down = like.end[0] - like.point[0], like.end[1] - like.point[1]
        return along(0, self._episode.width, across), along(1, self._episode.height, down)

    def _text(self, like: str) -> str:
        """What is typed mostly stands in the goal, so a distractor's text does too."""
        goal, right = self._episode.goal, self._actions[0].action
        like_right = right.text if right.verb == "type" else like
        count = len(like_right.split())
        words = _WORD.findall(goal)
        runs = (words[start : start + count] for start in range(len(words) - count + 1))
        phrases = [" ".join(r) for r in runs if r and min(len(r[0]), len(r[-1])) >= MIN_WORD_CHARS]
        names = [quoted or name for quoted, name in _NAME.findall(goal)]
        is_from_goal = like_right.strip().lower() in goal.lower() or right.verb != "type"
        for texts in (names, phrases) if is_from_goal else ():
            if usable := [text for text in texts if self.is_wrong(Action("type", text=text))]:
                text = self._rng.choice(usable)
                return (text.lower() if like_right.islower() else text) + "\n" * like.endswith("\n")
        return like


def _overlap(one: Target, other: Target) -> bool:
    a, b = one.box, other.box
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
