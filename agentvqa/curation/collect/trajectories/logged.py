"""A trajectory as its log has it, which is what every format is read into."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from agentvqa.scoring.actions import Action, read_action
from vqa_harness.core.errors import InputError

T = TypeVar("T")

# Left, top, right, bottom.
Box = tuple[float, float, float, float]
FRACTIONS = 1.0, 1.0
# What a log of another shape raises in the code that walks it.
MISSHAPEN = (InputError, KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)


@dataclass(frozen=True)
class LoggedAction:
    """`boxes` are where its point may lie, and `end_boxes` where a drag may end."""

    action: Action
    boxes: Sequence[Box] = ()
    end_boxes: Sequence[Box] = ()


@dataclass(frozen=True)
class LoggedStep:
    """`actions` are the logged one and then its alternatives, and `picture` is from before it.

    Points and boxes run from 0 to `extent`, or are the picture's pixels without one. `elements`
    are other things on the screen. `fault` says why the step cannot be used, and `is_mistake`
    that the log itself marks the action as wrong.
    """

    actions: Sequence[LoggedAction] = ()
    picture: Callable[[], bytes] | None = field(default=None, repr=False)
    extent: tuple[float, float] | None = None
    elements: Sequence[Box] = ()
    fault: str = ""
    is_mistake: bool = False


@dataclass(frozen=True)
class Trajectory:
    """`content` is any JSON value that tells it from another trajectory of the same name."""

    name: str
    steps: Sequence[LoggedStep]
    goal: str = ""
    succeeded: bool | None = None
    content: object = field(default=None, repr=False)


def action_in(code: str) -> Action:
    if not (action := read_action(code)):
        raise InputError(f"{code!r:.80} is not one action of a known verb")
    return action


def box_at(left: float, top: float, width: float, height: float) -> Box:
    return float(left), float(top), float(left) + float(width), float(top) + float(height)


def read_steps(entries: Iterable[T], read: Callable[[T], LoggedStep]) -> list[LoggedStep]:
    """An entry that cannot be read keeps its place, as a step with a fault."""
    steps = []
    for entry in entries:
        try:
            steps.append(read(entry))
        except MISSHAPEN as error:
            steps.append(LoggedStep(fault=reason(error)))
    return steps


def unreadable(name: str, error: Exception) -> Trajectory:
    return Trajectory(name, [LoggedStep(fault=reason(error))])


def reason(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks the field {error}"
    return str(error) if isinstance(error, InputError | OSError) else f"it is malformed ({error})"
