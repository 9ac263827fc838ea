"""How far a work folder has come: the counts of every stage, and the words for them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agentvqa.curation.decisions import REASONS, ReviewState
from agentvqa.curation.draft import BY_EPISODE, BY_RULE
from agentvqa.curation.screen.flags import FLAGS, Findings, blind_choice
from agentvqa.curation.work import Row, count_episodes, episode_rows


@dataclass(frozen=True)
class Funnel:
    """Each count is of drafts as they are now: a repair takes back a screening and a review.

    `stages` says of each whether it `ran`, `ran in part` or was `skipped`. `blind_by_luck` is how
    many would be flagged as answerable blind if no text gave its answer away. `kept` takes in the
    `verified`, and `self_verified` are those that the person who kept them verified.
    """

    stages: Mapping[str, str]
    episodes: int
    constructed: int
    distractors_by: Mapping[str, int]
    screened: int
    screened_by: Mapping[str, int]
    flagged: Mapping[str, int]
    blind_by_luck: float
    undecided: int
    kept: int
    repaired: int
    rejected: Mapping[str, int]
    verified: int
    self_verified: int
    disputed: int


def count_funnel(work: Path, states: Mapping[str, ReviewState], findings: Findings) -> Funnel:
    every, status = list(states.values()), Counter(s.status for s in states.values())
    live = [s.draft.id for s in every if s.status != "rejected"]
    kept = status["kept"] + status["verified"]
    screened = {key: models for key in states if (models := findings.screened_by(key))}
    actions = {decision.action for state in every for decision in state.decisions}
    steady = [states[key].draft for key, held in findings.answers.items() if blind_choice(held)]
    episodes, rows = count_episodes(work), episode_rows(work)
    return Funnel(
        stages={
            "collect": "ran" if episodes else "skipped",
            "construct": "ran" if every else "skipped",
            "screen": _extent(bool(screened), all(key in screened for key in live)),
            "curate": _extent(bool(actions), kept == len(live)),
            "verify": _extent("answer" in actions, status["verified"] == len(live)),
        },
        episodes=episodes,
        constructed=len(every),
        distractors_by=dict(Counter(_authors(s, rows.get(s.draft.id, {})) for s in every)),
        screened=len(screened),
        screened_by=dict(Counter(model for models in screened.values() for model in models)),
        flagged=dict(Counter(flag.kind for held in findings.flags.values() for flag in held)),
        blind_by_luck=round(sum(1 / len(draft.options) for draft in steady), 1),
        undecided=status["open"],
        kept=kept,
        repaired=sum(bool(s.earlier) for s in every),
        rejected=dict(
            Counter(str(s.last("reject").reason) for s in every if s.status == "rejected")
        ),
        verified=status["verified"],
        self_verified=sum(_is_self_verified(s) for s in every),
        disputed=status["disputed"],
    )


def _authors(state: ReviewState, episode: Row) -> str:
    """Who wrote a draft's distractors."""
    first = (*state.earlier, state.draft)[0]
    authors, given = first.distractors_by, set(episode.get("wrong_answers", ()))
    # Older work folders credit an episode's own wrong answers to the rules.
    if not first.episode_digest and given & set(first.options):
        by_rule = set(first.options) - given - {first.right_option} and authors == BY_RULE
        authors = authors.replace(BY_RULE, f"{BY_EPISODE} + {BY_RULE}" if by_rule else BY_EPISODE)
    written = set(state.draft.options) - set(first.options) - {state.draft.right_option}
    return f"{authors} + a person" if written else authors


def _extent(begun: bool, whole: bool) -> str:
    return "skipped" if not begun else "ran" if whole else "ran in part"


def _is_self_verified(state: ReviewState) -> bool:
    curators = {d.by.casefold() for d in state.decisions if d.action != "answer"}
    return state.status == "verified" and state.last("answer").by.casefold() in curators


def funnel_rows(funnel: Funnel) -> list[tuple[str, str, str]]:
    """Each stage's name, whether it ran, and what came of it."""
    rejected = f"{sum(funnel.rejected.values())} rejected"
    if funnel.rejected:
        rejected += f" ({_counts(funnel.rejected, REASONS)})"
    flagged = f"Flagged: {_counts(funnel.flagged, FLAGS) or 'none'}."
    if "blind" in funnel.flagged:
        flagged += f" Luck alone would flag about {funnel.blind_by_luck:g} as answerable blind."
    own = f" ({funnel.self_verified} by their own curator)" if funnel.self_verified else ""
    outcomes = {
        "collect": f"{funnel.episodes} episodes.",
        "construct": f"{funnel.constructed} constructed. "
        f"Distractors by {_counts(funnel.distractors_by)}.",
        "screen": f"{funnel.screened} screened, by {_counts(funnel.screened_by)}. {flagged}",
        "curate": f"{funnel.kept} kept, {rejected}, {funnel.undecided} undecided. "
        f"{funnel.repaired} repaired.",
        "verify": f"{funnel.verified} verified{own}, {funnel.disputed} disputed, "
        f"{funnel.kept - funnel.verified} waiting.",
    }
    skipped = {
        "collect": "No episodes.",
        "construct": "No drafts.",
        "screen": "No model has screened the items." + f" {flagged}" * bool(funnel.flagged),
        "curate": "No person has reviewed the items.",
        "verify": "No person has verified the items.",
    }
    return [
        (
            f"{number}. {stage.title()}",
            extent,
            (skipped if extent == "skipped" else outcomes)[stage],
        )
        for number, (stage, extent) in enumerate(funnel.stages.items(), 1)
    ]


def _counts(counts: Mapping[str, int], words: Mapping[str, str] = {}) -> str:
    return ", ".join(f"{words.get(name, name)}: {count}" for name, count in counts.items())
