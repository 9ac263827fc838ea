"""What the models of stage 3 answered, read from their run folders, and the flags that follow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from agentvqa.curation.decisions import ReviewState, content_of, read_decisions
from agentvqa.curation.draft import Draft
from agentvqa.curation.screen.disagreements import find_disagreements
from agentvqa.curation.screen.duplicates import find_twins
from agentvqa.curation.work import all_drafts
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import Attempt

SCREENING = "screening"
SEEING = "seeing"
BLIND = "blind"
# One model's right answer may be a guess, and its wrong answer is only a mistake.
MIN_MODELS_TO_AGREE = 2

FLAGS = {
    "blind": "answerable blind",
    "easy": "easy for all",
    "other": "all agree on another option",
    "duplicate": "duplicate",
    "near": "near duplicate",
    "overruled": "duplicate of a faulty item",
    "conflict": "conflicting answers",
}
# A draft with one of these flags is in no release.
BLOCKING = ("overruled", "conflict")
_TWIN_EVIDENCE = {
    "duplicate": "It asks the same as {}.",
    "near": "Its media, wording and answer are close to those of {}.",
    "overruled": "A person rejected, disputed or repaired the same item as {}. "
    "This one is released only if you keep it.",
    "conflict": "{} asks the same and has another answer. "
    "Neither is released until one is rejected or both are kept.",
}


@dataclass(frozen=True)
class Flag:
    """`kind` is a key of `FLAGS`. `twin` is the id of the draft that a duplicate repeats."""

    kind: str
    evidence: str
    twin: str | None = None


@dataclass(frozen=True)
class ModelAnswers:
    """One model's choice with the media, and without them at each rotation of the options.

    Letters are the draft's own, whatever the rotation. None stands for no choice. `is_complete`
    says that each way of asking got a finished reply.
    """

    model: str
    seeing: str | None
    blind: tuple[str | None, ...]
    is_complete: bool


def asked_id(draft: Draft) -> str:
    """A draft's id in the run folders. A repair changes it, so only that draft is asked anew."""
    return f"{draft.id}@{content_of(draft)}"


def every_version(work: Path) -> dict[str, Draft]:
    """By `asked_id`, with the versions that repairs and corrected episodes have replaced."""
    versions = {asked_id(draft): draft for draft in all_drafts(work)}
    for decision in read_decisions(work):
        if decision.repair and (before := versions.get(f"{decision.id}@{decision.content}")):
            repaired = decision.repair.of(before)
            versions[asked_id(repaired)] = repaired
    return versions


def screening_folders(work: Path) -> list[RunFolder]:
    folders = map(RunFolder, sorted((work / SCREENING).glob("*/*")))
    return [folder for folder in folders if folder.exists]


def read_model_answers(work: Path, drafts: Iterable[Draft]) -> dict[str, list[ModelAnswers]]:
    """By draft id, from each model that has answered it as it is now."""
    by_asked_id = {asked_id(draft): draft for draft in drafts}
    answers = defaultdict(list)
    for seeing in (folder for folder in screening_folders(work) if folder.path.name == SEEING):
        model = seeing.info().model
        seen, unseen = _readings(seeing), _readings(RunFolder(seeing.path.with_name(BLIND)))
        for key in (key for key in by_asked_id if key in seen or key in unseen):
            draft, count = by_asked_id[key], len(by_asked_id[key].options)
            blind = tuple(_unrotated(unseen[key].get(n), n, count) for n in range(count))
            is_complete = len(seen[key]) + len(unseen[key]) == 1 + count
            answers[draft.id].append(ModelAnswers(model, seen[key].get(0), blind, is_complete))
    return dict(answers)


def _readings(folder: RunFolder) -> Mapping[str, Mapping[int, str | None]]:
    readings: dict[str, dict[int, str | None]] = defaultdict(dict)
    for attempt in filter(is_finished, folder.attempts()):
        readings[attempt.id][attempt.rotation] = attempt.reading
    return readings


def is_finished(attempt: Attempt) -> bool:
    """An empty, cut-off or refused reply says nothing about the draft."""
    return attempt.status == "ok" and bool((attempt.reply or "").strip())


def _unrotated(letter: str | None, steps: int, count: int) -> str | None:
    return letter and ascii_uppercase[(ascii_uppercase.index(letter) + steps) % count]


def blind_choice(answers: Sequence[ModelAnswers]) -> str | None:
    """The option that most models choose without the media, wherever it stands in the list."""
    choices = _blind_choices(answers)
    steady = Counter(letters[0] for letters in choices if len(set(letters)) == 1)
    return next((letter for letter, count in steady.items() if 2 * count > len(choices)), None)


def _blind_choices(answers: Sequence[ModelAnswers]) -> list[tuple[str | None, ...]]:
    """A model that made no choice has no vote."""
    return [each.blind for each in answers if all(each.blind)]


def model_flags(draft: Draft, answers: Sequence[ModelAnswers]) -> list[Flag]:
    flags = []
    if blind_choice(answers) == draft.answer:
        sure = [set(letters) == {draft.answer} for letters in _blind_choices(answers)]
        evidence = (
            f"Without the media, {sum(sure)} of {len(sure)} models chose the right option in each "
            f"of {len(draft.options)} orders."
        )
        flags.append(Flag("blind", evidence))
    choices = [each.seeing for each in answers if each.seeing]
    if len(choices) >= MIN_MODELS_TO_AGREE and len(set(choices)) == 1:
        kind = "easy" if choices[0] == draft.answer else "other"
        flags.append(Flag(kind, f"All {len(choices)} models that answered chose {choices[0]}."))
    return flags


@dataclass(frozen=True)
class Findings:
    """What stage 3 says of the drafts as they are now, by id."""

    answers: Mapping[str, Sequence[ModelAnswers]]
    flags: Mapping[str, Sequence[Flag]]

    def screened_by(self, draft_id: str) -> list[str]:
        return [each.model for each in self.answers.get(draft_id, ()) if each.is_complete]


def read_findings(work: Path, states: Mapping[str, ReviewState]) -> Findings:
    drafts = [state.draft for state in states.values()]
    answers = read_model_answers(work, drafts)
    flags = {draft.id: model_flags(draft, answers.get(draft.id, ())) for draft in drafts}
    doubts = find_disagreements(states.values())
    twins = find_twins(work, (d for d in drafts if states[d.id].status != "rejected"))
    for draft_id, (kind, twin) in (twins | doubts).items():
        flags[draft_id].append(Flag(kind, _TWIN_EVIDENCE[kind].format(twin), twin))
    return Findings(answers, flags)
