"""What a report opens with, in plain words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vqa_harness.report.content import Interval, counted, listed, span, written
from vqa_harness.report.runs import Run
from vqa_harness.report.sections.comparisons import Comparison
from vqa_harness.report.sections.scores import ranked
from vqa_harness.system.console import dollars

MAX_NAMES = 4

_AHEAD, _LEVEL = "is clearly ahead of", "cannot be told from"
_BEHIND, _APART = "is behind", "is not compared with"
_WHY = {_BEHIND: ", on the items that they share", _APART: ", for lack of items in common"}


@dataclass(frozen=True)
class Verdict:
    headline: str
    sentences: Sequence[str]


def verdict(runs: Sequence[Run], pairs: Sequence[Comparison]) -> Verdict:
    if not runs:
        return Verdict("Rank agreement with the published scores", [])
    if len(runs) == 1:
        return _alone(runs[0])
    # Scores on items of two origins, or for acting and for picking, are on two scales.
    scales = defaultdict(list)
    for run in ranked(runs):
        if run.score:
            scales[run.origin, run.is_acting].append(run)
    leads = [_lead(members, pairs) for members in scales.values()]
    sentences = [sentence for lead in leads for sentence in lead.sentences]
    if incomplete := [run for run in runs if not run.summary["complete"]]:
        sentences.append(f"Incomplete, and scored on what is there: {_names(incomplete)}.")
    else:
        sentences.append("Every run is complete.")
    if len(leads) == 1:
        return Verdict(leads[0].headline, sentences)
    if not leads:
        return Verdict("No item was scored", sentences)
    origins = list(dict.fromkeys(origin for origin, _ in scales))
    if len(origins) == 1:
        return Verdict("Picking and acting, side by side", sentences)
    return Verdict(f"Runs on {listed(origins)} items, kept apart", sentences)


def _alone(run: Run) -> Verdict:
    if run.score is None:
        return Verdict(f"{run.label}: no item was scored", [])
    standing = _against_guessing(run.score, run.summary["chance"])
    if run.summary["complete"]:
        state = "The run is complete"
    else:
        state = "The run is incomplete, so the score may change"
    cost = run.summary["cost"]
    return Verdict(
        f"{run.label} scores {written(run.score, 'share')}, {standing}",
        [
            f"From {counted(run.summary['n'], 'item')}, its true score is likely to lie in the "
            f"range {span(run.score, 'share')}. Guessing gets "
            f"{written(run.summary['chance'], 'share')}. {state}, and "
            + ("its cost is unknown." if cost is None else f"it cost {dollars(cost)}.")
        ],
    )


def _against_guessing(score: Interval, chance: float) -> str:
    if score.is_above(chance):
        return "above guessing"
    if score.is_below(chance):
        return "below guessing"
    return "which cannot be told from guessing"


def _lead(runs: Sequence[Run], pairs: Sequence[Comparison]) -> Verdict:
    """How the first of these runs, which has the highest score, stands against the others."""
    best, *others = runs
    standings = dict.fromkeys(others, _APART)
    partial = False
    for pair in pairs:
        if best in (pair.first, pair.second):
            other, standing = (pair.second, _AHEAD) if pair.first is best else (pair.first, _BEHIND)
            standings[other] = standing if pair.is_clear else _LEVEL
            partial |= pair.unshared > 0
    groups = {
        standing: [run for run in others if standings[run] == standing]
        for standing in (_AHEAD, _LEVEL, _BEHIND, _APART)
    }
    summary = best.summary
    sentences = [
        f"{best.label} {'has the highest score,' if others else 'scores'} "
        f"{written(best.score, 'share')} on {counted(summary['n'], f'{best.origin} item')} "
        f"(95% interval {span(best.score, 'share')}), where guessing gets "
        f"{written(summary['chance'], 'share')}. Its cost is {dollars(summary['cost'])}.",
        " ".join(
            f"It {standing} {_names(members)}{_WHY.get(standing, '')}."
            for standing, members in groups.items()
            if members
        )
        + " Runs that share only some items are compared on those." * partial,
    ]
    sentences.append(_cheapest([best, *groups[_LEVEL]]))
    if not others:
        headline = f"Only {best.label} has a score"
    elif groups[_BEHIND] or groups[_APART]:
        headline = "These runs scored different items, so none is named the best"
    elif len(groups[_LEVEL]) == 1:
        headline = f"Cannot tell {best.label} from {groups[_LEVEL][0].label}"
    elif groups[_LEVEL]:
        headline = f"Cannot tell which of {len(groups[_LEVEL]) + 1} runs is the best"
    else:
        headline = f"{best.label} is ahead"
    return Verdict(headline, list(filter(None, sentences)))


def _cheapest(runs: Sequence[Run]) -> str:
    """Among runs that cannot be told apart, cost is left to choose by, if every cost is known."""
    costs = {run: cost for run in runs if (cost := run.for_each_reply("cost"))}
    if len(costs) < len(runs) or len(set(costs.values())) < 2:
        return ""
    run = min(costs, key=costs.__getitem__)
    return (
        f"Of these {len(runs)} leaders, {run.label} costs the least: "
        f"{written(costs[run], 'dollars')} a reply."
    )


def _names(runs: Sequence[Run]) -> str:
    names = [run.label for run in runs]
    if len(names) > MAX_NAMES:
        names[MAX_NAMES - 1 :] = [f"{len(names) - MAX_NAMES + 1} more"]
    return listed(names)
