"""What the models of stage 3 answered, read from their run folders, and the flags that follow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from agentvqa.curation.decisions import ReviewState, content_of
from agentvqa.curation.draft import Draft
from agentvqa.curation.screen.duplicates import find_twins
from vqa_harness.runs.store.folder import RunFolder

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
}
_TWIN_EVIDENCE = {
    "duplicate": "It asks the same as {}.",
    "near": "Its media, wording and answer are close to those of {}.",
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

    Letters are the draft's own, whatever the rotation. None is a reply without a readable choice.
    """

    model: str
    seeing: str | None
    blind: tuple[str | None, ...]


def asked_id(draft: Draft) -> str:
    """A draft's id in the run folders. A repair changes it, so only that draft is asked anew."""
    return f"{draft.id}@{content_of(draft)}"


def screening_folders(work: Path) -> list[RunFolder]:
    folders = map(RunFolder, sorted((work / SCREENING).glob("*/*")))
    return [folder for folder in folders if folder.exists]


def read_model_answers(work: Path, drafts: Iterable[Draft]) -> dict[str, list[ModelAnswers]]:
    """By draft id, from each model that has answered it, as it is now, in every way."""
    by_asked_id = {asked_id(draft): draft for draft in drafts}
    opinions = defaultdict(list)
    for seeing in (folder for folder in screening_folders(work) if folder.path.name == SEEING):
        model = seeing.info().model
        seen, unseen = _readings(seeing), _readings(RunFolder(seeing.path.with_name(BLIND)))
        for key, draft in by_asked_id.items():
            count = len(draft.options)
            if key in seen and len(unseen.get(key, ())) == count:
                blind = (_unrotated(unseen[key][steps], steps, count) for steps in range(count))
                opinions[draft.id].append(ModelAnswers(model, seen[key][0], tuple(blind)))
    return dict(opinions)


def _readings(folder: RunFolder) -> Mapping[str, Mapping[int, str | None]]:
    readings: dict[str, dict[int, str | None]] = {}
    for attempt in folder.attempts():
        if attempt.status != "failed":
            readings.setdefault(attempt.id, {})[attempt.rotation] = attempt.reading
    return readings


def _unrotated(letter: str | None, steps: int, count: int) -> str | None:
    return letter and ascii_uppercase[(ascii_uppercase.index(letter) + steps) % count]


def blind_choice(opinions: Sequence[ModelAnswers]) -> str | None:
    """The option that most models choose without the media, wherever it stands in the list."""
    steady = Counter(o.blind[0] for o in opinions if len(set(o.blind)) == 1)
    return next((letter for letter, count in steady.items() if 2 * count > len(opinions)), None)


def model_flags(draft: Draft, opinions: Sequence[ModelAnswers]) -> list[Flag]:
    flags = []
    if blind_choice(opinions) == draft.answer:
        sure = sum(set(opinion.blind) == {draft.answer} for opinion in opinions)
        evidence = (
            f"Without the media, {sure} of {len(opinions)} models chose the right option in each "
            f"of {len(draft.options)} orders."
        )
        flags.append(Flag("blind", evidence))
    choices = {opinion.seeing for opinion in opinions}
    if len(opinions) >= MIN_MODELS_TO_AGREE and len(choices) == 1 and (letter := choices.pop()):
        kind = "easy" if letter == draft.answer else "other"
        flags.append(Flag(kind, f"All {len(opinions)} models chose {letter}."))
    return flags


@dataclass(frozen=True)
class Findings:
    """What stage 3 says of the drafts as they are now, by id."""

    opinions: Mapping[str, Sequence[ModelAnswers]]
    flags: Mapping[str, Sequence[Flag]]


def read_findings(work: Path, states: Mapping[str, ReviewState]) -> Findings:
    drafts = [state.draft for state in states.values()]
    opinions = read_model_answers(work, drafts)
    twins = find_twins(work, (d for d in drafts if states[d.id].status != "rejected"))
    flags = {draft.id: model_flags(draft, opinions.get(draft.id, ())) for draft in drafts}
    for draft_id, (kind, twin) in twins.items():
        flags[draft_id].append(Flag(kind, _TWIN_EVIDENCE[kind].format(twin), twin))
    return Findings(opinions, flags)
