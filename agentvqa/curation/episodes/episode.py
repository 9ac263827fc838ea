"""Episodes: what an agent saw, and what was right to do. docs/episodes.md gives the format."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from agentvqa.curation.draft import Action
from agentvqa.curation.episodes import cells
from agentvqa.data.sources import DOMAINS
from vqa_harness.core.errors import InputError, some, unknown_name
from vqa_harness.core.itemset import snake_case
from vqa_harness.core.target import Target
from vqa_harness.core.views import POINT
from vqa_harness.data.tables import Row, read_table
from vqa_harness.media import pictures
from vqa_harness.media.frames import video_size
from vqa_harness.media.pictures import Size
from vqa_harness.system.files import digest_of, sha256_of

T = TypeVar("T")

FIELDS = (
    *("id", "source", "domain", "kind", "question", "goal", "history", "images", "clip"),
    *("answer", "target", "mask", "acceptable", "elements", "wrong_answers", "has_points"),
)
ALIASES = {
    "image": "images",
    "video": "clip",
    "action": "answer",
    "box": "target",
    "episode_goal": "goal",
    "action_history": "history",
    "distractors": "wrong_answers",
}
NEXT_ACTION = "What is the right next action towards the goal?"
MAX_FAULTS_SHOWN = 50
ID_DIGITS = 12

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Episode:
    """One moment of an agent's work. Points and regions are in pixels of `width` by `height`.

    With a `target`, `answer` is the words that go with the point, such as "Tap", and may hold the
    point that the agent used. `elements` are the other things that could be pointed at.
    """

    id: str
    source: str
    domain: str
    kind: str = ""
    question: str
    goal: str = ""
    history: str = ""
    images: tuple[Path, ...] = ()
    clip: Path | None = None
    width: int
    height: int
    answer: str = ""
    target: Target | None = None
    acceptable: tuple[Action, ...] = ()
    elements: tuple[Action, ...] = ()
    wrong_answers: tuple[str, ...] = ()
    has_points: bool = False

    def to_json(self, folder: Path) -> dict[str, Any]:
        """Its line in an episode file that lies in `folder`."""

        def relative(path: Path) -> str:
            return path.resolve().relative_to(folder.resolve()).as_posix()

        row = {name: getattr(self, name, None) for name in FIELDS} | {
            "images": [relative(path) for path in self.images],
            "clip": self.clip and relative(self.clip),
            "target": self.target and self.target.to_json(),
            "acceptable": [action.to_json() for action in self.acceptable],
            "elements": [element.to_json() for element in self.elements],
            "wrong_answers": list(self.wrong_answers),
        }
        return {name: value for name, value in row.items() if value not in (None, "", [])}


def read_episodes(path: Path) -> list[Episode]:
    """The episodes of a JSON Lines or CSV file, or an `InputError` that lists its faulty rows."""
    episodes: dict[str, tuple[str, Episode]] = {}
    faults: list[str] = []
    unread: dict[str, None] = {}
    for row in read_table(path, ["domain"], aliases={name: name for name in FIELDS} | ALIASES):
        unread |= dict.fromkeys(row.headings[name] for name in row.values if name not in FIELDS)
        try:
            episode = _episode(_Fields(row, path.parent))
        except InputError as error:
            faults.append(f"{row.place}: {str(error).removesuffix('.')}.")
            continue
        place, first = episodes.setdefault(episode.id, (row.place, episode))
        if first != episode:
            faults.append(f"{row.place}: another episode has the id {episode.id!r} ({place}).")
    if unread:
        logger.warning("%s: passing over the fields %s.", path, some(unread))
    if len(faults) > MAX_FAULTS_SHOWN:
        faults[MAX_FAULTS_SHOWN:] = [f"{len(faults) - MAX_FAULTS_SHOWN} more rows have faults."]
    if faults:
        raise InputError("\n".join(faults))
    return [episode for _, episode in episodes.values()]


@dataclass(frozen=True)
class _Fields:
    row: Row
    folder: Path

    def get(self, name: str, read: Callable[[object], T], default: T) -> T:
        """A field's value. A fault in it is given the field's name."""
        value = self.row.values.get(name)
        # "None" and "NA" can be answers.
        is_word = name in ("answer", "wrong_answers") and isinstance(value, str) and value.strip()
        if cells.is_empty(value) and not is_word:
            return default
        try:
            return read(value)
        except (InputError, OSError) as error:
            raise InputError(f"{self.row.headings[name]}: {error}") from None

    def listed(self, name: str, read: Callable[[object], tuple[T, ...]]) -> tuple[T, ...]:
        return self.get(name, read, ())

    def text(self, name: str) -> str:
        return self.get(name, cells.text, "")


def _episode(fields: _Fields) -> Episode:
    domain = snake_case(fields.text("domain"))
    domain = {snake_case(title): name for name, title in DOMAINS.items()}.get(domain, domain)
    if domain not in DOMAINS:
        raise unknown_name("domain", fields.text("domain"), DOMAINS)
    question, goal, answer = (fields.text(name) for name in ("question", "goal", "answer"))
    if not question and not goal:
        raise InputError("give a question or a goal")
    images, clip, sizes = _media(fields)
    size = sizes[0]
    target = _target(fields, size)
    if not answer and not target:
        raise InputError("give an answer, a target or a mask")
    pointing = fields.get("has_points", cells.flag, True) and bool(target or POINT.search(answer))
    wrong = fields.listed("wrong_answers", lambda value: _answers(value, pointing))
    has_points = fields.get("has_points", cells.flag, pointing or any(map(POINT.search, wrong)))
    if not has_points and not answer:
        raise InputError("has_points is false, so give an answer")
    if has_points and len(set(sizes)) > 1:
        raise InputError("points need pictures of one size. Keep the one that they are in")

    def actions(value: object) -> tuple[Action, ...]:
        return _actions(value, fields.folder, size, has_points)

    episode = Episode(
        id=fields.text("id"),
        source=fields.get("source", source_name, f"{domain}_episodes"),
        domain=domain,
        kind=fields.text("kind"),
        question=question or NEXT_ACTION,
        goal=goal,
        history=fields.get("history", _history, ""),
        images=images,
        clip=clip,
        width=size[0],
        height=size[1],
        answer=answer,
        target=target if has_points else None,
        acceptable=fields.listed("acceptable", actions),
        elements=fields.listed("elements", actions),
        wrong_answers=wrong,
        has_points=has_points,
    )
    return episode if episode.id else replace(episode, id=_id_from_content(episode))


def _media(fields: _Fields) -> tuple[tuple[Path, ...], Path | None, list[Size]]:
    def sized(value: object, measure: Callable[[Path], Size]) -> tuple[tuple[Path, Size], ...]:
        paths = [cells.file_in(fields.folder, entry) for entry in cells.entries(value)]
        return tuple((path, measure(path)) for path in paths)

    images = fields.listed("images", lambda value: sized(value, _picture_size))
    clips = fields.listed("clip", lambda value: sized(value, video_size))
    if bool(images) == bool(clips) or len(clips) > 1:
        raise InputError("give either images or one clip")
    clip = clips[0][0] if clips else None
    return tuple(path for path, _ in images), clip, [size for _, size in images + clips]


def _picture_size(path: Path) -> Size:
    """By decoding, which finds a damaged picture while its row is known."""
    return pictures.decode(path.read_bytes()).size


def _target(fields: _Fields, size: Size) -> Target | None:
    """The mask if there is one, as a box around it takes in background."""

    def box(value: object) -> Target | None:
        if not (target := cells.region(value, size)):
            raise InputError(f"the box lies outside the {size[0]}×{size[1]} picture")
        return target

    def mask(value: object) -> Target | None:
        return cells.mask(cells.file_in(fields.folder, value), size)

    return fields.get("mask", mask, None) or fields.get("target", box, None)


def source_name(value: object) -> str:
    """A source is a config of the release, so its name is spelled like one."""
    name = snake_case(cells.text(value))
    if not re.fullmatch(r"[a-z0-9][a-z0-9_]*", name):
        raise InputError(f"{cells.text(value)!r} must be of letters a to z, digits and _")
    if name in ("all", *DOMAINS, *map(snake_case, DOMAINS.values())):
        raise InputError(f"{name!r} names a group of sources. Use another, such as my_{name}")
    return name


def _history(value: object) -> str:
    steps = cells.unpacked(value)
    if isinstance(steps, list):
        return "\n".join(f"Step {n}: {cells.text(step)}" for n, step in enumerate(steps, 1))
    return cells.text(value)


def _answers(value: object, pointing: bool) -> tuple[str, ...]:
    listed = cells.entries(value)
    if pointing and cells.are_numbers(listed, 2):
        listed = [listed]
    return tuple(filter(None, map(cells.text, listed)))


def _actions(value: object, folder: Path, size: Size, has_points: bool) -> tuple[Action, ...]:
    listed = cells.entries(value)
    if has_points and (cells.are_numbers(listed, 2) or cells.are_numbers(listed, 4)):
        listed = [listed]
    actions = []
    for number, entry in enumerate(listed, 1):
        try:
            actions.append(_action(entry, folder, size, has_points))
        except InputError as error:
            raise InputError(f"entry {number}: {error}") from None
    return tuple(action for action in actions if action.text or action.target)


def _action(entry: object, folder: Path, size: Size, has_points: bool) -> Action:
    if isinstance(entry, dict):
        known = {ALIASES.get(key, key): part for key, part in entry.items()}
        if not known.keys() & {"text", "answer", "target", "mask"}:
            raise InputError(f"give it a text, a target or a mask. Found: {some(map(str, entry))}")
        words = cells.text(known.get("text", known.get("answer")))
        if not cells.is_empty(known.get("mask")):
            return Action(words, cells.mask(cells.file_in(folder, known["mask"]), size))
        box = entry if "runs" in entry else known.get("target")
        return Action(words, None if cells.is_empty(box) else cells.region(box, size))
    if (has_points or isinstance(entry, list)) and cells.box_numbers(entry):
        return Action(target=cells.region(entry, size))
    return Action(cells.text(entry))


def _id_from_content(episode: Episode) -> str:
    """Not from the row's number, which would change when rows are added above it."""
    media = [sha256_of(path) for path in (*episode.images, episode.clip) if path]
    words = [episode.question, episode.goal, episode.history, episode.answer]
    digest = digest_of([*media, *words, episode.target and episode.target.box])
    return f"{episode.source}-{digest[:ID_DIGITS]}"
