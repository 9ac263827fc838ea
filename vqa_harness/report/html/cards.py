"""The items that a page lists, each with every run's replies, within a budget of bytes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from vqa_harness.core.item import Item
from vqa_harness.report.analyses import Analyses, Diagnosis
from vqa_harness.report.html import replays, thumbnails
from vqa_harness.report.html.fitting import allowance, clipped, page_bytes
from vqa_harness.report.runs import Run
from vqa_harness.runs.store.records import Attempt
from vqa_harness.system.prefetch import prefetch

MAX_ITEMS = 1000
MAX_REPLIES = 8000
# With the pictures' budget, these keep a page under 25 MB.
REPLIES_BYTES = 3_500_000
PROMPTS_BYTES = 2_500_000
QUESTIONS_BYTES = 1_500_000
STEPS_BYTES = 2_000_000
MAX_STEP_PICTURES = 1200
MAX_TEXT_BYTES = 40_000
MAX_NAME_BYTES = 200

# An item's origin and digest.
ItemKey = tuple[str, str]


@dataclass(frozen=True)
class Listing:
    """Which of `total` items a page lists, and how many of each run's replies to one of them."""

    keys: Sequence[ItemKey]
    total: int
    replies_each: int


@dataclass
class _Card:
    """Its `replies` are as the page's script takes them, and name their `prompts` by position.

    Their steps name their `views` by position too.
    """

    item: Item
    picture: Path | None
    solution: Path | None
    prompt_bytes_left: int
    prompts: list[str] = field(default_factory=list)
    places: dict[int, int] = field(default_factory=dict)
    replies: list[dict[str, Any]] = field(default_factory=list)
    results: dict[int, dict[str, int]] = field(default_factory=dict)
    views: list[Path] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.picture, self.solution, *self.views) if file]

    def place_of(self, prompt: str) -> int | None:
        """Keep a prompt once, however many replies share it. None if there is no room."""
        if hash(prompt) not in self.places and self.prompt_bytes_left > MAX_NAME_BYTES:
            self.places[hash(prompt)] = len(self.prompts)
            self.prompts.append(clipped(prompt, min(self.prompt_bytes_left, MAX_TEXT_BYTES)))
            self.prompt_bytes_left -= page_bytes(self.prompts[-1])
        return self.places.get(hash(prompt))


