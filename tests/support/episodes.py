"""Episode files and work folders for tests."""

import json
from pathlib import Path

from PIL import Image

from agentvqa.curation.construct.drafts import construct
from agentvqa.curation.episodes.importer import import_episodes
from agentvqa.curation.work import read_drafts

SIZE = (400, 300)
DEFAULTS = {"domain": "web", "question": "What comes next?", "image": "screen.png"}


def episode_file(folder: Path, *rows, size=SIZE):
    """A JSON Lines file beside one picture. A field set to None is left out."""
    folder.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, "white").save(folder / "screen.png")
    filled = [{k: v for k, v in (DEFAULTS | row).items() if v is not None} for row in rows]
    path = folder / "episodes.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in filled))
    return path


def work_with(folder: Path, *rows, size=SIZE):
    import_episodes(folder / "work", episode_file(folder / "logs", *rows, size=size))
    return folder / "work"


def drafts_of(folder: Path, *rows, **settings):
    work = work_with(folder, *rows)
    construct(work, **settings)
    return read_drafts(work)


def wrong_options(draft):
    return {option for option in draft.options if option != draft.right_option}
