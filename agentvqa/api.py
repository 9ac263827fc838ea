"""The public functions that load, ask and run."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agentvqa.benchmark import AGENTVQA
from agentvqa.data.rows import from_row
from agentvqa.prompting.options import DEFAULT_FRAMES, AgentVQAOptions
from agentvqa.prompting.requests import prepare
from agentvqa.prompting.template import Wording, in_view
from vqa_harness import api
from vqa_harness.core.benchmark import Variant
from vqa_harness.core.errors import whole_number
from vqa_harness.core.options import parse
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.hf import names


def load_dataset(config: str | None = None, **options: Any) -> Any:
    """`datasets.load_dataset("agentvqa", config, ...)`, without relying on its name look-up.

    `config` is "all", a domain or a source. Beside `split`, `streaming` and the other options of
    `datasets`, it takes `coordinates`, `data_dir`, `demo`, `repo`, `revision` and `skip_invalid`.
    """
    return names.load_dataset("agentvqa", config, **options)


def build_request(
    row: Mapping[str, Any], frames: int = DEFAULT_FRAMES, max_images: int = 10
) -> Request:
    """The `.images` and `.text` that a run sends for a dataset row, in the row's own view.

    A video becomes up to `frames` frames, packed several to an image if they exceed `max_images`.
    """
    record = from_row(row)
    options = parse(AgentVQAOptions, {"frames": frames})
    variant = Variant(options, MediaLimits(whole_number("max_images", max_images, 1)))
    asked = prepare(record, [variant], overview=False).by_variant[variant]
    request, shrunk = asked.requests[0], asked.item.sent_size
    shown, sent = in_view(record, record.view)
    ours = Wording().text(record, shown, record.view, sent)
    theirs = row.get("prompt") or ours
    if theirs == ours:
        return request
    if sent and shrunk and shrunk != sent and record.view.scale is None:
        # The image had to shrink, so the pixels in the caller's prompt do too.
        theirs = record.view.convert(theirs, sent, shrunk)
        theirs = theirs.replace("{}×{}".format(*sent), "{}×{}".format(*shrunk))
        ours = asked.item.prompt
    # The caller rewrote the prompt, so the note on the media, if there is one, goes before it.
    note = [part for part in request.text.split("\n\n") if part not in ours.split("\n\n")]
    return replace(request, text="\n\n".join([*note, theirs]))


def run(
    config: str = "all",
    model: api.Models | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    data_dir: str | os.PathLike[str] | None = None,
    demo: bool = False,
    repo: str | None = None,
    revision: str | None = None,
    frames: int | Sequence[int] | None = None,
    **options: Any,
) -> Any:
    """Do what `agentvqa run` does, and return the summary: a dict, or a list of them for a sweep.

    `model` is a spec such as "openai:NAME", or a function, plain or async, that takes a request
    with `.images` and `.text` and returns the reply. The options are the command's, with
    underscores. The same call again resumes. Check the summary's "complete".
    """
    selection = {"data_dir": data_dir, "demo": demo, "repo": repo, "revision": revision}
    return api.run(AGENTVQA, config, selection, model=model, out=out, frames=frames, **options)


def compare(base: api.StrPath, new: api.StrPath) -> dict[str, Any]:
    """Test whether `new` is worse than `base`, and return what `compare --json` prints.

    Each is a run folder, or a folder of one model's runs on separate items. "passed" is false if
    `new` is incomplete, or clearly worse overall or on any source.
    """
    return api.compare(AGENTVQA, base, new)
