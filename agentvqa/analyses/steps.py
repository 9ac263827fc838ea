"""How whole actions miss, and how far a model gets through a trajectory."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from agentvqa.scoring.actions.steps import MISSES, VERBS
from vqa_harness.report.content import (
    ITEMS,
    RUN,
    SCORE,
    Cell,
    Column,
    Interval,
    Section,
    Table,
    listed,
    with_span,
    written,
)
from vqa_harness.report.runs import Run
from vqa_harness.stats.intervals import Scored, estimate

NO_ACTION = "no action"
# First misses from this step on share a row.
LAST_STEP_LISTED = 15

_MISSES = {
    name: Column(name.replace(" ", "_"), name.capitalize(), "share")
    for name in (*MISSES, NO_ACTION)
}
_TRAJECTORIES = Column("n", "Trajectories", "count")
_WHOLE = Column("every_step_right", "Every step right", "share", ranged=True)
_FIRST_MISS = Column("first_miss", "Miss it first", "share")


def action_misses(runs: Sequence[Run]) -> Section:
    findings, rows, by_verb = [], list[Sequence[Cell]](), list[Sequence[Cell]]()
    for run in filter(lambda run: run.is_acting, runs):
        steps = {
            item.id: (item.details["actions"][0]["action"].partition(" ")[0], item.cluster)
            for item in run.folder.items()
            if item.answer_type == "action" and item.details
        }
        outcomes: dict[str, Counter[str | None]] = defaultdict(Counter)
        for attempt in run.folder.attempts():
            if attempt.id in steps and attempt.status != "failed":
                miss = attempt.rule if attempt.reading else NO_ACTION
                outcomes[attempt.id][None if attempt.correct else miss] += 1
        if not outcomes:
            continue
        shares = {
            name: sum(seen[name] / seen.total() for seen in outcomes.values()) / len(outcomes)
            for name in (None, *_MISSES)
        }
        rows.append((run.label, len(outcomes), *shares.values()))
        parts = [f"{name} on {written(shares[name], 'share')}" for name in _MISSES if shares[name]]
        findings += [f"{run.label} misses with {listed(parts)} of the steps."] * bool(parts)
        scored: dict[str, list[Scored]] = defaultdict(list)
        for key, seen in outcomes.items():
            scored[steps[key][0]].append((seen[None], seen.total(), steps[key][1]))
        for verb in filter(scored.__contains__, VERBS):
            name = verb.replace("_", " ")
            by_verb.append(
                (run.label, name, Interval.of(estimate(scored[verb])), len(scored[verb]))
            )
    about = (
        "A reply is checked for its verb, then its place, then its text, and counts under the "
        "first that is wrong. A wrong key or direction is a wrong text."
    )
    columns = RUN, ITEMS, Column("right", "Right", "share"), *_MISSES.values()
    verbs = RUN, Column("verb", "Logged verb"), SCORE, ITEMS
    tables = [
        Table("action_misses", "Kinds of miss", columns, rows),
        Table("verbs", "By verb", verbs, by_verb, drawn=SCORE, folded=len(rows) > 1),
    ]
    return Section("Actions", about, findings, tables=tables if rows else [])


def trajectories(runs: Sequence[Run]) -> Section:
    findings, rows, first_rows = [], list[Sequence[Cell]](), list[Sequence[Cell]]()
    for run in runs:
        played, partial = _first_misses(run)
        if partial:
            findings.append(
                f"{run.label} has not answered every step of {partial:,} of its trajectories, "
                "which are left out here."
            )
        if not played:
            continue
        whole = Interval.of(estimate((passes.count(None), len(passes)) for passes in played))
        rows.append((run.label, whole, len(played)))
        shares: dict[int, float] = defaultdict(float)
        for passes in played:
            for step in passes:
                if step is not None:
                    shares[min(step, LAST_STEP_LISTED)] += 1 / len(passes) / len(played)
        first_rows += [(run.label, _step_name(step), shares[step]) for step in sorted(shares)]
        finding = (
            f"{run.label} gets every step right in {with_span(whole, 'share')} of its trajectories."
        )
        if shares:
            commonest = max(sorted(shares), key=shares.__getitem__)
            finding += f" Its first miss falls most often at step {_step_name(commonest)}."
        findings.append(finding)
    about = (
        "Each step is asked with the log's own history, whatever the model answered before. So "
        "this is not the share of tasks that it would finish live, where it may recover or stray."
    )
    first = RUN, Column("step", "Step"), _FIRST_MISS
    tables = [
        Table(
            "trajectories", "Whole trajectories", (RUN, _WHOLE, _TRAJECTORIES), rows, drawn=_WHOLE
        ),
        Table(
            "first_misses", "Where the first miss falls", first, first_rows, folded=len(rows) > 1
        ),
    ]
    return Section("Trajectories", about, findings, tables=[t for t in tables if t.rows])


def _first_misses(run: Run) -> tuple[list[list[int | None]], int]:
    """By trajectory, the step first missed in each whole pass; and how many have no whole pass."""
    steps, sizes = {}, {}
    for item in run.folder.items():
        if item.cluster and item.details:
            steps[item.id] = item.cluster, item.details["step"]
            sizes[item.cluster] = item.details["steps"]
    passes: dict[tuple[str, int], list[int | None]] = defaultdict(list)
    for attempt in run.folder.attempts() if steps else ():
        if attempt.id in steps and attempt.status != "failed" and not attempt.rotation:
            trajectory, number = steps[attempt.id]
            passes[trajectory, attempt.repeat].append(None if attempt.correct else number)
    played = defaultdict(list)
    for (trajectory, _), missed in passes.items():
        if len(missed) == sizes[trajectory]:
            played[trajectory].append(min((n for n in missed if n is not None), default=None))
    return list(played.values()), len(sizes) - len(played)


def _step_name(step: int) -> str:
    return f"{step} or later" if step == LAST_STEP_LISTED else str(step)
