"""A sample of wrong replies for a person to label, and reading their labels back."""

from pathlib import Path

from agentvqa.analyses.errors.labels import (
    KINDS,
    PERSON,
    Label,
    add_label,
    answers_as_shown,
    current_labels,
    mistakes,
    wrong_replies,
)
from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.core.itemset import snake_case
from vqa_harness.data.tables import csv_text, read_table
from vqa_harness.report.html import thumbnails
from vqa_harness.report.html.fitting import clipped
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.system.files import digest_of, write_text

SAMPLE = "error_sample.csv"
# A spreadsheet's cell holds 32,767 characters.
MAX_CELL_BYTES = 30_000

_HEADER = ("id", "kind", "domain", "picture", "prompt", "right_answer", "its_answer", "its_reply")


def write_sample(folder: RunFolder, size: int, path: Path) -> int:
    """A random sample, which a larger one contains. Returns its size.

    It holds no model's label, so that the person's own is not led by it.
    """
    if path.exists():
        raise InputError(f"{path} exists, and may hold labels. Choose another --out.")
    lots = sorted(mistakes(folder).values(), key=lambda mistake: digest_of(mistake.digest))
    chosen = {mistake.id: place for place, mistake in enumerate(lots[:size])}
    if not chosen:
        raise InputError(f"{folder.path} has no wrong answer to label.")
    items = {item.id: item for item in folder.items() if item.id in chosen}
    rows = {}
    for mistake, attempt in wrong_replies(folder):
        if item := items.get(mistake.id):
            said = "\n\n".join(filter(None, [attempt.reasoning, attempt.reply]))
            texts = attempt.prompt or item.prompt, *answers_as_shown(item, attempt), said
            picture = thumbnails.stored(folder, item.picture)
            cells = (clipped(text, MAX_CELL_BYTES) for text in texts)
            rows[chosen[item.id]] = (item.id, None, mistake.domain, picture, *cells)
    # The mark tells a spreadsheet that the text is UTF-8.
    write_text(path, "\ufeff" + csv_text(_HEADER, (rows[place] for place in sorted(rows))))
    return len(rows)


def read_sample(folder: RunFolder, path: Path) -> int:
    """Store the kinds that a person filled in, all or none. Returns how many there are."""
    wrong = mistakes(folder)
    kinds: dict[str, str] = {}
    for row in read_table(path, ["id", "kind"]):
        item_id, kind = (str(row.values[name] or "").strip() for name in ("id", "kind"))
        if not kind:
            continue
        item_id = item_id if item_id in wrong else item_id.removeprefix("'")
        if item_id not in wrong:
            raise InputError(
                f"{row.place}: {item_id!r} has no wrong answer in {folder.path}. "
                "Is this that run's sample?"
            )
        if snake_case(kind) not in KINDS:
            raise InputError(f"{row.place}: {unknown_name('kind', kind, KINDS)}")
        if kinds.setdefault(item_id, snake_case(kind)) != snake_case(kind):
            raise InputError(f"{row.place} gives {item_id} a second kind. Keep one row for it.")
    if not kinds:
        raise InputError(
            f"{path} has no kind filled in. Write one in each row: {', '.join(KINDS)}."
        )
    known = current_labels(folder, wrong).get(PERSON, {})
    for item_id, kind in kinds.items():
        if item_id not in known or known[item_id].kind != kind:
            add_label(folder, Label(item_id, wrong[item_id].digest, PERSON, kind=kind))
    return len(kinds)