def listing(runs: Sequence[Run]) -> Listing:
    """Above the limit, the items are taken at even steps, so that every group keeps its share."""
    digests: dict[str, dict[str, None]] = defaultdict(dict)
    for run in runs:
        digests[run.origin].update((item.digest, None) for item in run.folder.items())
    total = sum(map(len, digests.values()))
    count = min(total, MAX_ITEMS, MAX_REPLIES // max(len(runs), 1))
    places = {index * total // count for index in range(count)}
    keys = ((origin, digest) for origin, found in digests.items() for digest in found)
    chosen = [key for place, key in enumerate(keys) if place in places]
    return Listing(chosen, total, MAX_REPLIES // max(count * len(runs), 1))


def cards(
    analyses: Analyses,
    runs: Sequence[Run],
    listed: Listing,
    full: Mapping[ItemKey, Mapping[str, str]],
) -> Iterator[dict[str, Any]]:
    """`full` holds the addresses of each item's full "picture" and "solution", if any."""
    found: dict[ItemKey, _Card] = {}
    wanted = set(listed.keys)
    each_item = min(QUESTIONS_BYTES // max(len(wanted), 1), MAX_TEXT_BYTES)
    # A run that shows the options goes first, since a card takes its item from the first run.
    for run in sorted(runs, key=lambda run: run.is_acting):
        items = {}
        for folder, item in ((p.folder, item) for p in run.parts for item in p.folder.items()):
            if (key := (run.origin, item.digest)) in wanted:
                items[item.id] = item = _shortened(item, each_item)
                card = found.setdefault(key, _Card(item, None, None, PROMPTS_BYTES // len(wanted)))
                card.picture = card.picture or thumbnails.stored(folder, item.picture)
                card.solution = card.solution or thumbnails.stored(folder, item.solution)
        _add_replies(analyses, runs, run, items, found, listed)

    files = [file for card in found.values() for file in card.files]
    if sum(file.stat().st_size for file in files) > 2 * thumbnails.PICTURES_BYTES:
        # A solution is drawn over its picture, so it can stand for both at twice the bytes.
        for card in found.values():
            card.picture = None if card.solution else card.picture
        files = [file for card in found.values() for file in card.files]
    most = allowance((file.stat().st_size for file in files), thumbnails.PICTURES_BYTES)
    keys = [key for key in listed.keys if key in found]
    return prefetch(partial(_finished, found.pop(key), most, full.get(key, {})) for key in keys)


def outcome(attempt: Attempt) -> str:
    if attempt.status == "failed":
        return "failed"
    if attempt.correct:
        return "right"
    return "unreadable" if attempt.reading is None else "wrong"


def _shortened(item: Item, most_bytes: int) -> Item:
    sizes = map(page_bytes, (item.question, *item.options))
    most = allowance(sizes, most_bytes)
    return replace(
        item,
        question=clipped(item.question, most),
        prompt=clipped(item.prompt, MAX_TEXT_BYTES),
        options=tuple(clipped(option, most) for option in item.options),
    )


def _add_replies(
    analyses: Analyses,
    runs: Sequence[Run],
    run: Run,
    items: Mapping[str, Item],
    found: Mapping[ItemKey, _Card],
    listed: Listing,
) -> None:
    number = runs.index(run)
    diagnoses = analyses.diagnoses(run) if analyses.diagnoses else {}
    shown = min(run.summary["replies"] + run.summary["failed"], len(items) * listed.replies_each)
    each_reply, each_replay, each_views = (
        total // len(runs) // max(shown, 1)
        for total in (REPLIES_BYTES, STEPS_BYTES, MAX_STEP_PICTURES)
    )
    for folder, attempt in ((p.folder, a) for p in run.parts for a in p.folder.attempts()):
        if (item := items.get(attempt.id)) is None:
            continue
        card = found[run.origin, item.digest]
        result = card.results.setdefault(number, defaultdict(int))
        result[outcome(attempt)] += 1
        if sum(result.values()) > listed.replies_each:
            continue
        diagnosis = diagnoses.get(attempt.key)
        texts = _texts(attempt, diagnosis, each_reply)
        prompt = card.place_of(attempt.prompt or item.prompt)
        reply = {"run": number, "prompt": prompt, **texts, **_facts(analyses, attempt, item)}
        if attempt.steps:
            room = max(each_views, int(not card.files))
            reply |= replays.replay(attempt.steps, folder, card.views, each_replay, room)
        if diagnosis:
            reply |= {"kind": diagnosis.kind, "labeller": diagnosis.labeller}
        card.replies.append({name: value for name, value in reply.items() if value is not None})


def _texts(attempt: Attempt, diagnosis: Diagnosis | None, most_bytes: int) -> dict[str, str]:
    texts = {
        "reply": attempt.reply,
        "reasoning": attempt.reasoning,
        "error": attempt.error,
        "notes": "; ".join(attempt.notes) or None,
        "reason": diagnosis.reason if diagnosis else None,
    }
    given = {name: text for name, text in texts.items() if text is not None}
    sizes = [page_bytes(text[:MAX_TEXT_BYTES]) for text in given.values()]
    most = min(allowance(sizes, most_bytes), MAX_TEXT_BYTES)
    return {name: clipped(text, most) for name, text in given.items()}


def _facts(analyses: Analyses, attempt: Attempt, item: Item) -> dict[str, Any]:
    reading, option, point = attempt.reading, None, None
    if reading and item.options:
        option = (ascii_uppercase.index(reading) + attempt.rotation) % len(item.options)
    elif reading and item.answer_type in ("point", "action") and analyses.source_point:
        point = analyses.source_point(item, reading)
    return {
        "outcome": outcome(attempt),
        "status": attempt.status if attempt.status in ("truncated", "refused") else None,
        "repeat": attempt.repeat or None,
        "rotation": attempt.rotation or None,
        "reading": reading and clipped(reading, MAX_NAME_BYTES),
        "rule": attempt.rule and clipped(attempt.rule, MAX_NAME_BYTES),
        "option": option,
        "point": point,
        "cost": attempt.cost and float(f"{attempt.cost:.3g}"),
        "seconds": attempt.seconds,
        "workspace": attempt.workspace,
    }


def _finished(card: _Card, most_bytes: int, full: Mapping[str, str]) -> dict[str, Any]:
    item = card.item
    return {
        "id": item.id,
        "origin": item.origin,
        "groups": item.groups,
        "question": item.question,
        "answer": item.answer,
        "options": item.options,
        "points": item.points,
        "size": [item.width, item.height],
        "box": item.target and item.target.box,
        "mask": item.target and thumbnails.mask_picture(item.target),
        "picture": card.picture and thumbnails.thumbnail(card.picture, most_bytes),
        "solution": card.solution and thumbnails.thumbnail(card.solution, most_bytes),
        "views": [thumbnails.thumbnail(view, most_bytes) for view in card.views],
        "full": full,
        "results": card.results,
        "prompts": card.prompts,
        "replies": sorted(card.replies, key=lambda reply: reply["run"]),
    }
