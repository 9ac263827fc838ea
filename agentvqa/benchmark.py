"""AgentVQA as the harness sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from string import ascii_uppercase
from typing import Any

from agentvqa.analyses import ANALYSES
from agentvqa.data import rows
from agentvqa.data.records import Record
from agentvqa.data.selection import open_items, sources_held
from agentvqa.prompting import requests
from agentvqa.prompting.template import PLACEHOLDERS, PROMPT_VERSION, check_view
from agentvqa.scoring.letters import read_letter
from agentvqa.scoring.points import read_point
from vqa_harness.core.benchmark import Prepared, PromptOptions, Variant
from vqa_harness.core.errors import InputError, some, unknown_name
from vqa_harness.core.item import Item, Verdict
from vqa_harness.core.itemset import ItemSet, RowError
from vqa_harness.core.views import SOURCE, View, find_view, view_for
from vqa_harness.data import templates
from vqa_harness.media.frames import sample_frames
from vqa_harness.media.pictures import Size
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.traits import traits

ANSWER_MODES = ("choice", "action")
REASONING_TEMPERATURE = 0.8
PLAIN_TEMPERATURE = 0.2


class AgentVQA:
    name = "agentvqa"
    title = "AgentVQA"
    breakdowns = ("domain", "source")
    analyses = ANALYSES

    def open(self, config: str, **selection: Any) -> ItemSet[Record]:
        return open_items(config, **selection)

    def held(self, **selection: Any) -> Mapping[str, tuple[str, int]]:
        return sources_held(**selection)

    def locate(self, ids: Sequence[str], **selection: Any) -> tuple[str, dict[str, Any]]:
        held = self.held(**selection)
        named = {item_id.rpartition("-")[0] for item_id in ids}
        # The ids of a release need not start with their source.
        if selection and not named <= held.keys():
            return ",".join(held), selection
        if not named & held.keys():
            raise InputError(
                f"Unknown ids: {some(ids)}.\nThe published items have ids such as screenspot-17. "
                "If the replies are to other items, give --demo or --data-dir."
            )
        return ",".join(name for name in held if name in named), selection

    def view(self, items: ItemSet[Record], coordinates: str | None) -> str:
        held = find_view(items.view) if items.view else SOURCE
        wanted = find_view(coordinates) if coordinates is not None else held
        check_view(held, wanted)
        return wanted.name

    def resolve_options(
        self, asking: PromptOptions, model: ModelSettings, items: ItemSet[Record]
    ) -> PromptOptions:
        if asking.answer_mode not in ANSWER_MODES:
            raise unknown_name("answer mode", asking.answer_mode, ANSWER_MODES)
        action = asking.answer_mode == "action"
        if action and asking.rotate_options:
            raise InputError("--answer-mode action hides the options, so they cannot be rotated.")
        if action and items.origin == "published":
            raise InputError(
                "The published items have no targets to act on. Use --demo, or a release made "
                "with `agentvqa build`."
            )
        if asking.prompt is not None:
            needed = ["question"] if action else ["question", "options"]
            templates.check(asking.prompt, PLACEHOLDERS, needed)
        usual = view_for(model.name, model.base_url).name
        return replace(
            asking,
            coordinates=self.view(items, asking.coordinates or items.view or usual),
            frames=asking.frames or requests.DEFAULT_FRAMES,
            prompt_version=PROMPT_VERSION,
        )

    def temperature(self, model: ModelSettings) -> float | None:
        known = traits(model)
        if not known.takes_temperature:
            return None
        return REASONING_TEMPERATURE if known.reasoning else PLAIN_TEMPERATURE

    def describe(self, record: Record, asking: PromptOptions) -> Item | None:
        return requests.describe(record, asking)

    def prepare(self, record: Record, variants: Sequence[Variant]) -> Prepared:
        return requests.prepare(record, variants)

    def item_of(self, row: Mapping[str, Any]) -> Item:
        return Item(
            **{
                name: row[name]
                for name in ("id", "digest", "origin", "question", "prompt", "answer")
            },
            groups={name: row[name] for name in self.breakdowns},
            answer_type="choice",
            chance=1 / len(row["options"]),
            options=tuple(row["options"]),
            coordinates=row["coordinates"],
        )

    def judge(self, item: Item, reply: str | None) -> Verdict:
        if item.answer_type == "choice":
            reading = read_letter(reply, item.options)
            return Verdict(reading.value, reading.rule, reading.value == item.answer)
        view, size, sent = _frame_of(item)
        pair = read_point(reply, y_first=view.y_first)
        if pair is None or item.target is None:
            return Verdict(None, "no single point", False)
        hit = item.target.contains(*view.read(pair, size, sent))
        return Verdict(f"[{pair[0]:g}, {pair[1]:g}]", f"a point in the {view.name} view", hit)

    def guess(self, item: Item, rng: Random) -> str:
        if item.answer_type == "choice":
            return rng.choice(ascii_uppercase[: len(item.options)])
        view, size, sent = _frame_of(item)
        return view.write((rng.uniform(0, size[0]), rng.uniform(0, size[1])), size, sent)

    def format_answer(self, answer: str) -> str:
        return answer

    def faults(self, record: Record) -> list[str]:
        try:
            sizes = [image.size for image in record.decode_images()]
            with record.reading("video"):
                if video := record.video:
                    # A copy that lacks a video has a fault, even if the Hub could make up for it.
                    sample_frames(replace(video, repos=video.repos[:1]).fetch(), 2)
            with record.reading("width"):
                if sizes and record.size and sizes[0] != record.view.image_size(record.size):
                    raise InputError(f"the row says {record.size}, but its image is {sizes[0]}")
            with record.reading("target"):
                _check_target(record)
            if record.view == SOURCE:
                requests.describe(record, PromptOptions(coordinates="unit-xy"))
        except RowError as error:
            return [str(error)]
        return []

    def features(self, items: ItemSet[Record], frames: bool = False) -> Any:
        return rows.features(frames or "frame_times" in items.extra_columns)

    def row(self, record: Record, coordinates: str | None = None) -> dict[str, Any]:
        return rows.to_row(record, find_view(coordinates) if coordinates else record.view)

    def export_row(
        self, record: Record, out: Path, coordinates: str | None, frames: int | None
    ) -> tuple[dict[str, Any], list[str]]:
        view = find_view(coordinates) if coordinates else record.view
        return rows.to_stored_row(record, view, out, frames)


def _frame_of(item: Item) -> tuple[View, Size, Size]:
    if not (item.coordinates and item.width and item.height and item.sent_size):
        raise InputError(f"{item.id} asks for a point, but lacks its view or its size.")
    return find_view(item.coordinates), (item.width, item.height), item.sent_size


def _check_target(record: Record) -> None:
    """The right point must lie on the target, and no other option's may."""
    item = requests.describe(record, PromptOptions())
    if not (record.target and item and record.view == SOURCE):
        return
    right = ascii_uppercase.index(record.answer)
    verbs = [option.partition("[")[0] for option in record.options]
    for index, points in enumerate(item.points):
        # Another kind of action on the same spot is a fair distractor.
        if len(points) == 1 and verbs[index] == verbs[right]:
            hit = record.target.contains(*points[0])
            if hit != (index == right):
                kind, verb = ("wrong", "hits") if hit else ("right", "misses")
                raise InputError(f"the {kind} option {ascii_uppercase[index]} {verb} it")


AGENTVQA = AgentVQA()
