"""Stage 2: turn the work folder's new episodes into drafts."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from agentvqa.curation.construct.actions import last_verb
from agentvqa.curation.construct.balance import RankBalancer
from agentvqa.curation.construct.options import (
    Proposal,
    UnbuildableError,
    action_candidates,
    candidates,
    right_option,
    stem,
)
from agentvqa.curation.construct.proposals import Job, Proposers, propose, read_proposals
from agentvqa.curation.draft import Draft, normalize
from agentvqa.curation.episodes.episode import Episode, read_episodes
from agentvqa.curation.work import (
    DRAFTS,
    UNBUILT,
    adding_to,
    all_drafts,
    episode_files,
    episode_rows,
    read_drafts,
)
from agentvqa.scoring.actions import Action
from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_OPTIONS
from vqa_harness.system.console import progress
from vqa_harness.system.files import append_line, digest_of, json_line, write_bytes

DEFAULT_OPTIONS = 4
# With fewer steps that follow one verb, distractors take their verbs from the whole source.
MIN_LIKE_STEPS = 20


@dataclass(frozen=True)
class Constructed:
    """`unbuilt` has reasons by id. `waiting` counts those that lack only a model's reply."""

    added: int
    present: int
    unbuilt: Mapping[str, str]
    waiting: int


def construct(
    work: Path, *, options: int = DEFAULT_OPTIONS, seed: int = 0, proposers: Proposers | None = None
) -> Constructed:
    """Add a draft for each episode that is new or corrected. Those that exist never change."""
    if not 2 <= options <= MAX_OPTIONS:
        raise InputError(f"An item has 2 to {MAX_OPTIONS} options, not {options}.")
    if not any(path.stat().st_size for path in episode_files(work)):
        raise InputError(f"{work} holds no episodes. Add some with: agentvqa build collect")
    with adding_to(work):
        episodes, drafts = _all_episodes(work), read_drafts(work)
        built = {draft.id for draft in drafts}
        digests = {key: digest_of(row) for key, row in episode_rows(work).items()}
        stems: dict[str, Draft] = {}
        reasons: dict[str, str] = {}
        for episode in episodes:
            try:
                if episode.id not in built:
                    digest = digests.get(episode.id, "")
                    stems[episode.id] = replace(stem(episode, work), episode_digest=digest)
            except UnbuildableError as error:
                reasons[episode.id] = str(error)
        waiting = _ask_models(work, episodes, stems, proposers, options) if proposers else {}
        ready = [e for e in episodes if e.id in stems and e.id not in waiting]
        proposals = _proposals_for(work, stems) if proposers else {}
        balancer, answers, added = RankBalancer(drafts), _answers_by_question(episodes), 0
        logged = _logged_actions([*drafts, *stems.values()])
        with progress(len(ready), "item") as bar:
            for episode in ready:
                rng = random.Random(f"{seed}/{episode.id}")
                draft, proposal = stems[episode.id], proposals.get(episode.id)
                build = partial(candidates, borrowed=answers[_question(episode)])
                if draft.step and draft.step.actions:
                    like = logged[draft.source, last_verb(draft.history)]
                    like = like if len(like) >= MIN_LIKE_STEPS else logged[draft.source, None]
                    build = partial(action_candidates, logged=like)
                try:
                    sound = build(episode, draft, options, rng, proposal=proposal)
                except UnbuildableError as error:
                    reasons[episode.id] = str(error)
                else:
                    append_line(work / DRAFTS, balancer.choose(sound, rng).to_json())
                    added += 1
                bar.update()
        unbuilt = {**reasons, **waiting}
        lines = (json_line({"id": key, "reason": reason}) for key, reason in unbuilt.items())
        write_bytes(work / UNBUILT, b"".join(lines))
    return Constructed(added, len(drafts), unbuilt, len(waiting))


def _all_episodes(work: Path) -> list[Episode]:
    found: dict[str, tuple[Path, Episode]] = {}
    for path in episode_files(work):
        for episode in read_episodes(path) if path.stat().st_size else ():
            first, _ = found.setdefault(episode.id, (path, episode))
            if first != path:
                raise InputError(f"{first} and {path} both hold {episode.id}. Delete one of them.")
    return [episode for _, episode in found.values()]


def _ask_models(
    work: Path,
    episodes: Sequence[Episode],
    stems: Mapping[str, Draft],
    proposers: Proposers,
    options: int,
) -> Mapping[str, str]:
    """The models take turns within each kind of question, so that no kind is one model's."""
    answered, turns, jobs = _proposals_for(work, stems), Counter[tuple[str, str]](), []
    for episode in episodes:
        kind = episode.source, episode.kind
        # Kinds start with different models, or the first would get every kind that is rare.
        turns.setdefault(kind, len(turns))
        model = proposers.models[turns[kind] % len(proposers.models)]
        turns[kind] += 1
        if episode.id in stems and episode.id not in answered:
            draft = replace(stems[episode.id], id=_proposal_id(stems[episode.id]))
            jobs.append(Job(draft, right_option(episode), model))
    failures = propose(work, jobs, proposers, options - 1)
    return {key.rpartition("@")[0]: reason for key, reason in failures.items()}


def _proposal_id(draft: Draft) -> str:
    """A correction changes it, so distractors for the old answer are not used for the new."""
    return f"{draft.id}@{draft.episode_digest}"


def _proposals_for(work: Path, stems: Mapping[str, Draft]) -> dict[str, Proposal]:
    """By episode id. Older work folders stored them under that id alone."""
    stored, corrected = read_proposals(work), {draft.id for draft in all_drafts(work)}
    older = {key: stored[key] for key in stems.keys() & stored.keys() - corrected}
    return older | {d.id: p for d in stems.values() if (p := stored.get(_proposal_id(d)))}


def _question(episode: Episode) -> tuple[str, str, str]:
    return episode.source, episode.kind, normalize(episode.question)


def _answers_by_question(episodes: Sequence[Episode]) -> Mapping[tuple[str, str, str], list[str]]:
    """With repeats, so that an answer is borrowed about as often as it is right."""
    answers = defaultdict(list)
    for episode in episodes:
        if not episode.has_points:
            answers[_question(episode)].append(episode.answer)
    return answers


def _logged_actions(drafts: Iterable[Draft]) -> Mapping[tuple[str, str | None], list[Action]]:
    """By source and the verb before, or None for any. Their order is the same after a restart."""
    actions = defaultdict(list)
    for draft in sorted(drafts, key=lambda draft: draft.id):
        if draft.step and draft.step.actions:
            for before in (last_verb(draft.history), None):
                actions[draft.source, before].append(draft.step.actions[0].action)
    return actions
