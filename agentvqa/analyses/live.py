"""Live episodes beside the offline questions on the same states."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agentvqa.scoring.episodes import (
    INVALID,
    OFFLINE_RUNS,
    OUT_OF_STEPS,
    UNREADABLE,
    WRONG,
    episode_of,
)
from vqa_harness.report.content import (
    RUN,
    Cell,
    Column,
    Interval,
    Section,
    Table,
    counted,
    p_value,
    with_span,
    written,
)
from vqa_harness.report.runs import Run
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.stats.association import MIN_RANKED, spearman
from vqa_harness.stats.intervals import estimate
from vqa_harness.stats.significance import ALPHA

_ABOUT = (
    "A step is an error if the expert does not list its action as right, or if it is unreadable or "
    "invalid. Picking and acting are the shares of the expert's own states that the model answers "
    "rightly offline, with options and without."
)
_EPISODES = Column("n", "Episodes", "count")
_LIVE = Column("success", "Live success", "share", ranged=True)
_PREDICTED = Column("predicted", "Predicted by step accuracy", "share")
_SIDE_BY_SIDE = (
    RUN,
    *(Column(name, name.capitalize(), "share", ranged=True) for name in OFFLINE_RUNS),
    _LIVE,
    _PREDICTED,
    Column("every_step_right", "Every offline step right", "share"),
    _EPISODES,
)
_FIRST_ERRORS = (
    RUN,
    Column("asked_by", "Asked by"),
    Column("missed_at_errors", "First errors missed offline", "share", ranged=True),
    Column("n", "First errors", "count"),
    Column("missed_elsewhere", "Steps before them missed offline", "share", ranged=True),
    Column("p", "p", "p"),
    Column("not_asked", "First errors off the expert's way", "count"),
)
_PLAY = (
    RUN,
    _EPISODES,
    Column("steps", "Steps", "count"),
    *(Column(name, f"{name.capitalize()} steps", "count") for name in (UNREADABLE, INVALID, WRONG)),
    Column("out_of_steps", "Out of steps", "count"),
    Column("with_error", "Episodes with an error", "count"),
    Column("recovered", "Of those, succeeded", "share", ranged=True),
)
_RANKS = (
    Column("environment", "Episodes"),
    Column("asked_by", "Offline score"),
    Column("rho", "Spearman's ρ with live success", "number", ranged=True),
    Column("p", "p", "p"),
    Column("n", "Models", "count"),
)


@dataclass(frozen=True)
class _Played:
    """`passed` are the states before the first error, and `first_error` is that one's."""

    id: str
    success: bool
    ending: str | None
    faults: Sequence[str | None]
    passed: Sequence[str | None]
    first_error: str | None


@dataclass(frozen=True)
class _Offline:
    """Whether each state was answered rightly, and the expert's steps in each whole episode.

    An episode that the expert does not win within the limit has None for its steps.
    """

    right: Mapping[str, bool]
    lengths: Mapping[str, int | None]

    def within(self, episodes: Iterable[str]) -> list[tuple[bool, int, str]]:
        wanted = set(episodes)
        scored = ((right, 1, episode_of(state)) for state, right in self.right.items())
        return [entry for entry in scored if entry[2] in wanted]


def live_episodes(runs: Sequence[Run]) -> Section:
    findings: list[str] = []
    sides, firsts, plays = (list[Sequence[Cell]]() for _ in range(3))
    ranked = defaultdict(list)
    for run in (run for run in runs if "max_steps" in run.info.data and run.tallies):
        played = _played(run)
        plays.append(_play(run, played, findings))
        offline = {name: _offline(run, name) for name in OFFLINE_RUNS}
        # Every figure of a row is on the same episodes.
        whole = [e for e in played if all(e.id in asked.lengths for asked in offline.values())]
        if len(whole) < len(played) and any(_folders(run, name) for name in OFFLINE_RUNS):
            findings.append(
                f"{run.label}: INCOMPLETE. Episodes that lack some offline answers, and are left "
                f"out of the comparison: {len(played) - len(whole)}. Run again with --paired."
            )
        if whole:
            sides.append(_side_by_side(run, whole, offline, findings))
            firsts += [_first_errors(run, whole, *each, findings) for each in offline.items()]
            if run.kind == "model":
                episodes = frozenset(episode.id for episode in whole)
                ranked[run.info.data["config"], run.info.data["max_steps"], episodes].append(
                    sides[-1]
                )
    ranks = [row for key, rows in ranked.items() for row in _ranks(key[0], rows, findings)]
    note = (
        "The prediction is the acting score to the power of the expert's steps, averaged over "
        "the episodes. It holds if errors fall at random and none is made good."
    )
    tables = [
        Table("live", "Offline and live", _SIDE_BY_SIDE, sides, note, _LIVE, _PREDICTED),
        Table(
            "live_first_errors", "Was the first error missed offline too?", _FIRST_ERRORS, firsts
        ),
        Table("live_ranks", "Rank agreement", _RANKS, ranks),
        Table("live_steps", "Errors and recovery", _PLAY, plays),
    ]
    return Section("Live episodes", _ABOUT, findings, tables=[t for t in tables if t.rows])


def _played(run: Run) -> list[_Played]:
    found = []
    for attempt in (a for a in run.folder.attempts() if a.status != "failed"):
        faults = [step.fault and step.fault.partition(";")[0] for step in attempt.steps]
        states = [step.state for step in attempt.steps]
        first = next((number for number, fault in enumerate(faults) if fault), len(faults))
        error = next(iter(states[first:]), None)
        success = bool(attempt.correct)
        found.append(_Played(attempt.id, success, attempt.reading, faults, states[:first], error))
    return found


