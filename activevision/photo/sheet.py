"""The contact sheet: each photograph with its solution over it, for a person to look through."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image, ImageStat

from activevision.generation import FreshItem
from activevision.photo.album import Album
from activevision.scene import ANNOTATIONS
from activevision.styles.material.annotations import annotate
from activevision.styles.scaffold import draw_over
from vqa_harness.core.errors import InputError
from vqa_harness.media import pictures
from vqa_harness.system.files import write_bytes, write_text
from vqa_harness.system.prefetch import prefetch


def finished(album: Album, item_id: str, item: FreshItem) -> Image.Image:
    """An item's latest photograph. Image models garble text, so the labels are drawn again."""
    photo = pictures.decode(album.path(item_id).read_bytes())
    marks = [shape for shape in item.scene.shapes if shape.role in ANNOTATIONS]
    return annotate(photo, marks, dark_ground=ImageStat.Stat(photo.convert("L")).mean[0] < 128)


def write_sheet(album: Album, items: Mapping[str, Callable[[], FreshItem]]) -> Path:
    shown = [i for i in items if album.histories[i].pictures or album.histories[i].refused]
    entries = list(prefetch(partial(_entry, album, i, items[i]) for i in shown))
    source = Path(__file__).with_name("sheet.html").read_text("utf-8")
    template = jinja2.Environment(autoescape=True).from_string(source)
    write_text(album.folder / "sheet.html", template.render(entries=entries))
    return album.folder / "sheet.html"


def _entry(album: Album, item_id: str, make: Callable[[], FreshItem]) -> dict[str, Any]:
    history, item = album.histories[item_id], make()
    solution = album.folder / "solutions" / album.path(item_id).with_suffix(".jpg").name
    if history.pictures and not solution.exists():
        try:
            marked = draw_over(finished(album, item_id, item), item.evidence.marks)
            write_bytes(solution, pictures.encode(marked, "jpeg").data)
        except InputError:
            pass  # its fault is in the log, and is shown instead
    return {
        "id": item_id,
        "state": history.state,
        "answer": item.answer,
        "question": item.question,
        "faults": history.faults[-1][:3] if history.faults else [],
        "photo": album.path(item_id).name,
        "solution": f"solutions/{solution.name}" if solution.exists() else None,
    }
