"""A Markdown page that shows each task: its question, its pictures and its solution."""

import io
from functools import partial
from pathlib import Path

from PIL import Image

from activevision.data.selection import select_tasks
from activevision.generation import generate
from activevision.styles.scaffold import draw_over
from vqa_harness.system.files import write_bytes, write_text
from vqa_harness.system.prefetch import prefetch

WEBP_QUALITY = 62


def write_gallery(config: str, out: Path, seed: int, difficulty: int) -> Path:
    """Write `gallery.md` in `out`, with its pictures in `gallery/` beside it."""
    _, tasks = select_tasks(config)
    work = (partial(_section, out, name, seed, difficulty) for name in tasks)
    families: dict[str, list[str]] = {}
    for task, section in zip(tasks.values(), prefetch(work), strict=True):
        families.setdefault(task.category, []).append(section)
    text = (
        f"# Gallery\n\nThe first item of each task at seed {seed} and difficulty {difficulty}, at "
        "half size. `activevision gallery` writes this page.\n"
    )
    for family, sections in families.items():
        text += f"\n## {family}\n" + "".join(sections)
    write_text(out / "gallery.md", text)
    return out / "gallery.md"


def _section(out: Path, task: str, seed: int, difficulty: int) -> str:
    item = generate(task, seed, 0, difficulty)
    material = item.render("material")
    pictures = {
        "scaffold": item.render("scaffold"),
        "material": material,
        "solution": draw_over(material, item.evidence.marks),
    }
    for kind, image in pictures.items():
        buffer = io.BytesIO()
        small = image.resize((image.width // 2, image.height // 2), Image.Resampling.LANCZOS)
        small.save(buffer, "WEBP", quality=WEBP_QUALITY)
        write_bytes(out / "gallery" / f"{task}-{kind}.webp", buffer.getvalue())
    quoted = "\n".join(
        f"> {line}".rstrip() for line in item.question.replace("<", "&lt;").split("\n")
    )
    cells = " | ".join(f"![{kind}](gallery/{task}-{kind}.webp)" for kind in pictures)
    return (
        f"\n### {task}\n\n{quoted}\n\n| scaffold | material | solution: {item.answer} |\n"
        f"|---|---|---|\n| {cells} |\n"
    )
