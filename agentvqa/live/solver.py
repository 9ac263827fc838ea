"""Playing an episode. Each step is put to the model as an offline item is, by acting."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from random import Random

from agentvqa.curation.episodes.episode import NEXT_ACTION
from agentvqa.data.records import Record
from agentvqa.live.environment import CrashError, Environment, LiveEpisode, Move
from agentvqa.live.items import Start
from agentvqa.prompting import requests
from agentvqa.prompting.options import AgentVQAOptions
from agentvqa.scoring.actions import Action, read_action
from agentvqa.scoring.actions.steps import RightAction
from agentvqa.scoring.episodes import INVALID, UNREADABLE, WRONG, state_id
from agentvqa.scoring.moves import read_move
from vqa_harness.core.benchmark import Variant
from vqa_harness.core.item import Item
from vqa_harness.core.views import find_view
from vqa_harness.models.base import Reply
from vqa_harness.runs.attempts import AttemptLog, Question
from vqa_harness.runs.solvers import ModelSolver, Solver
from vqa_harness.runs.store.records import Step

NOTHING_DONE = "no valid action, so nothing happened"
# The prompter wants an answer. It gets this one, so that no request can hold a right action.
_ANY = RightAction(Action("wait"))


def question_of(environment: Environment) -> str:
    return f"{environment.instructions} {NEXT_ACTION}".strip()


def history_of(episode: LiveEpisode) -> str:
    moves = enumerate(episode.history, 1)
    return "\n".join(f"Step {number}: {move or NOTHING_DONE}" for number, move in moves)


class EpisodeSolver:
    """Plays episodes with a model or a baseline, which answers any other item as usual."""

    def __init__(
        self, environment: Environment, player: Solver, variant: Variant[AgentVQAOptions]
    ) -> None:
        self._environment, self._player = environment, player
        self._variant = replace(variant, options=replace(variant.options, answer_mode="action"))
        self.settings, self.limits = player.settings, player.limits
        self.concurrency, self.close = player.concurrency, player.close

    def start(self, items: Iterable[Item]) -> None:
        self._player.start(items)

    def forget(self, video: Path) -> None:
        """An episode has no video."""

    def solve(self, question: Question, log: AttemptLog) -> Reply:
        if question.item.answer_type != "episode":
            return self._player.solve(question, log)
        try:
            return self._play(Start(**question.item.details or {}), log)
        except CrashError as error:
            log.fail(error)
            raise

    def _play(self, start: Start, log: AttemptLog) -> Reply:
        rng, statuses = Random(start.id), set()
        with self._environment.episode(start.task, start.seed) as episode:
            while not episode.ending:
                # The expert goes first, so that a fault of its own costs no request.
                state = state_id(start.id, len(episode.history) + 1, episode.digest)
                reply, move = self._next_move(episode, log, rng)
                statuses.add(reply.status)
                is_valid = move is not None and episode.is_valid(move)
                step = _replay_step(episode, move, is_valid)
                goal = None if episode.history else episode.goal
                step = replace(step, said=reply.text, state=state, goal=goal)
                log.add_step(step, episode.picture)
                episode.step(move if is_valid else None)
        status = min(statuses, key=("truncated", "refused", "ok").index)
        return Reply(episode.ending, status, cost=0.0)

    def _next_move(
        self, episode: LiveEpisode, log: AttemptLog, rng: Random
    ) -> tuple[Reply, Move | None]:
        if not isinstance(self._player, ModelSolver):
            if self.settings.name == "expert":
                return Reply(""), next(iter(episode.right_moves), None)
            return Reply(""), episode.random_move(rng)
        record, variant = self._record(episode), self._variant
        asked = requests.prepare(record, [variant], overview=False).by_variant[variant]
        reply = log.turn(self._player.priced, asked.requests[0])
        if moves := self._environment.offered.moves:
            return reply, read_move(reply.text, moves).value
        view, size = find_view(str(asked.item.coordinates)), episode.picture.size

        def in_pixels(pair: tuple[float, float]) -> tuple[float, float]:
            x, y = view.read(pair, size, asked.item.sent_size or size)
            return x // 1, y // 1

        action = read_action(reply.text, y_first=view.y_first)
        return reply, action and action.moved(in_pixels)

    def _record(self, episode: LiveEpisode) -> Record:
        offered = self._environment.offered
        return Record(
            id="",
            source="",
            domain=self._environment.domain,
            question=question_of(self._environment),
            options=(str(_ANY.action),) * 2,
            answer="A",
            origin="generated",
            episode_goal=episode.goal,
            action_history=history_of(episode),
            images=(episode.picture,),
            size=episode.picture.size,
            has_points=not offered.moves,
            step=replace(offered, actions=(_ANY,)),
            history_has_points=not offered.moves,
        )


def _replay_step(episode: LiveEpisode, move: Move | None, is_valid: bool) -> Step:
    """With where the model pointed, and for an error, what was right."""
    right, (width, height) = episode.right_moves, episode.picture.size
    if move is None or not is_valid:
        fault: str | None = UNREADABLE if move is None else INVALID
    else:
        fault = WRONG if right and not _is_right(episode, move) else None
    places = (move.point, move.end) if isinstance(move, Action) and is_valid else ()
    targets = (action.target for action in episode.right.actions if fault)
    return Step(
        str(move or "no action"),
        points=[(x / width, y / height) for x, y in filter(None, places)],
        boxes=[
            (left / width, top / height, end / width, bottom / height)
            for left, top, end, bottom in (target.box for target in targets if target)
        ],
        fault=f"{fault}; right was {' or '.join(map(str, right))}" if fault and right else fault,
    )


def _is_right(episode: LiveEpisode, move: Move) -> bool:
    if isinstance(move, str):
        return move in episode.right.right_moves
    # Offline, letter case does not count. A live page does not forgive it.
    return any(
        not right.miss(move) and move.text.rstrip("\n") == right.action.text.rstrip("\n")
        for right in episode.right.actions
    )
