"""The states on the expert's way through each episode, built into ordinary AgentVQA items."""

import logging
from dataclasses import replace
from pathlib import Path

from agentvqa.curation.construct.drafts import construct
from agentvqa.curation.draft import Answer, Draft
from agentvqa.curation.draft_records import item_set
from agentvqa.curation.episodes.episode import Episode
from agentvqa.curation.episodes.media import store_picture
from agentvqa.curation.work import EPISODES, read_drafts
from agentvqa.data.records import Record
from agentvqa.live.environment import CrashError, Environment, LiveEpisode
from agentvqa.live.items import Start
from agentvqa.live.solver import history_of, question_of
from agentvqa.scoring.episodes import SUCCESS, state_id
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import ItemSet
from vqa_harness.media import pictures
from vqa_harness.system.console import progress
from vqa_harness.system.files import json_line, write_bytes

logger = logging.getLogger(__name__)


def expert_states(
    environment: Environment, episodes: ItemSet[Start], work: Path
) -> ItemSet[Record]:
    """`work` is a work folder as `agentvqa build` has, and keeps what is made for the next time."""
    starts = list(episodes.records())
    new = [start for start in starts if not _file(work, start).exists()]
    crashes: dict[str, str] = {}
    if new:
        logger.info("The expert plays %d episodes, for the states to ask offline.", len(new))
        with progress(len(new), "episode") as bar:
            for start in new:
                try:
                    _collect(environment, start, work)
                except CrashError as error:
                    logger.warning("The expert's episode %s failed: %s", start.id, error)
                    crashes[start.id] = str(error)
                bar.update()
    wanted = {start.id for start in starts} - crashes.keys()
    if wanted and (unbuilt := construct(work).unbuilt):
        state, reason = next(iter(unbuilt.items()))
        logger.warning(
            "%d states are not asked offline, such as %s: %s", len(unbuilt), state, reason
        )
    drafts = {
        draft.id: _with_offer(draft, environment)
        for draft in read_drafts(work)
        if draft.step and draft.step.trajectory in wanted
    }
    if not drafts:
        raise InputError("The expert gave no state to ask offline. Mend it, or leave out --paired.")
    config = f"states-{environment.name}"
    states = item_set(work, drafts)
    return replace(states, config=config, identity=episodes.identity, skipped=crashes)


def _file(work: Path, start: Start) -> Path:
    return work / EPISODES / f"{start.id}.jsonl"


def _collect(environment: Environment, start: Start, work: Path) -> None:
    states, folder = [], work / EPISODES
    with environment.episode(start.task, start.seed) as episode:
        while not episode.ending and episode.right_moves:
            states.append(_state(environment, start, episode, folder))
            episode.step(episode.right_moves[0])
    rows = (replace(state, succeeded=episode.ending == SUCCESS).to_json(folder) for state in states)
    write_bytes(_file(work, start), b"".join(map(json_line, rows)))


def _state(environment: Environment, start: Start, episode: LiveEpisode, folder: Path) -> Episode:
    right, number = episode.right, len(episode.history) + 1
    answer, *others = [
        *map(Answer, right.right_moves),
        *(Answer(str(each.action), each.target, each.end_target) for each in right.actions),
    ]
    return Episode(
        id=state_id(start.id, number, episode.digest),
        source=start.task,
        domain=environment.domain,
        question=question_of(environment),
        goal=episode.goal,
        history=history_of(episode),
        images=(store_picture(folder, pictures.encode(episode.picture, "png").data),),
        width=episode.picture.width,
        height=episode.picture.height,
        answer=answer.text,
        target=answer.target,
        end_target=answer.end_target,
        acceptable=tuple(others),
        elements=tuple(Answer(target=target) for target in episode.elements()),
        wrong_answers=tuple(move for move in right.moves if move not in right.right_moves),
        has_points=not right.moves,
        trajectory=start.id,
        step=number,
    )


def _with_offer(draft: Draft, environment: Environment) -> Draft:
    """Acting offers the same moves or verbs as the environment does."""
    assert draft.step
    offered = environment.offered
    right = (draft.right_option, *(answer.text for answer in draft.acceptable))
    step = replace(draft.step, verbs=offered.verbs, moves=offered.moves)
    return replace(draft, step=replace(step, right_moves=right) if offered.moves else step)
