"""An environment as the harness sees it: its tasks, what can be done in it, and one episode.

docs/live.md gives the API that an environment follows. This is the only place that calls it.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import EnumType
from functools import cached_property
from random import Random
from typing import Any, Self

import numpy as np
from PIL import Image

from agentvqa.curation.episodes.right_actions import centre_of
from agentvqa.scoring.actions import Action, read_action
from agentvqa.scoring.actions.action import CLICKS
from agentvqa.scoring.actions.steps import VERBS, RightAction, Step, random_action
from agentvqa.scoring.episodes import FAILURE, OUT_OF_STEPS, SUCCESS
from vqa_harness.core.errors import InputError, RequestError, unknown_name
from vqa_harness.core.target import Target
from vqa_harness.media import pictures
from vqa_harness.system.files import json_line
from vqa_harness.system.secrets import without_secrets

# A named move, or an action on a screen in the picture's pixels.
Move = str | Action

_GOAL_KEYS = ("goal", "mission", "utterance")
_PICTURE_KEYS = ("screenshot", "pixels", "image")
# Anything smaller is an array of the state, such as MiniGrid's observation.
MIN_PICTURE_SIDE_PX = 16


class CrashError(RequestError):
    """The environment raised an error. Its episode has no result."""


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except (InputError, CrashError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".strip().partition("\n")[0]
        raise CrashError(without_secrets(f"The environment crashed. {cause}")) from error


@dataclass(frozen=True)
class Environment:
    """`tasks` each make a new Gymnasium environment. `offered` holds its moves, or its verbs.

    `chance` gives how often random play wins a task within so many steps, if that is known.
    """

    name: str
    tasks: Mapping[str, Callable[[], Any]]
    max_steps: int
    offered: Step = field(default_factory=Step)
    instructions: str = ""
    has_expert: bool = False
    chance: Callable[[str, int], float | None] = lambda task, steps: None

    @property
    def domain(self) -> str:
        return "games" if self.offered.moves else "web"

    def inspected(self) -> Self:
        """With what one instance says of itself."""
        try:
            with _opened(next(iter(self.tasks.values()))) as env, _guarded():
                if not all(callable(getattr(env, name, None)) for name in ("reset", "step")):
                    raise InputError(f"What {self.name} returns lacks reset or step.")
                verbs = tuple(_attribute(env, "verbs") or VERBS)
                for verb in set(verbs) - set(VERBS):
                    raise unknown_name("verb", verb, VERBS)
                chance = _attribute(env, "chance")
                if not (chance is None or 0 <= chance <= 1):
                    raise InputError(f"An environment's chance is from 0 to 1, not {chance!r}.")
                return replace(
                    self,
                    offered=Step(verbs=verbs, moves=_moves_of(env)),
                    instructions=str(_attribute(env, "instructions") or ""),
                    has_expert=callable(_attribute(env, "expert")),
                    chance=self.chance if chance is None else lambda *_: float(chance),
                )
        except CrashError as error:
            raise InputError(f"Cannot open {self.name}. {error}") from None

    @contextmanager
    def episode(self, task: str, seed: int) -> Iterator["LiveEpisode"]:
        with _opened(self.tasks[task]) as env:
            yield LiveEpisode(self, env, seed)


@contextmanager
def _opened(make: Callable[[], Any]) -> Iterator[Any]:
    with _guarded():
        env = make()
    try:
        yield env
    finally:
        with suppress(Exception):  # The episode's result stands.
            env.close()


class LiveEpisode:
    """`ending` is None while it goes on. Every step counts, also one that does nothing."""

    def __init__(self, environment: Environment, env: Any, seed: int) -> None:
        self._environment, self._env = environment, env
        self.history: list[Move | None] = []
        self.ending: str | None = None
        self._size: tuple[int, int] | None = None
        with _guarded():
            self._observation, info = _fields(env.reset(seed=seed), "reset", "observation, info")
            goals = (_entry(source, _GOAL_KEYS) for source in (info, self._observation))
            self.goal = str(next(filter(None, goals), None) or _attribute(env, "goal") or "")
        if not (self.goal or environment.instructions):
            raise InputError(
                f'{environment.name} states no goal. Put one in reset\'s info["goal"].'
            )

    @cached_property
    def picture(self) -> Image.Image:
        with _guarded():
            render = getattr(self._env, "render", None)
            renders = render and getattr(self._env, "render_mode", "rgb_array") == "rgb_array"
            picture = _as_picture(render() if render and renders else None)
            picture = picture or _as_picture(self._observation)
            picture = picture or _as_picture(_entry(self._observation, _PICTURE_KEYS))
        if not picture:
            raise InputError(
                f"{self._environment.name} gives no picture. Its render() or its observation must "
                'be a PIL image or an array of uint8. Gymnasium needs render_mode="rgb_array".'
            )
        self._size = picture.size
        return picture

    @cached_property
    def right(self) -> Step:
        """What is on offer, with what the expert takes for right: nothing, if it sees no way."""
        offered = self._environment.offered
        with _guarded():
            found = _attribute(self._env, "expert")() if self._environment.has_expert else None
            given = [found] if isinstance(found, str | int | np.integer | Action) else found
            listed: list[Any] = [] if given is None else list(given)
            if not offered.moves:
                return replace(offered, actions=tuple(map(_right_action, listed)))
            names = [each if isinstance(each, str) else offered.moves[each] for each in listed]
        for name in set(names) - set(offered.moves):
            raise unknown_name("action of the expert", name, offered.moves)
        return replace(offered, right_moves=tuple(names))

    @property
    def right_moves(self) -> list[Move]:
        return [*self.right.right_moves, *(right.action for right in self.right.actions)]

    @property
    def digest(self) -> str:
        """Two states may look the same, and differ in what is right."""
        return hashlib.sha256(self.picture.tobytes() + json_line(self.right.to_json())).hexdigest()

    def elements(self) -> list[Target]:
        with _guarded():
            return list(map(_target, (_attribute(self._env, "elements") or list)()))

    def is_valid(self, move: Move) -> bool:
        if isinstance(move, str):
            return True
        screen = Target((0, 0, *self.picture.size))
        is_on_screen = all(screen.contains(*point) for point in (move.point, move.end) if point)
        return is_on_screen and move.verb in self._environment.offered.verbs

    def random_move(self, rng: Random) -> Move:
        offered = self._environment.offered
        if offered.moves:
            return rng.choice(offered.moves)
        action = random_action(self._size or self.picture.size, rng, offered.verbs)
        return action.moved(lambda point: (int(point[0]), int(point[1])))

    def step(self, move: Move | None) -> None:
        """None spends a step, and leaves the environment alone."""
        self.history.append(move)
        if move is not None:
            self._act(
                self._environment.offered.moves.index(move) if isinstance(move, str) else move
            )
        if not self.ending and len(self.history) >= self._environment.max_steps:
            self.ending = OUT_OF_STEPS

    def _act(self, action: int | Action) -> None:
        with _guarded():
            if isinstance(action, int):
                action += int(getattr(getattr(self._env, "action_space", None), "start", 0))
            self._observation, reward, terminated, truncated, info = _fields(
                self._env.step(action), "step", "observation, reward, terminated, truncated, info"
            )
            if terminated or truncated:
                stated = _entry(info, ("success", "is_success"))
                won = terminated and reward > 0 if stated is None else stated
                self.ending = SUCCESS if won else FAILURE if terminated else OUT_OF_STEPS
        for name in ("picture", "right"):
            vars(self).pop(name, None)


def _attribute(env: Any, name: str) -> Any:
    """Gymnasium's wrappers hide the attributes of what they wrap."""
    with suppress(AttributeError):
        return (
            env.get_wrapper_attr(name) if hasattr(env, "get_wrapper_attr") else getattr(env, name)
        )
    return None


