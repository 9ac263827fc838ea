"""Which runs lead, where a model is clearly weaker, and which one to ship."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vqa_harness.report.pairing import grouped, paired_on
from vqa_harness.report.runs import Run, shared_digests
from vqa_harness.report.sections.comparisons import Comparison
from vqa_harness.report.sections.scores import ranked
from vqa_harness.stats.gate import corrected, outcome_of

# A run with less than this share of the items of the largest leads only for want of evidence.
THIN_SHARE = 0.5


@dataclass(frozen=True)
class Weakness:
    """`run` is clearly worse than `rival` on these tasks or sources."""

    run: Run
    rival: Run
    parts: Sequence[str]


@dataclass(frozen=True)
class Standings:
    """Of runs whose scores are on one scale, from the highest down.

    The `leaders` are those that no other clearly beats, and `best` is the run to describe first.
    `choice` is the model to ship, if one can be named, and `as_good` are the models that neither
    their scores nor their `weaknesses` rule out beside it.
    """

    runs: Sequence[Run]
    leaders: Sequence[Run]
    best: Run
    weaknesses: Sequence[Weakness] = ()
    choice: Run | None = None
    as_good: Sequence[Run] = ()


def standings(runs: Sequence[Run], pairs: Sequence[Comparison], part_key: str) -> list[Standings]:
    """Scores on items of two origins, or for acting and for picking, are on two scales."""
    scales = defaultdict(list)
    for run in ranked(runs):
        if run.score:
            scales[run.origin, run.is_acting].append(run)
    return [_on_one_scale(members, pairs, part_key) for members in scales.values()]


def _on_one_scale(runs: Sequence[Run], pairs: Sequence[Comparison], part_key: str) -> Standings:
    leaders = _leaders(runs, pairs)
    best = _well_tested(runs, leaders, runs)[0]
    models = [run for run in runs if run.is_shippable]
    if len(models) < 2:
        return Standings(runs, leaders, best)
    leading = _leaders(models, pairs)
    if not leading:
        return Standings(runs, leaders, best)
    candidates = _well_tested(leading, leading, models)
    weaknesses = _weaknesses(candidates[0], models, part_key)
    weak = {weakness.run for weakness in weaknesses}
    choice = next((run for run in candidates if run not in weak), candidates[0])
    if not all(shared_digests([choice, run]) for run in leading):
        return Standings(runs, leaders, best, weaknesses)
    as_good = [run for run in leading if run is not choice and run not in weak]
    return Standings(runs, leaders, best, weaknesses, choice, as_good)


def _leaders(runs: Sequence[Run], pairs: Sequence[Comparison]) -> list[Run]:
    beaten = {pair.second for pair in pairs if pair.is_clear and pair.first in runs}
    return [run for run in runs if run not in beaten]


def _well_tested(among: Sequence[Run], leaders: Sequence[Run], runs: Sequence[Run]) -> list[Run]:
    """Without the thin runs, unless they are the only leaders."""
    enough = THIN_SHARE * max(len(run.tallies) for run in runs)
    if all(len(run.tallies) < enough for run in leaders):
        return list(among)
    return [run for run in among if len(run.tallies) >= enough]


def _weaknesses(top: Run, models: Sequence[Run], part_key: str) -> list[Weakness]:
    """Each model against the top one, in each part, corrected as one family of tests."""
    tests = {
        (run, part): paired_on(run, top, digests)
        for run in models
        if run is not top
        for parts in [grouped(top, part_key, shared_digests([top, run]))]
        if len(parts) > 1
        for part, digests in parts.items()
    }
    found = defaultdict(list)
    for (run, part), p in corrected(tests).items():
        if (outcome := outcome_of(tests[run, part], p)) != "cannot_tell":
            found[(run, top) if outcome == "worse" else (top, run)].append(part)
    return [Weakness(run, rival, sorted(parts)) for (run, rival), parts in found.items()]
