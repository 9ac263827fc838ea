"""The shares of each kind of error, and how far a person agrees with the labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from agentvqa.analyses.errors.labels import PERSON, Label, Mistake, current_labels, mistakes
from vqa_harness.core.errors import InputError
from vqa_harness.report.analyses import AttemptKey, Diagnosis
from vqa_harness.report.content import (
    RUN,
    Cell,
    Column,
    Interval,
    Section,
    Table,
    counted,
    with_span,
)
from vqa_harness.report.runs import Run
from vqa_harness.runs.store.folder import ERRORS
from vqa_harness.stats.association import cohens_kappa
from vqa_harness.stats.intervals import estimate

ALL = "all"

_PARTIAL = " The rest may differ, since errors are labelled in the run's order."
_IN_THE_PAPER = (
    "The paper's commonest kinds, for one model: grounding in web (78%), misread state in games "
    "(71%), spatial confusion in robotics (65%), viewpoint in spatial (62%) and motion in "
    "egocentric (39%)."
)
_SHARE = Column("share", "Share", "share", ranged=True)
_LABELLER = Column("model_labelled_by", "Model-labelled by")
_SHARES = (
    Column("domain", "Domain"),
    Column("kind", "Kind"),
    _SHARE,
    Column("count", "Errors", "count"),
    Column("n", "Of", "count"),
    replace(RUN, on_page=False),
    replace(_LABELLER, on_page=False),
)
_AGREEMENT = Column("agreement", "Agreement", "share", ranged=True)
_AGREEMENTS = (
    RUN,
    _LABELLER,
    _AGREEMENT,
    Column("kappa", "Cohen's κ", "number"),
    Column("n", "Errors", "count"),
)


def error_kinds(runs: Sequence[Run]) -> Section:
    findings: list[str] = []
    tables: list[Table] = []
    agreements = []
    for run in runs:
        try:
            wrong, labellers = _labels(run)
        except InputError as error:
            findings.append(f"The labels of {run.label} cannot be shown. {error}")
            continue
        person = labellers.pop(PERSON, {})
        for labeller, labels in labellers.items():
            rows = [(*row, run.label, labeller) for row in _shares(wrong, labels)]
            name = f"error_kinds_{len(tables) + 1}" if tables else "error_kinds"
            title = f"{run.label}, model-labelled by {labeller}"
            note = _IN_THE_PAPER * (run.origin == "published")
            tables.append(Table(name, title, _SHARES, rows, note, _SHARE))
            pairs = [(str(labels[i].kind), str(person[i].kind)) for i in person if i in labels]
            checked = "No person has checked those labels: `errors --sample` starts that."
            if pairs:
                share = _share(
                    (person[i].kind == labels[i].kind, wrong[i]) for i in person if i in labels
                )
                agreements.append((run.label, labeller, share, cohens_kappa(pairs), len(pairs)))
                checked = f"A person agrees with {with_span(share, 'share')} of {len(pairs)}."
            findings.append(
                f"{run.label}: the commonest kind is {rows[0][1]}, at "
                f"{with_span(rows[0][2], 'share')}. Of {counted(len(wrong), 'wrong answer')}, "
                f"{len(labels):,} are model-labelled, by {labeller}. {checked}"
                + _PARTIAL
                * (len(labels) < len(wrong))
            )
    if agreements:
        title = "Agreement with a person"
        tables.append(Table("error_agreement", title, _AGREEMENTS, agreements, drawn=_AGREEMENT))
    about = (
        "A model sorted each item's first wrong reply, leaving out those with no readable answer. "
        "The shares are of errors, not of items, and the intervals do not allow for wrong labels."
    )
    return Section("Kinds of error", about, findings, tables=tables)


def diagnoses(run: Run) -> dict[AttemptKey, Diagnosis]:
    """Where several models labelled a reply, the one that started last speaks."""
    try:
        wrong, labellers = _labels(run)
    except InputError:
        return {}  # `error_kinds` says so
    return {
        (item_id, wrong[item_id].repeat, wrong[item_id].rotation): Diagnosis(
            str(label.kind), label.reason or "", labeller
        )
        for labeller, labels in labellers.items()
        if labeller != PERSON
        for item_id, label in labels.items()
    }


def _labels(run: Run) -> tuple[dict[str, Mistake], dict[str, dict[str, Label]]]:
    wrong: dict[str, Mistake] = {}
    labellers: dict[str, dict[str, Label]] = defaultdict(dict)
    if any((part.folder.path / ERRORS).exists() for part in run.parts):
        for part in run.parts:
            wrong |= (own := mistakes(part.folder))
            for labeller, labels in current_labels(part.folder, own).items():
                labellers[labeller] |= labels
    return wrong, dict(labellers)


def _share(marks: Iterable[tuple[bool, Mistake]]) -> Interval | None:
    return Interval.of(estimate((mark, 1, mistake.cluster) for mark, mistake in marks))


def _shares(wrong: Mapping[str, Mistake], labels: Mapping[str, Label]) -> Iterator[Sequence[Cell]]:
    labelled = [(str(labels[i].kind), mistake) for i, mistake in wrong.items() if i in labels]
    domains = defaultdict(list)
    for kind, mistake in labelled:
        domains[mistake.domain].append((kind, mistake))
    everything = [(ALL, labelled)] if len(domains) > 1 else []
    for domain, errors in (*everything, *domains.items()):
        for kind, count in Counter(kind for kind, _ in errors).most_common():
            share = _share((each == kind, mistake) for each, mistake in errors)
            yield domain, kind.replace("_", " "), share, count, len(errors)
