"""The public functions that load, ask and run."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image

from activevision.benchmark import ACTIVEVISION
from activevision.data.selection import Config, config_text
from vqa_harness import api
from vqa_harness.core.errors import InputError
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.hf import names
from vqa_harness.media import pictures


def load_dataset(config: Config | None = None, **options: Any) -> Any:
    """`datasets.load_dataset("activevision", config, ...)`, without relying on its name look-up.

    `config` is "all", a family, a task's name, a `Task` of your own, or a list of those. Beside
    `split`, `streaming` and the other options of `datasets`, it takes `data_dir`, `repo`,
    `revision` and `skip_invalid`, or for fresh items `seed`, `per_task`, `difficulty` and `style`.
    """
    text = None if config is None else config_text(config)
    return names.load_dataset("activevision", text, **options)


def build_request(row: Mapping[str, Any], frames: int = 32, max_images: int = 10) -> Request:
    """The `.images` and `.text` that a run sends for a dataset row.

    An item is one picture, so `frames` and `max_images` change nothing. They are there for code
    that serves both benchmarks.
    """
    image, text = row.get("image"), row.get("prompt") or row.get("question")
    if isinstance(image, Mapping) and image.get("bytes"):
        image = pictures.decode(image["bytes"])
    if not isinstance(image, Image.Image) or not isinstance(text, str):
        raise InputError("This is not a row of ActiveVision: it needs an image and a prompt.")
    shown, notes = pictures.encode_within([pictures.as_rgb(image)], "png", MediaLimits())
    return Request(text, shown, notes=notes)


def run(
    config: Config = "all",
    model: api.Models | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int | None = None,
    per_task: int | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    style: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    repo: str | None = None,
    revision: str | None = None,
    **options: Any,
) -> Any:
    """Do what `activevision run` does, and return the summary: a dict, or a list for a sweep.

    `model` is a spec such as "openai:NAME", or a function, plain or async, that takes a request
    with `.images` and `.text` and returns the reply. The options are the command's, with
    underscores. The same call again resumes. Check the summary's "complete".
    """
    fresh = {"seed": seed, "per_task": per_task, "difficulty": difficulty, "style": style}
    selection = fresh | {"data_dir": data_dir, "repo": repo, "revision": revision}
    return api.run(ACTIVEVISION, config_text(config), selection, model=model, out=out, **options)


def compare(base: api.StrPath, new: api.StrPath) -> dict[str, Any]:
    """Test whether `new` is worse than `base`, and return what `compare --json` prints.

    Each is a run folder, or a folder of one model's runs on separate items. "passed" is false if
    `new` is incomplete, or clearly worse overall or on any task.
    """
    return api.compare(ACTIVEVISION, base, new)
