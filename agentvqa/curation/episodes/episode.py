"""Episodes: what an agent saw, and what was right to do. docs/episodes.md gives the format."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from agentvqa.curation.draft import Answer
from agentvqa.curation.episodes import cells
from agentvqa.data.sources import DOMAINS
from vqa_harness.core.errors import InputError, some, unknown_name
from vqa_harness.core.itemset import snake_case
from vqa_harness.core.target import Target
from vqa_harness.core.views import POINT, Point
from vqa_harness.data.tables import Row, is_missing, read_table
from vqa_harness.media import pictures
from vqa_harness.media.frames import video_size
from vqa_harness.media.pictures import Size
from vqa_harness.system.files import digest_of, sha256_of

T = TypeVar("T")

FIELDS = (
    *("id", "source", "domain", "kind", "question", "goal", "history", "images", "clip"),
    *("answer", "target", "mask", "acceptable", "elements", "wrong_answers", "has_points"),
    *("end_target", "radius", "trajectory", "step", "succeeded"),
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
_ANSWER_FIELDS = ("answer", "wrong_answers", "acceptable")
NEXT_ACTION = "What is the right next action towards the goal?"
MAX_FAULTS_SHOWN = 50
ID_DIGITS = 12

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Episode:
    """One moment of an agent's work. Points and regions are in pixels of `width` by `height`.

    With a `target`, `answer` is the words that go with the point, such as "Tap", and may hold the
    point that the agent used. `elements` are the other things that could be pointed at. Where
    `answer` is a whole action, `end_target` is for a drag's end, and `radius` for a point without
    a region. `step` is its number within its `trajectory`.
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
    acceptable: tuple[Answer, ...] = ()
    elements: tuple[Answer, ...] = ()
    wrong_answers: tuple[str, ...] = ()
    has_points: bool = False
    end_target: Target | None = None
    radius: int | None = None
    trajectory: str = ""
    step: int | None = None
    succeeded: bool | None = None

    def to_json(self, folder: Path) -> dict[str, Any]:
        """Its line in an episode file that lies in `folder`."""

        def relative(path: Path) -> str:
            return path.resolve().relative_to(folder.resolve()).as_posix()

        row = {name: getattr(self, name, None) for name in FIELDS} | {
            "images": [relative(path) for path in self.images],
            "clip": self.clip and relative(self.clip),
            "target": self.target and self.target.to_json(),
            "end_target": self.end_target and self.end_target.to_json(),
            "acceptable": [action.to_json() for action in self.acceptable],
            "elements": [element.to_json() for element in self.elements],
            "wrong_answers": list(self.wrong_answers),
        }
        return {name: value for name, value in row.items() if value not in (None, "", [])}


def element_at(episode: Episode, point: Point) -> Target | None:
    """The smallest of the episode's elements under a point."""
    under = [e.target for e in episode.elements if e.target and e.target.contains(*point)]
    return min(under, key=lambda target: int(target.mask().sum()), default=None)


def read_episodes(path: Path) -> list[Episode]:
    """The episodes of a table of any format, or an `InputError` that lists its faulty rows."""
    episodes: dict[str, tuple[str, Episode]] = {}
    faults: list[str] = []
    seen = Counter[tuple[str, str]]()
    unread: dict[str, None] = {}
    for row in read_table(path, ["domain"], aliases={name: name for name in FIELDS} | ALIASES):
        unread |= dict.fromkeys(row.headings[name] for name in row.values if name not in FIELDS)
        try:
            episode = _episode(_Fields(_with_whole_numbers(row), path.parent), seen)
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


def _with_whole_numbers(row: Row) -> Row:
    """pandas writes the count 3 as 3.0 in a column with gaps. Among decimals it stays 3.0."""
    answers = {name: str(row.values.get(name)).strip() for name in _ANSWER_FIELDS}
    if not row.is_text or re.search(r"\d\.0*[1-9]", " ".join(answers.values())):
        return row
    counts = {n: text[:-2] for n, text in answers.items() if re.fullmatch(r"-?\d+\.0", text)}
    if "answer" in counts and "wrong_answers" in row.values:
        counts["wrong_answers"] = re.sub(r"(?<=\d)\.0\b", "", answers["wrong_answers"])
    return replace(row, values={**row.values, **counts})


@dataclass(frozen=True)
class _Fields:
    row: Row
    folder: Path

    def get(self, name: str, read: Callable[[object], T], default: T) -> T:
        """A field's value. A fault in it is given the field's name."""
        value = self.row.values.get(name)
        if is_missing(value) and not self._is_answer(name, value):
            return default
        try:
            return read(value)
        except (InputError, OSError) as error:
            raise InputError(f"{self.row.headings[name]}: {error}") from None

    def _is_answer(self, name: str, value: object) -> bool:
        """An answer can be "None". It can be "NA" too, unless that may mean an empty cell."""
        if name not in _ANSWER_FIELDS or not isinstance(value, str) or not value.strip():
            return False
        if name == "answer":
            pointed = not all(is_missing(self.row.values.get(n)) for n in ("target", "mask"))
            return not (self.row.is_text and pointed)
        return not self.row.is_text or value.strip().lower() == "none"

    def listed(self, name: str, read: Callable[[object], tuple[T, ...]]) -> tuple[T, ...]:
        return self.get(name, read, ())

    def text(self, name: str) -> str:
        return self.get(name, cells.text, "")


