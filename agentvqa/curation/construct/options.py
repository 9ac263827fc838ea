"""From one episode to the sets of options that it could have, all of them sound."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agentvqa.curation.construct.actions import ActionSampler, bare
from agentvqa.curation.construct.points import Pixel, PointSampler
from agentvqa.curation.construct.words import mirrored, miscounts
from agentvqa.curation.draft import (
    BY_EPISODE,
    BY_RULE,
    Answer,
    Draft,
    faults,
    normalize,
    option_faults,
)
from agentvqa.curation.episodes.episode import Episode, element_at
from agentvqa.curation.episodes.right_actions import plain_history, right_actions, uses_radius
from agentvqa.scoring.actions import Action, read_action
from agentvqa.scoring.actions.steps import Step
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.core.views import POINT, points_in

CANDIDATES = 32
BORROWED_DRAWS = 100


class UnbuildableError(Exception):
    """An episode cannot be made into an item. The message says why, and what would mend it."""


@dataclass(frozen=True)
class Proposal:
    """The distractors that a model offers for an episode."""

    model: str
    options: tuple[str, ...]


def stem(episode: Episode, work: Path) -> Draft:
    """A draft of the episode, as yet without options."""

    def relative(path: Path) -> str:
        return path.relative_to(work.resolve()).as_posix()

    try:
        actions = right_actions(episode)
    except InputError as error:
        raise UnbuildableError(f"{error}.") from None
    acceptable = tuple(_located(answer, episode) for answer in episode.acceptable)
    # A model that acts on any right region has acted rightly.
    if actions:
        regions = [right.target for right in actions if right.target]
    else:
        target = _target(episode)
        regions = [target, *(a.target for a in acceptable if a.target)] if target else []
    has_points = episode.has_points or bool(actions)
    history = plain_history(episode.history) if actions else episode.history
    step = Step(episode.trajectory or None, episode.step, None, episode.succeeded, actions)
    return Draft(
        id=episode.id,
        source=episode.source,
        domain=episode.domain,
        kind=episode.kind,
        question=episode.question,
        options=(),
        answer="A",
        goal=episode.goal,
        history=history,
        images=tuple(map(relative, episode.images)),
        video=relative(episode.clip) if episode.clip else None,
        width=episode.width,
        height=episode.height,
        has_points=has_points,
        target=Target.union(regions) if regions else None,
        acceptable=acceptable,
        step=step if actions or episode.trajectory else None,
        radius=episode.radius if actions and uses_radius(episode) else None,
        history_has_points=has_points and bool(POINT.search(history)),
    )


def _target(episode: Episode) -> Target | None:
    points = points_in(episode.answer) if episode.has_points else ()
    if episode.target and len(points) > 1:
        raise UnbuildableError("A target goes with one point. Drop it, and give wrong_answers.")
    # A point inside the box but off its mask is moved onto the mask. This one cannot be mended.
    if episode.target and points and not Target(episode.target.box).contains(*points[0]):
        raise UnbuildableError("The answer's point is outside the target. Correct one of them.")
    target = episode.target or (element_at(episode, points[0]) if len(points) == 1 else None)
    if points and not target and not episode.wrong_answers:
        raise UnbuildableError(
            "Nothing says which other points are wrong. Give a target, the elements or "
            "wrong_answers."
        )
    return target


def _located(action: Answer, episode: Episode) -> Answer:
    """An acceptable point makes the whole element under it acceptable."""
    points = points_in(action.text) if episode.has_points else ()
    if action.target or len(points) != 1:
        return action
    return replace(action, target=element_at(episode, points[0]))


def right_option(episode: Episode) -> str:
    """One wording of the right option, to show to a model."""
    if actions := right_actions(episode):
        return str(actions[0].action)
    if target := _target(episode):
        return _with_point(episode.answer, PointSampler(episode, target, random.Random(0)).right())
    return episode.answer


def _with_point(words: str, point: Pixel) -> str:
    pair = f"[{point[0]}, {point[1]}]"
    if POINT.search(words):
        return POINT.sub(pair, words)
    return f"{words.removesuffix(':')}: {pair}" if words else pair


def candidates(
    episode: Episode,
    draft: Draft,
    options: int,
    rng: random.Random,
    *,
    proposal: Proposal | None = None,
    borrowed: Sequence[str] = (),
) -> list[Draft]:
    """Drafts with the right option first, and as many distractors as can be had, up to `options`.

    They come from the model, then from the episode, then from the rules. `borrowed` are other
    episodes' answers to the same question, for an episode that would otherwise have none.
    """
    target = _target(episode)
    sampler = target and PointSampler(episode, target, rng)

    def is_wrong(option: str) -> bool:
        clear = not sampler or all(map(sampler.is_wrong, points_in(option)))
        return clear and not any(option_faults(draft, option, is_right=False))

    # A model's option holds a pair where the right one does. Without a target its point could be
    # on the right thing, and no check would see it.
    pairs = bool(sampler) if draft.has_points else bool(POINT.search(episode.answer))
    offered = [o for o in (proposal.options if proposal else ()) if bool(POINT.search(o)) == pairs]
    proposed, given = list(filter(is_wrong, offered)), list(filter(is_wrong, episode.wrong_answers))
    mirrors = [] if points_in(episode.answer) or sampler else mirrored(episode.answer)
    chosen: dict[str, str] = {}

    def add(texts: Iterable[str]) -> None:
        """Take only new, wrong options, until they are enough."""
        for text in texts:
            if len(chosen) < options and is_wrong(text):
                chosen.setdefault(normalize(text), text)

    found: dict[frozenset[str], Draft] = {}
    for _ in range(CANDIDATES):
        right = _with_point(episode.answer, sampler.right()) if sampler else episode.answer
        chosen = {normalize(right): right}
        add(rng.sample(proposed, len(proposed)))
        from_model = len(chosen) - 1
        add(rng.sample(given, len(given)))
        supplied = len(chosen) - 1
        if sampler:
            taken = [point for option in chosen.values() for point in points_in(option)]
            points = sampler.wrong(options - len(chosen), taken)
            add(_with_point(episode.answer, point) for point in points)
        # Added to other distractors, these would mark the right option as the one with a twin.
        elif len(chosen) == 1:
            add(miscounts(episode.answer, options, rng))
            add(rng.sample(mirrors, len(mirrors)))
        if len(chosen) == 1 and not draft.has_points:
            add(rng.sample(borrowed, min(len(borrowed), BORROWED_DRAWS)))
        found[frozenset(chosen.values())] = replace(
            draft,
            options=tuple(chosen.values()),
            has_points=draft.has_points and any(map(POINT.search, chosen.values())),
            distractors_by=_makers(proposal, from_model, supplied, len(chosen) - 1),
        )
    return _fullest(list(found.values()))


def action_candidates(
    episode: Episode,
    draft: Draft,
    options: int,
    rng: random.Random,
    *,
    proposal: Proposal | None = None,
    logged: Sequence[Action] = (),
) -> list[Draft]:
    """As `candidates`, for a whole action. `logged` are those of steps like it."""
    sampler = ActionSampler(episode, right_actions(episode), logged, rng)
    proposed, given = (
        list(filter(None, map(read_action, texts)))
        for texts in (proposal.options if proposal else (), episode.wrong_answers)
    )
    chosen: dict[str, str] = {}

    def add(actions: Iterable[Action]) -> int:
        """Take new, wrong actions until they are enough. Returns how many are held."""
        for action in map(bare, actions):
            if len(chosen) == options:
                break
            if sampler.is_wrong(action):
                chosen.setdefault(normalize(str(action)), str(action))
        return len(chosen) - 1

    found: dict[frozenset[str], Draft] = {}
    for _ in range(CANDIDATES):
        right = str(sampler.right())
        chosen = {normalize(right): right}
        from_model, supplied = (add(rng.sample(some, len(some))) for some in (proposed, given))
        total = add(sampler.wrong(options - len(chosen), list(chosen.values())))
        found[frozenset(chosen.values())] = replace(
            draft,
            options=tuple(chosen.values()),
            distractors_by=_makers(proposal, from_model, supplied, total),
        )
    return _fullest(list(found.values()))


def _makers(proposal: Proposal | None, from_model: int, supplied: int, total: int) -> str:
    """From how many distractors there were after the model's, the episode's and the rules' turn."""
    makers = [proposal.model] if proposal and from_model else []
    makers += [BY_EPISODE] if supplied > from_model else []
    return " + ".join(makers + [BY_RULE] * (total > supplied))


def _fullest(drafts: Sequence[Draft]) -> list[Draft]:
    most = max(len(draft.options) for draft in drafts)
    if most < 2 and drafts[0].target:
        raise UnbuildableError("The picture has no room for a point that is clearly wrong.")
    if most < 2:
        raise UnbuildableError(
            "No rule makes a distractor for this answer. Give wrong_answers, or use --model."
        )
    fullest = [draft for draft in drafts if len(draft.options) == most]
    if sound := [draft for draft in fullest if not faults(draft)]:
        return sound
    raise UnbuildableError(" ".join(faults(fullest[0])))
