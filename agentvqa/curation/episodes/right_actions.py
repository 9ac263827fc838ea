"""The whole actions that an episode takes for right, if its answer is one."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from agentvqa.curation.draft import Answer
from agentvqa.curation.episodes.episode import NEXT_ACTION, Episode, element_at
from agentvqa.scoring.actions import Action, is_code, read_action
from agentvqa.scoring.actions.action import POINTING
from agentvqa.scoring.actions.steps import RightAction
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.core.views import Point

_PAIR = re.compile(r"\d, ?(?:y=)?\d")
_NUMBERED = re.compile(r"^(Step \d+: )", re.MULTILINE)


def right_actions(
    episode: Episode, remedy: str = "Give a target or a radius"
) -> tuple[RightAction, ...]:
    """The logged action and then its alternatives. Empty if the answer is no whole action.

    Raises `InputError` if it is one that cannot be scored.
    """
    answer = Answer(episode.answer, episode.target, episode.end_target)
    action = _action(answer)
    if not _is_whole(episode, action):
        return ()
    if not action:
        raise InputError(f"{episode.answer!r:.80} is not one action of a known verb")
    found = [_placed(action, answer, episode, remedy)]
    for other in episode.acceptable:
        # A region alone is another place for the same action.
        moved = replace(action, point=centre_of(other.target)) if other.target else None
        if alternative := _action(other) if other.text else moved:
            found.append(_placed(alternative, other, episode, remedy, is_logged=False))
    return tuple(found)


def uses_radius(episode: Episode) -> bool:
    with suppress(InputError):
        return right_actions(episode) != right_actions(replace(episode, radius=None))
    return True


def plain_history(history: str) -> str:
    """With the actions that are written as code in our own words, whose points can be converted."""
    parts = _NUMBERED.split(history) if _NUMBERED.match(history) else re.split(r"(\n)", history)
    actions = (read_action(part) if is_code(part) else None for part in parts)
    return "".join(
        f"{action}{part[len(part.rstrip()) :]}" if action else part
        for action, part in zip(actions, parts, strict=True)
    )


def _is_whole(episode: Episode, action: Action | None) -> bool:
    """Words such as "Scroll down", or a game's `move(left)`, may be an answer like any other."""
    answer = episode.answer
    if "pyautogui." in answer or episode.domain != "web":
        return "pyautogui." in answer
    # Words after a call may change it, as in "click(3, 4) twice".
    if is_code(answer) and not answer[-1].isalpha():
        return bool(action or _PAIR.search(answer))
    is_ours = answer in (str(action), "DONE", "FAIL", "WAIT") and not episode.wrong_answers
    return bool(action and (episode.trajectory or (is_ours and episode.question == NEXT_ACTION)))


def _action(answer: Answer) -> Action | None:
    action = read_action(answer.text)
    if action or not answer.target or is_code(answer.text):
        return action
    x, y = centre_of(answer.target)
    return read_action(f"{answer.text} [{x}, {y}]") if answer.text else None


def _placed(
    action: Action, answer: Answer, episode: Episode, remedy: str, is_logged: bool = True
) -> RightAction:
    if action.verb not in POINTING:
        place = answer.target if action.verb in ("scroll", "type") else None
        is_off = place and action.point and not place.contains(*action.point)
        return RightAction(action, None if is_off else place)

    def region(point: Point | None, given: Target | None) -> Target:
        if not point:
            raise InputError(f"{action} does not say where it starts")
        if not (0 <= point[0] < episode.width and 0 <= point[1] < episode.height):
            raise InputError(f"{action} is outside the {episode.width}×{episode.height} picture")
        if max(point) <= 1 and any(value % 1 for value in point):
            raise InputError(f"{action} looks like fractions of the picture. Give it in pixels")
        target = given or element_at(episode, point)
        if target and (target.contains(*point) or not is_logged):
            return target
        if episode.radius:
            return Target.union([*filter(None, [target]), _disc(point, episode.radius, episode)])
        raise InputError(f"{action} {'is outside its box' if target else 'has no box'}. {remedy}")

    end = region(action.end, answer.end_target) if action.end else None
    return RightAction(action, region(action.point, answer.target), end)


def centre_of(target: Target) -> Point:
    """The pixel of the region that is nearest to its box's centre."""
    mask = target.mask()
    pixels = np.argwhere(mask)
    row, column = pixels[np.abs(pixels - np.divide(mask.shape, 2)).sum(axis=1).argmin()]
    return target.box[0] + int(column), target.box[1] + int(row)


def _disc(point: Point, radius: int, episode: Episode) -> Target:
    x, y = int(point[0]), int(point[1])
    left, top = max(x - radius, 0), max(y - radius, 0)
    right, bottom = min(x + radius + 1, episode.width), min(y + radius + 1, episode.height)
    rows, columns = np.ogrid[top:bottom, left:right]
    runs = Target.from_mask((columns - x) ** 2 + (rows - y) ** 2 <= radius**2).runs
    return Target((left, top, right, bottom), runs)
