"""From logged trajectories to episodes in a work folder, one step at a time."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agentvqa.curation.collect.trajectories.logged import (
    MISSHAPEN,
    Box,
    LoggedAction,
    LoggedStep,
    Trajectory,
    reason,
)
from agentvqa.curation.draft import Answer
from agentvqa.curation.episodes.episode import NEXT_ACTION, Episode
from agentvqa.curation.episodes.media import store_picture
from agentvqa.curation.episodes.right_actions import right_actions, uses_radius
from agentvqa.curation.work import EPISODES, SKIPPED, adding_to
from agentvqa.scoring.actions import Action
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.core.views import Point, Size
from vqa_harness.media import pictures
from vqa_harness.system.console import progress
from vqa_harness.system.files import append_line, digest_of, json_line, read_log, replacing

MAX_EXAMPLES = 10
NAME_DIGITS = 8
UNKNOWN_ACTION = "(another action)"


@dataclass(frozen=True)
class ImportOptions:
    """`goal` is for the trajectories that lack one, and `radius` for points that lack a box."""

    source: str
    goal: str = ""
    radius: int | None = None
    include_failed: bool = False


@dataclass
class Imported:
    """`examples` are the first of the steps that were skipped, and `report` lists them all."""

    report: Path
    added: int = 0
    present: int = 0
    skipped: int = 0
    examples: list[str] = field(default_factory=list)


def import_trajectories(
    work: Path, trajectories: Iterable[Trajectory], options: ImportOptions
) -> Imported:
    """Add the steps that the work folder lacks. Those that cannot be used are listed in it."""
    path = work / EPISODES / f"{options.source}.jsonl"
    done = Imported(work / SKIPPED / path.name)
    with (
        adding_to(work),
        replacing(done.report) as report,
        report.open("wb") as skipped,
        progress(None, "step") as bar,
    ):
        held = _held(path, options)
        for logged in trajectories:
            # The same task may have been logged several times.
            name = f"{logged.name}-{digest_of(logged.content)[:NAME_DIGITS]}"
            trajectory = replace(logged, name=name, goal=str(logged.goal).strip() or options.goal)
            for number in range(1, len(trajectory.steps) + 1):
                key = _id(options, trajectory, number)
                bar.update()
                if key in held:
                    if trajectory.goal and held[key] != hash(trajectory.goal):
                        raise _other_setting(path, f"{logged.name} with another --goal")
                    done.present += 1
                    continue
                try:
                    episode, picture = _episode(trajectory, number, options)
                except (*MISSHAPEN, OSError) as error:
                    why = f"{reason(error).removesuffix('.')}."
                    skipped.write(
                        json_line({"trajectory": logged.name, "step": number, "reason": why})
                    )
                    done.skipped += 1
                    if len(done.examples) < MAX_EXAMPLES:
                        done.examples.append(f"{logged.name}, step {number}: {why}")
                    continue
                stored = store_picture(path.parent, picture)
                append_line(path, replace(episode, images=(stored,)).to_json(path.parent))
                held[key] = hash(trajectory.goal)
                done.added += 1
    return done


def _held(path: Path, options: ImportOptions) -> dict[str, int]:
    """The ids in an episode file, each with a hash of its goal."""
    held = {}
    for _, row in read_log(path):
        if options.radius and row.get("radius", options.radius) != options.radius:
            raise _other_setting(path, f"steps with --radius {row['radius']}")
        held[row["id"]] = hash(row.get("goal"))
    return held


def _other_setting(path: Path, what: str) -> InputError:
    return InputError(f"{path} holds {what}. Delete it to import anew, or name another --source.")


def _id(options: ImportOptions, trajectory: Trajectory, number: int) -> str:
    return f"{options.source}-{trajectory.name}-{number}"


def _episode(trajectory: Trajectory, number: int, options: ImportOptions) -> tuple[Episode, bytes]:
    """A step as an episode, and the picture that it still lacks."""
    step = trajectory.steps[number - 1]
    if not options.include_failed and (trajectory.succeeded is False or step.is_mistake):
        cause = "the log marks it as a mistake" if step.is_mistake else "its trajectory failed"
        raise InputError(f"{cause}. To keep it, add --include-failed")
    if step.fault or not step.picture:
        raise InputError(step.fault or "the log has no picture from before it")
    if not trajectory.goal:
        raise InputError("the log has no goal. Give one with --goal")
    picture = step.picture()
    size = pictures.decode(picture).size
    answer, *others = (_answer(logged, step, size) for logged in step.actions)
    history = (_history_line(earlier, size) for earlier in trajectory.steps[: number - 1])
    episode = Episode(
        id=_id(options, trajectory, number),
        source=options.source,
        domain="web",
        question=NEXT_ACTION,
        goal=trajectory.goal,
        history="\n".join(f"Step {n}: {line}" for n, line in enumerate(history, 1)),
        width=size[0],
        height=size[1],
        answer=answer.text,
        target=answer.target,
        end_target=answer.end_target,
        radius=options.radius,
        acceptable=tuple(others),
        has_points=True,
        trajectory=trajectory.name,
        step=number,
        succeeded=trajectory.succeeded,
    )
    right_actions(episode, "Give --radius")
    elements = (_target([box], step, size) for box in step.elements)
    return replace(
        episode,
        radius=options.radius if uses_radius(episode) else None,
        elements=tuple(Answer(target=target) for target in elements if target),
    ), picture


def _answer(logged: LoggedAction, step: LoggedStep, size: Size) -> Answer:
    targets = (_target(boxes, step, size) for boxes in (logged.boxes, logged.end_boxes))
    return Answer(str(_in_pixels(logged.action, step, size)), *targets)


def _history_line(step: LoggedStep, size: Size) -> str:
    return str(_in_pixels(step.actions[0].action, step, size)) if step.actions else UNKNOWN_ACTION


def _in_pixels(action: Action, step: LoggedStep, size: Size) -> Action:
    def pixel(point: Point) -> Point:
        # A pointer that is sent to the screen's very edge stays on its last pixel.
        x, y = (
            side - 1 if value == side else math.floor(value)
            for value, side in zip(_scaled(point, step, size), size, strict=True)
        )
        return x, y

    return action.moved(pixel)


def _target(boxes: Sequence[Box], step: LoggedStep, size: Size) -> Target | None:
    """Every pixel that a box touches."""
    targets = []
    for box in boxes:
        left, top = (max(math.floor(value), 0) for value in _scaled(box[:2], step, size))
        right, bottom = map(min, map(math.ceil, _scaled(box[2:], step, size)), size)
        targets += [Target((left, top, right, bottom))] if left < right and top < bottom else []
    return Target.union(targets) if targets else None


def _scaled(point: Point, step: LoggedStep, size: Size) -> Point:
    across, down = step.extent or size
    # Rounded, or 0.29 of 100 pixels would be 28.999….
    return round(point[0] * size[0] / across, 6), round(point[1] * size[1] / down, 6)