def _folders(run: Run, name: str) -> list[RunFolder]:
    folders = (RunFolder(part.folder.path / name) for part in run.parts)
    return [folder for folder in folders if folder.exists]


def _offline(run: Run, name: str) -> _Offline:
    right, lengths = dict[str, bool](), dict[str, int | None]()
    for folder in _folders(run, name):
        right |= {a.id: bool(a.correct) for a in folder.attempts() if a.status != "failed"}
        answered = Counter(map(episode_of, right))
        for item in folder.items():
            if (step := item.details) and answered[episode_of(item.id)] == step["steps"]:
                lengths[episode_of(item.id)] = step["steps"] if step["succeeded"] else None
    return _Offline(right, lengths)


def _share(outcomes: Iterable[bool]) -> Interval | None:
    return Interval.of(estimate((outcome, 1) for outcome in outcomes))


def _play(run: Run, played: Sequence[_Played], findings: list[str]) -> Sequence[Cell]:
    faults = Counter(fault for episode in played for fault in episode.faults)
    has_expert = run.info.data["has_expert"]
    erred = [episode.success for episode in played if episode.first_error and has_expert]
    steps, lost = faults.total(), faults[UNREADABLE] + faults[INVALID]
    finding = (
        f"{run.label} took {counted(steps, 'step')}: {faults[UNREADABLE]:,} unreadable and "
        f"{faults[INVALID]:,} invalid."
    )
    if 2 * lost > steps:
        finding += " Read a replay: it may need another --coordinates or more --max-tokens."
    if erred:
        finding += (
            f" It recovers in {sum(erred)} of {counted(len(erred), 'episode')} with an error."
        )
    findings.append(finding)
    counts = faults[UNREADABLE], faults[INVALID], faults[WRONG] if has_expert else None
    with_error = len(erred) if has_expert else None
    out_of_steps = sum(episode.ending == OUT_OF_STEPS for episode in played)
    return run.label, len(played), steps, *counts, out_of_steps, with_error, _share(erred)


def _side_by_side(
    run: Run, played: Sequence[_Played], offline: Mapping[str, _Offline], findings: list[str]
) -> Sequence[Cell]:
    ids = [episode.id for episode in played]
    picking, acting = (Interval.of(estimate(asked.within(ids))) for asked in offline.values())
    live, lengths = _share(episode.success for episode in played), offline["acting"].lengths
    assert acting and live
    won = {each: length for each in ids if (length := lengths[each])}
    predicted = sum(acting.value**length for length in won.values()) / len(ids)
    missed = {episode for right, _, episode in offline["acting"].within(ids) if not right}
    findings.append(
        f"{run.label}: picking {with_span(picking, 'share')}, acting {with_span(acting, 'share')}, "
        f"live success {with_span(live, 'share')}. Its step accuracy would predict "
        f"{written(predicted, 'share')}."
    )
    return (
        run.label,
        picking,
        acting,
        live,
        predicted,
        len(won.keys() - missed) / len(ids),
        len(ids),
    )


def _first_errors(
    run: Run, played: Sequence[_Played], name: str, offline: _Offline, findings: list[str]
) -> Sequence[Cell]:
    """A model that errs at random misses these states offline no more often than the others."""
    from scipy.stats import fisher_exact

    def missed(states: Iterable[str | None]) -> list[bool]:
        return [not offline.right[state] for state in states if state and state in offline.right]

    errors = [episode.first_error for episode in played if episode.first_error]
    at_errors, elsewhere = missed(errors), missed(s for each in played for s in each.passed)
    table = [[sum(group), len(group) - sum(group)] for group in (at_errors, elsewhere)]
    p = float(fisher_exact(np.array(table), "greater").pvalue) if at_errors and elsewhere else None
    if name == "acting" and at_errors:
        verdict = "There are no right steps to set them against."
        if p is not None:
            verdict = (
                f"So were {written(_share(elsewhere), 'share')} of the steps before them: the "
                f"offline answers {'predict' if p < ALPHA else 'are not shown to predict'} where "
                f"it errs ({p_value(p)})."
            )
        findings.append(
            f"{run.label}: {sum(at_errors)} of {counted(len(at_errors), 'first error')} fell on a "
            f"state that was missed offline too. {verdict}"
        )
    not_asked = len(errors) - len(at_errors)
    return run.label, name, _share(at_errors), len(at_errors), _share(elsewhere), p, not_asked


def _ranks(
    config: str, rows: Sequence[Sequence[Cell]], findings: list[str]
) -> list[Sequence[Cell]]:
    """From the rows of models that played the same episodes."""
    if len(rows) < MIN_RANKED:
        return []
    *offline, live = (
        [c.value for c in column if isinstance(c, Interval)]
        for column in list(zip(*rows, strict=True))[1:4]
    )
    found: list[Sequence[Cell]] = []
    for name, scores in zip(OFFLINE_RUNS, offline, strict=True):
        agreement = spearman(scores, live)
        rho = Interval(agreement.rho, agreement.ci_low, agreement.ci_high) if agreement else None
        found.append((config, name, rho, agreement.p if agreement else None, len(rows)))
        told = f"is {with_span(rho, 'number')}" if rho else "is undefined, since they all tie"
        findings.append(
            f"Over {len(rows)} models on {config}, the rank agreement of {name} with live "
            f"success {told}."
        )
    return found