def _episode(fields: _Fields, seen: Counter[tuple[str, str]]) -> Episode:
    """`seen` counts the steps of each trajectory so far."""
    domain = snake_case(fields.text("domain"))
    domain = {snake_case(title): name for name, title in DOMAINS.items()}.get(domain, domain)
    if domain not in DOMAINS:
        raise unknown_name("domain", fields.text("domain"), DOMAINS)
    question, goal = fields.text("question"), fields.text("goal")
    answer = fields.get("answer", cells.answer_text, "")
    if not question and not goal:
        raise InputError("give a question or a goal")
    images, clip, sizes = _media(fields)
    size = sizes[0]
    target = _target(fields, size)
    if not answer and not target:
        raise InputError("give an answer, a target or a mask")
    pointing = fields.get("has_points", cells.flag, True) and bool(target or POINT.search(answer))
    entries = partial(cells.entries, is_cell=fields.row.is_text)
    wrong = fields.listed("wrong_answers", lambda value: _answers(entries(value), pointing))
    has_points = fields.get("has_points", cells.flag, pointing or any(map(POINT.search, wrong)))
    if not has_points and not answer:
        raise InputError("has_points is false, so give an answer")
    if has_points and len(set(sizes)) > 1:
        raise InputError("points need pictures of one size. Keep the one that they are in")

    def actions(value: object) -> tuple[Answer, ...]:
        return _actions(entries(value), fields.folder, size, has_points)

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
    if domain == "web":
        end_target = fields.get("end_target", partial(_box, size=size), None)
        radius = fields.get("radius", partial(cells.whole_number, least=1), None)
        episode = replace(episode, end_target=end_target, radius=radius)
    if trajectory := fields.text("trajectory"):
        seen[episode.source, trajectory] += 1
        step = fields.get("step", cells.whole_number, seen[episode.source, trajectory])
        succeeded = fields.get("succeeded", cells.flag, None)
        episode = replace(episode, trajectory=trajectory, step=step, succeeded=succeeded)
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

    def mask(value: object) -> Target | None:
        return cells.mask(cells.file_in(fields.folder, value), size)

    return fields.get("mask", mask, None) or fields.get("target", partial(_box, size=size), None)


def _box(value: object, size: Size) -> Target | None:
    if not (target := cells.region(value, size)):
        raise InputError(f"the box lies outside the {size[0]}×{size[1]} picture")
    return target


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
        return "\n".join(f"Step {n}: {cells.action_text(step)}" for n, step in enumerate(steps, 1))
    return cells.text(value)


def _answers(listed: list[object], pointing: bool) -> tuple[str, ...]:
    if pointing and cells.are_numbers(listed, 2):
        listed = [listed]
    return tuple(filter(None, map(cells.text, listed)))


def _actions(
    listed: list[object], folder: Path, size: Size, has_points: bool
) -> tuple[Answer, ...]:
    if has_points and (cells.are_numbers(listed, 2) or cells.are_numbers(listed, 4)):
        listed = [listed]
    actions = []
    for number, entry in enumerate(listed, 1):
        try:
            actions.append(_action(entry, folder, size, has_points))
        except InputError as error:
            raise InputError(f"entry {number}: {error}") from None
    return tuple(action for action in actions if action.text or action.target)


def _action(entry: object, folder: Path, size: Size, has_points: bool) -> Answer:
    if isinstance(entry, dict):
        known = {ALIASES.get(key, key): part for key, part in entry.items()}
        if not known.keys() & {"text", "answer", "target", "mask"}:
            raise InputError(f"give it a text, a target or a mask. Found: {some(map(str, entry))}")
        words = cells.text(known.get("text", known.get("answer")))
        end = None if is_missing(known.get("end_target")) else _box(known["end_target"], size)
        if not is_missing(known.get("mask")):
            return Answer(words, cells.mask(cells.file_in(folder, known["mask"]), size), end)
        box = entry if "runs" in entry else known.get("target")
        return Answer(words, None if is_missing(box) else cells.region(box, size), end)
    if (has_points or isinstance(entry, list)) and cells.box_numbers(entry):
        return Answer(target=cells.region(entry, size))
    return Answer(cells.text(entry))


def _id_from_content(episode: Episode) -> str:
    """Not from the row's number, which would change when rows are added above it."""
    media = [sha256_of(path) for path in (*episode.images, episode.clip) if path]
    words = [episode.question, episode.goal, episode.history, episode.answer]
    words += [f"{episode.trajectory}/{episode.step}"] if episode.trajectory else []
    digest = digest_of([*media, *words, episode.target and episode.target.box])
    return f"{episode.source}-{digest[:ID_DIGITS]}"
