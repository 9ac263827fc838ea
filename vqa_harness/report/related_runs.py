"""Which runs are one model under two settings, and which items a setting touches."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from vqa_harness.report.runs import Run, shared_digests
from vqa_harness.system.files import digest_of

# They change how often an item is asked, and not how it is put.
_IMMATERIAL = ("repeats", "rotate_options", "replies")
# What changes along with a setting, by default or of necessity.
_COMPANIONS = {"effort": ("temperature", "max_tokens"), "answer_mode": ("prompt",)}


def material_settings(run: Run, less: Collection[str] = ()) -> dict[str, Any]:
    return {
        name: value
        for name, value in run.info.settings.items()
        if name not in _IMMATERIAL and name not in less and value is not None
    }


def families(runs: Sequence[Run], setting: str) -> Iterator[list[Run]]:
    """The runs that differ in this setting, and in no other that matters."""
    groups = defaultdict(list)
    for run in runs:
        rest = material_settings(run, (setting, *_COMPANIONS.get(setting, ())))
        if run.tallies:
            groups[run.name, run.info.model, run.origin, digest_of(rest)].append(run)
    for members in groups.values():
        if len({run.info.settings.get(setting) for run in members}) > 1:
            yield members


def reworded(runs: Sequence[Run]) -> list[str]:
    """The shared items whose prompt, as it was sent, is not the same in all these runs."""
    prompts = []
    for run in runs:
        digests = {item.id: item.digest for item in run.folder.items()}
        firsts = (a for a in run.folder.attempts() if not a.rotation and a.id in digests)
        prompts.append({digests[a.id]: hash(a.prompt) for a in firsts if a.prompt})
    return [d for d in shared_digests(runs) if len({p[d] for p in prompts if d in p}) > 1]
