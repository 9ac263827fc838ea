"""Judging a reply to an AgentVQA item: a letter, a point, a whole action, or an episode's end."""

from collections import Counter
from collections.abc import Iterable, Mapping
from random import Random
from string import ascii_uppercase
from typing import Any

from agentvqa.scoring.actions import read_action
from agentvqa.scoring.actions.steps import Step, random_action
from agentvqa.scoring.episodes import judge_episode
from agentvqa.scoring.letters import read_letter
from agentvqa.scoring.moves import read_move
from agentvqa.scoring.points import read_point
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item, Verdict
from vqa_harness.core.views import VIEWS, Point, Size, View, find_view, points_in

BREAKDOWNS = ("domain", "source")
# A point may lie this share of a side beyond the picture and still be meant for it.
OVERSHOOT = 0.05


class AgentVQAScorer:
    def item_of(self, row: Mapping[str, Any]) -> Item:
        texts = ("id", "digest", "origin", "question", "prompt", "answer")
        return Item(
            **{name: row[name] for name in texts},
            groups={name: row[name] for name in BREAKDOWNS},
            answer_type="choice",
            chance=1 / len(row["options"]),
            options=tuple(row["options"]),
            coordinates=row["coordinates"],
            cluster=row.get("trajectory"),
        )

    def judge(self, item: Item, reply: str | None) -> Verdict:
        if item.answer_type == "choice":
            reading = read_letter(reply, item.options)
            return Verdict(reading.value, reading.rule, reading.value == item.answer)
        if item.answer_type == "episode":
            return judge_episode(reply)
        if item.answer_type == "move":
            step = _step_of(item)
            reading = read_move(reply, step.moves)
            return Verdict(reading.value, reading.rule, reading.value in step.right_moves)
        view, size, sent = _frame_of(item)
        if item.answer_type == "action":
            if not (action := read_action(reply, y_first=view.y_first)):
                return Verdict(None, "no single action", False)
            miss = _step_of(item).miss(action.moved(lambda pair: view.read(pair, size, sent)))
            return Verdict(str(action), miss or f"an action in the {view.name} view", not miss)
        pair = read_point(reply, y_first=view.y_first)
        if pair is None or item.target is None:
            return Verdict(None, "no single point", False)
        hit = item.target.contains(*view.read(pair, size, sent))
        return Verdict(f"[{pair[0]:g}, {pair[1]:g}]", f"a point in the {view.name} view", hit)

    def guess(self, item: Item, rng: Random) -> str:
        if item.answer_type == "choice":
            return rng.choice(ascii_uppercase[: len(item.options)])
        if item.answer_type == "move":
            return rng.choice(_step_of(item).moves)
        view, size, sent = _frame_of(item)
        if item.answer_type == "action":
            return view.convert(str(random_action(size, rng, _step_of(item).verbs)), size, sent)
        return view.write((rng.uniform(0, size[0]), rng.uniform(0, size[1])), size, sent)

    def format_answer(self, answer: str) -> str:
        return answer

    def warnings(self, readings: Iterable[tuple[Item, str | None]]) -> list[str]:
        """Most points missing the picture means a model that writes them in another view."""
        points, asked, fits, hits = 0, "", Counter[str](), Counter[str]()
        for item, reading in readings:
            for pair in (
                points_in(reading or "")[:1] if item.answer_type in ("point", "action") else ()
            ):
                own, size, sent = _frame_of(item)
                points, asked = points + 1, own.name
                for view in VIEWS.values():
                    point = view.read(pair, size, sent if view == own else view.image_size(size))
                    fits[view.name] += _is_on_picture(point, size) and (
                        max(pair) > 1 or view.scale == 1
                    )
                    hits[view.name] += bool(item.target and item.target.contains(*point))
        if 2 * fits[asked] >= points:
            return []
        best = max(VIEWS, key=lambda name: (2 * fits[name] > points, hits[name], fits[name]))
        remedy = (
            f"They fit the {best} view, where {hits[best]} hit: run with --coordinates {best}."
            if 2 * fits[best] > points
            else "They fit no other view either."
        )
        return [
            f"{points - fits[asked]} of {points} points are far from the range of the "
            f"{asked} view. {remedy}"
        ]


def _is_on_picture(point: Point, size: Size) -> bool:
    return all(-OVERSHOOT <= v / side <= 1 + OVERSHOOT for v, side in zip(point, size, strict=True))


def _step_of(item: Item) -> Step:
    step = Step.from_json(item.details or {})
    if not (step and (step.actions or step.right_moves)):
        raise InputError(f"{item.id} asks for an action, but lacks the right ones.")
    return step


def _frame_of(item: Item) -> tuple[View, Size, Size]:
    if not (item.coordinates and item.width and item.height and item.sent_size):
        raise InputError(f"{item.id} asks for a point, but lacks its view or its size.")
    return find_view(item.coordinates), (item.width, item.height), item.sent_size
