"""What a report opens with, in plain words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from vqa_harness.report.content import Interval, counted, listed, span, written
from vqa_harness.report.runs import Run
from vqa_harness.report.sections.comparisons import Comparison
from vqa_harness.report.sections.standings import Standings
from vqa_harness.runs.summary_text import votes_lines
from vqa_harness.system.console import dollars

MAX_NAMES = 4

_AHEAD, _LEVEL = "is clearly ahead of", "cannot be told from"
_BEHIND, _APART = "is behind", "is not compared with"
_WHY = {_BEHIND: ", on the items that they share", _APART: ", for lack of items in common"}


@dataclass(frozen=True)
class Verdict:
    """`advice` says which model to ship, and where one is clearly weaker."""

    headline: str
    sentences: Sequence[str]
    advice: Sequence[str] = ()

    @property
    def lines(self) -> list[str]:
        return [f"{self.headline}.", *self.advice, *self.sentences]


def verdict(
    runs: Sequence[Run], pairs: Sequence[Comparison], scales: Sequence[Standings]
) -> Verdict:
    if not runs:
        return Verdict("Rank agreement with the published scores", [])
    if len(runs) == 1:
        return _alone(runs[0])
    leads = [_lead(scale, pairs) for scale in scales]
    sentences = [*(sentence for lead in leads for sentence in lead.sentences), *_states(runs)]
    if len(leads) == 1:
        return Verdict(leads[0].headline, sentences, _advice(scales[0]))
    if not leads:
        return Verdict("No item was scored", sentences)
    advice = [
        f"On {scale.best.origin} items{', acting' * scale.best.is_acting}: {line}"
        for scale in scales
        for line in _advice(scale)
    ]
    origins = list(dict.fromkeys(scale.best.origin for scale in scales))
    if len(origins) == 1:
        return Verdict("Picking and acting, side by side", sentences, advice)
    return Verdict(f"Runs on {listed(origins)} items, kept apart", sentences, advice)


def _alone(run: Run) -> Verdict:
    if run.score is None:
        return Verdict(f"{run.label}: no item was scored", [])
    standing = _against_guessing(run.score, run.summary["chance"])
    items, interval = counted(run.summary["n"], "item"), span(run.score, "share")
    reach = f"From {items}, its true score is likely to lie in the range {interval}"
    if run.summary["complete"]:
        state = "The run is complete"
    else:
        reach = f"That is on {items} of {run.info.planned:,} (95% interval {interval})"
        how = "stopped early" if run.stopped_early else "is incomplete"
        state = f"The run {how}, so the score may change"
    cost = run.summary["cost"]
    return Verdict(
        f"{run.label} scores {written(run.score, 'share')}, {standing}",
        [
            f"{reach}. Guessing gets {written(run.summary['chance'], 'share')}. {state}, and "
            + ("its cost is unknown." if cost is None else f"it cost {dollars(cost)}."),
            *votes_lines(run.summary),
        ],
    )


def _against_guessing(score: Interval, chance: float) -> str:
    if score.is_above(chance):
        return "above guessing"
    if score.is_below(chance):
        return "below guessing"
    return "which cannot be told from guessing"


def _states(runs: Sequence[Run]) -> list[str]:
    unfinished = [run for run in runs if not run.summary["complete"]]
    states = {
        "Incomplete, and scored on what is there": [r for r in unfinished if not r.stopped_early],
        "Stopped early, once a comparison was settled": [r for r in unfinished if r.stopped_early],
    }
    found = [f"{state}: {_names(members)}." for state, members in states.items() if members]
    return found or ["Every run is complete."]


def _advice(scale: Standings) -> list[str]:
    weaknesses = [
        f"{each.run.label} is clearly worse than {each.rival.label} on {_few(each.parts)}."
        for each in sorted(scale.weaknesses, key=lambda each: scale.runs.index(each.run))
    ]
    if len(weaknesses) > MAX_NAMES:
        weaknesses[MAX_NAMES - 1 :] = ["The table below marks more such weaknesses."]
    return [*([_shipping(scale, scale.choice)] if scale.choice else []), *weaknesses]


def _shipping(scale: Standings, choice: Run) -> str:
    if not (choice.score and choice.score.is_above(choice.summary["chance"])):
        return f"None to ship yet: even {choice.label} is not clearly above guessing."
    if not choice.summary["complete"] and not choice.stopped_early:
        return f"Finish the run of {choice.label} before you ship it."
    if any(weakness.run is choice for weakness in scale.weaknesses):
        return f"Ship {choice.label} only if you can accept where it is weaker."
    if scale.as_good:
        rivals = _names(scale.as_good)
        return f"Ship {choice.label} if you must choose now. These items do not rule out {rivals}."
    return f"Ship {choice.label}."


def _lead(scale: Standings, pairs: Sequence[Comparison]) -> Verdict:
    """How the best run stands against the others."""
    best, leaders = scale.best, scale.leaders
    standings = {run: _APART for run in scale.runs if run is not best}
    partial = False
    for pair in pairs:
        if best in (pair.first, pair.second):
            other, standing = (pair.second, _AHEAD) if pair.first is best else (pair.first, _BEHIND)
            standings[other] = standing if pair.is_clear else _LEVEL
            partial |= pair.unshared > 0
    groups = {
        standing: [run for run in standings if standings[run] == standing]
        for standing in (_AHEAD, _LEVEL, _BEHIND, _APART)
    }
    summary, is_highest = best.summary, standings and best is scale.runs[0]
    sentences = [
        f"{best.label} {'has the highest score,' if is_highest else 'scores'} "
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
    if not standings:
        headline = f"Only {best.label} has a score"
    elif groups[_BEHIND] or any(run in leaders for run in groups[_APART]):
        headline = "These runs scored different items, so none is named the best"
    elif len(leaders) == 1:
        headline = f"{best.label} is ahead"
    else:
        two = " from ".join(run.label for run in sorted(leaders, key=lambda run: run is not best))
        which = two if len(leaders) == 2 else f"which of {len(leaders)} runs is the best"
        headline = f"Cannot tell {which}"
        sentences.append(_cheapest(leaders))
    return Verdict(headline, list(filter(None, sentences)))


def _cheapest(leaders: Sequence[Run]) -> str:
    """Among runs that cannot be told apart, cost is left to choose by."""
    costs = {run: cost for run in leaders if (cost := run.for_each_reply("cost")) is not None}
    least = min(costs.values(), default=None)
    if least is None or (least and len(costs) < len(leaders)):
        return ""
    cheapest = [run for run, cost in costs.items() if math.isclose(cost, least)]
    price = f"{written(least, 'dollars')} a reply" if least else "nothing"
    if len(cheapest) == len(leaders):
        return f"These {len(leaders)} leaders cost the same: {price}."
    verb = "costs" if len(cheapest) == 1 else "cost"
    return f"Of the {len(leaders)} leaders, {_names(cheapest)} {verb} the least: {price}."


def _names(runs: Sequence[Run]) -> str:
    return _few([run.label for run in runs])


def _few(names: Sequence[str]) -> str:
    if len(names) > MAX_NAMES:
        names = [*names[: MAX_NAMES - 1], f"{len(names) - MAX_NAMES + 1} more"]
    return listed(names)