def _fields(result: Any, method: str, names: str) -> tuple[Any, ...]:
    if not (isinstance(result, tuple) and len(result) == len(names.split(","))):
        raise InputError(f"An environment's {method} must return ({names}), as in Gymnasium.")
    return result


def _entry(source: object, keys: Sequence[str]) -> Any:
    found = (source[key] for key in keys if isinstance(source, Mapping) and key in source)
    return next(found, None)


def _moves_of(env: Any) -> tuple[str, ...]:
    """Empty for a screen, which takes clicks and keys."""
    names, listed = _attribute(env, "action_names"), _attribute(env, "actions")
    if names is None and isinstance(listed, EnumType):
        names = list(listed.__members__)
    elif names is None and (meanings := _attribute(env, "get_action_meanings")):
        names = meanings()
    space = getattr(env, "action_space", None)
    if names is None and (space is None or _attribute(env, "verbs")):
        return ()
    moves = tuple(str(name).strip() for name in names or ())
    count = getattr(space, "n", len(moves))
    if isinstance(names, str) or not 2 <= len(set(moves) - {""}) == len(moves) == count:
        raise InputError(
            "Give the environment action_names: a different name for each of its actions, in "
            "order, and at least two. A screen that takes clicks and keys gives verbs instead."
        )
    return moves


def _as_picture(value: object) -> Image.Image | None:
    if isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim in (2, 3):
        value = Image.fromarray(value) if value.shape[2:] in ((), (3,), (4,)) else None
    is_picture = isinstance(value, Image.Image) and min(value.size) >= MIN_PICTURE_SIDE_PX
    # The environment may draw its next picture into the same one.
    return pictures.as_rgb(value).copy() if isinstance(value, Image.Image) and is_picture else None


def _target(box: Target | Sequence[float]) -> Target:
    if isinstance(box, Target):
        return box
    left, top, right, bottom = (max(round(side), 0) for side in box)
    return Target((left, top, right, bottom))


def _right_action(entry: Any) -> RightAction:
    """From an action in words, or from a verb and the box to act on."""
    words, *boxes = entry if isinstance(entry, tuple | list) else [entry]
    targets = list(map(_target, boxes))
    places = " to ".join("[{}, {}]".format(*centre_of(target)) for target in targets)
    action = read_action(f"{words} {places}".strip())
    if not action or len(targets) < {"drag": 2, **dict.fromkeys(CLICKS, 1)}.get(action.verb, 0):
        raise InputError(
            f"The expert gave {entry!r:.80}, which is no whole action. Give one such as "
            """'type "text"', or ("click", (left, top, right, bottom))."""
        )
    return RightAction(action, *targets[:2])
