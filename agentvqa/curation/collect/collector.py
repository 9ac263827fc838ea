"""What every collector shares: seeding, even answers, resuming and storing."""

import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from PIL import Image

from agentvqa.curation.draft import Answer
from agentvqa.curation.episodes.episode import Episode
from agentvqa.curation.episodes.media import store_clip, store_frame
from agentvqa.curation.work import EPISODES, Collected, adding_to
from vqa_harness.core.target import Target
from vqa_harness.system.console import progress
from vqa_harness.system.files import append_line, digest_of, read_log

T = TypeVar("T")


class UnclearSceneError(Exception):
    """A sampled scene has no one visible answer, so another is sampled."""


def require(value: T | None) -> T:
    """The value, unless it is false or empty, which rejects the scene."""
    if not value:
        raise UnclearSceneError
    return value


@dataclass(frozen=True)
class Capture:
    """A question and what the camera saw. With `fps` the frames are a clip.

    The `choices` that are neither the answer nor acceptable are the episode's wrong answers.
    """

    frames: Sequence[Image.Image] = field(repr=False)
    question: str
    answer: str = ""
    choices: Sequence[str] = ()
    fps: int | None = None
    goal: str = ""
    history: str = ""
    target: Target | None = None
    acceptable: Sequence[Answer] = ()
    elements: Sequence[Answer] = ()


@dataclass(frozen=True)
class Sampler:
    """The chance that goes into one episode, which is number `count` of its kind."""

    seed: str
    count: int
    rng: random.Random
    attempt: int = 0

    def balanced_choice(self, answers: Sequence[T]) -> T:
        """The answer to build a scene for.

        Each comes once in every `len(answers)` episodes of a kind, and stays through rejected
        scenes, so no answer is likelier than another.
        """
        hand, place = divmod(self.count, len(answers))
        return random.Random(f"{self.seed}/hand {hand}").sample(answers, len(answers))[place]


# A kind of question. After an `UnclearSceneError` it is called again.
Kind = Callable[[Sampler], Capture]


@dataclass(frozen=True)
class Source:
    name: str
    domain: str
    kinds: Mapping[str, Kind]
    attempts: int = 2000


def others(answers: Sequence[str], *right: str) -> list[str]:
    return [answer for answer in answers if answer not in right]


def collect(work: Path, source: Source, count: int, seed: int) -> Collected:
    """Add those of a seed's first `count` episodes that the work folder lacks.

    It stops early if the source has no new question left.
    """
    path = work / EPISODES / f"{source.name}.jsonl"
    with adding_to(work):
        rows = [row for _, row in read_log(path)]
        ids = {row["id"] for row in rows}
        asked = {_content(row) for row in rows}
        wanted = [index for index in range(count) if _id(source, seed, index) not in ids]
        added = 0
        with progress(count, "episode", done=count - len(wanted)) as bar:
            for index in wanted:
                if not (episode := _new_episode(path.parent, source, seed, index, asked)):
                    break
                row = episode.to_json(path.parent)
                append_line(path, row)
                asked.add(_content(row))
                added += 1
                bar.update()
    return Collected(added, count - len(wanted), len(wanted) - added)


def _id(source: Source, seed: int, index: int) -> str:
    return f"{source.name}-{seed}-{index}"


def _content(row: Mapping[str, object]) -> str:
    return digest_of([row.get(name) for name in ("question", "goal", "images", "clip")])


def _new_episode(
    folder: Path, source: Source, seed: int, index: int, asked: set[str]
) -> Episode | None:
    """Kinds take turns. One that finds no new, clear scene leaves its turn to the next."""
    count, first = divmod(index, len(source.kinds))
    names = list(source.kinds)
    for kind in names[first:] + names[:first]:
        kind_seed = f"{source.name}/{seed}/{kind}"
        rng = random.Random(f"{kind_seed}/{index}")
        for attempt in range(source.attempts):
            with suppress(UnclearSceneError):
                capture = source.kinds[kind](Sampler(kind_seed, count, rng, attempt))
                episode = _stored(folder, capture, _id(source, seed, index), source, kind)
                if _content(episode.to_json(folder)) not in asked:
                    return episode
    return None


def _stored(folder: Path, capture: Capture, episode_id: str, source: Source, kind: str) -> Episode:
    fields = vars(capture).copy()
    frames, fps, choices = (fields.pop(name) for name in ("frames", "fps", "choices"))
    right = capture.answer, *(action.text for action in capture.acceptable)
    return Episode(
        id=episode_id,
        source=source.name,
        domain=source.domain,
        kind=kind,
        images=() if fps else tuple(store_frame(folder, frame) for frame in frames),
        clip=store_clip(folder, frames, fps) if fps else None,
        width=frames[0].width,
        height=frames[0].height,
        has_points=capture.target is not None,
        wrong_answers=tuple(others(choices, *right)),
        **fields,
    )
