"""What the looking tools gain and cost, and whether a model looked where the answer is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from vqa_harness.report.content import (
    CHANCE,
    ITEMS,
    RUN,
    SCORE,
    Axis,
    Cell,
    Column,
    Interval,
    Plot,
    Section,
    Series,
    Table,
    counted,
    written,
)
from vqa_harness.report.related_runs import material_settings
from vqa_harness.report.runs import Run, shared_digests
from vqa_harness.report.sections.comparisons import OWN_FAMILY, compared, differences
from vqa_harness.report.sections.scores import COST, COST_AXIS, SCORE_AXIS
from vqa_harness.stats.coverage import covered, covered_at_random
from vqa_harness.system.files import digest_of

# Evidence counts as seen from this share of it.
SEEN = 0.9

_USE = (
    *(RUN, SCORE, ITEMS, CHANCE, Column("budget", "Budget", "count")),
    Column("calls_per_reply", "Calls a reply", "number"),
    *(Column("bad_calls", "Bad calls", "count"), COST),
)
_EVIDENCE = (
    RUN,
    Column("n", "Replies with known evidence", "count"),
    Column("covered", "Evidence covered", "share"),
    Column("covered_at_random", "By the same boxes at random", "share"),
    Column("never_looked", "Wrong: never looked there", "count"),
    Column("looked", "Wrong: looked, and still wrong", "count"),
)


def looking(runs: Sequence[Run]) -> Section:
    lookers = [run for run in runs if _budget(run) and run.tallies]
    sweeps = list(_sweeps(runs, lookers))
    pairs = compared(
        (run, plain, shared_digests([run, plain]))
        for plain, *others in sweeps
        if not _budget(plain)
        for run in others
    )
    findings = [pair.sentence() for pair in pairs]
    evidence = [row for run in lookers for row in _evidence(run, findings)]
    note = (
        "The evidence is what a fresh item's solution marks, or an item's target. The boxes are "
        f"those of zoom and compare. A reply looked there if they held {SEEN:.0%} of it."
    )
    tables = [
        Table(
            "tools", "Use of the tools", _USE, list(map(_use, lookers)), drawn=SCORE, mark=CHANCE
        ),
        differences("tools_against_none", pairs, folded=True),
        Table("evidence", "Where it looked", _EVIDENCE, evidence, note),
    ]
    about = (
        "Each run with tools is set against the same model without, on the same items. "
        f"{OWN_FAMILY} Open an item for its replay."
    )
    plots = [plot for sweep in sweeps for plot in _plots(sweep)]
    return Section("Looking again", about, findings, plots, [t for t in tables if t.rows])


def _budget(run: Run) -> int:
    return int(run.info.settings.get("max_tool_calls") or 0)


def _sweeps(runs: Sequence[Run], lookers: Sequence[Run]) -> Iterator[list[Run]]:
    """Runs that differ in their tools alone, by rising budget, from none if that was run."""

    def key(run: Run, *less: str) -> tuple[str, ...]:
        rest = material_settings(run, ("tools", "max_tool_calls", *less))
        return run.name, run.info.model, run.origin, digest_of(rest)

    groups = defaultdict(list)
    for run in sorted(lookers, key=_budget):
        groups[key(run)].append(run)
    for group in groups.values():
        # Without tools, an ActiveVision run has no coordinate view.
        keys = key(group[0]), key(group[0], "coordinates")
        plain = (r for r in runs if not _budget(r) and key(r) in keys)
        sweep = [*[r for r in plain if shared_digests([r, group[0]])][:1], *group]
        if len(sweep) > 1:
            yield sweep


def _plots(sweep: Sequence[Run]) -> Iterator[Plot]:
    """On the items that the whole sweep scored. Each set of tools starts from none."""
    digests = shared_digests(sweep)
    scores = {run: score for run in sweep if (score := Interval.of_score(run.scored_on(digests)))}
    budgets = sorted(set(map(_budget, sweep)))
    costs = {run: cost for run in sweep if (cost := run.for_each_reply("cost"))}
    axis = Axis("Tool calls allowed", "text", names=[str(each or "none") for each in budgets])
    places = {run: float(budgets.index(_budget(run))) for run in sweep}
    for title, x, xs in (("the budget", axis, places), ("cost", COST_AXIS, costs)):
        if not len(sweep) == len(xs) == len(scores):
            continue
        series = []
        for tools in dict.fromkeys(run.info.settings["tools"] for run in sweep if _budget(run)):
            own = [run for run in sweep if not _budget(run) or run.info.settings["tools"] == tools]
            points = [(xs[run], scores[run]) for run in own]
            names = [str(_budget(run) or "none") for run in own] if xs is costs else []
            label = f"{own[0].name}, tools {tools}"
            series.append(Series(label, own[-1].label, points, names=names))
        yield Plot(f"Score against {title}", x, SCORE_AXIS, series)


def _use(run: Run) -> Sequence[Cell]:
    replies = [attempt.steps for attempt in run.folder.attempts() if attempt.status != "failed"]
    bad = sum(bool(step.fault) for steps in replies for step in steps)
    scored = run.label, run.score, run.summary["n"], run.summary["chance"]
    return *scored, _budget(run), fmean(map(len, replies)), bad, run.for_each_reply("cost")


def _evidence(run: Run, findings: list[str]) -> Iterator[Sequence[Cell]]:
    evidence = {item.id: item.evidence for item in run.folder.items() if item.evidence}
    seen, by_luck, missed = [], [], []
    for attempt in run.folder.attempts():
        if attempt.status != "failed" and (points := evidence.get(attempt.id)):
            boxes = [box for step in attempt.steps for box in step.boxes]
            seen.append(covered(points, boxes))
            by_luck.append(covered_at_random(points, boxes))
            missed += [] if attempt.correct else [seen[-1]]
    if not seen:
        return
    never = sum(share < SEEN for share in missed)
    findings.append(
        f"{run.label} looked at {written(fmean(seen), 'share')} of the evidence, where its boxes "
        f"placed at random would cover {written(fmean(by_luck), 'share')}."
        + bool(missed)
        * (
            f" Of {counted(len(missed), 'wrong answer')}, {never:,} never looked there, and "
            f"{len(missed) - never:,} looked and were still wrong."
        )
    )
    yield run.label, len(seen), fmean(seen), fmean(by_luck), never, len(missed) - never
