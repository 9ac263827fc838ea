"""One model's runs on separate items, such as levels and seeds, taken as one run."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.item import Item
from vqa_harness.report.runs import Run, open_run
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import Attempt, RunInfo
from vqa_harness.system.files import digest_of

# What says which items a run had, or which file their replies came from, and not how they were put.
_CHOICE = {
    *("config", "limit", "sample_seed", "checksum", "replies"),
    *("seed", "per_task", "difficulty", "generator_versions", "added_tasks"),
}


@dataclass(frozen=True, eq=False)
class _Pool(RunFolder):
    """Reads as one folder. Its parts share no id, and hold the pictures."""

    parts: Sequence[Run]

    def info(self, benchmark: str | None = None) -> RunInfo:
        infos = [part.info for part in self.parts]
        data = {name: _values(infos, name) for info in infos for name in info.data}
        configs = (name for info in infos for name in info.data["config"].split(","))
        return replace(
            infos[0],
            data=data | {"config": ",".join(dict.fromkeys(configs))},
            planned=sum(info.planned for info in infos),
            skipped={item: fault for info in infos for item, fault in info.skipped.items()},
            left_out=[item for info in infos for item in info.left_out],
            stopped=next((info.stopped for info in infos if info.stopped), None),
            settled_on=self._settled_on(),
        )

    def _settled_on(self) -> list[str] | None:
        if not any(part.stopped_early for part in self.parts):
            return None
        return [
            item_id
            for part in self.parts
            for ids in [part.info.settled_on]
            for item_id in ((item.id for item in part.folder.items()) if ids is None else ids)
        ]

    def items(self) -> Iterator[Item]:
        return (item for part in self.parts for item in part.folder.items())

    def log(self) -> Iterator[Attempt]:
        return (attempt for part in self.parts for attempt in part.folder.log())


def pooled(benchmark: Benchmark[Any], runs: Sequence[Run]) -> list[Run]:
    """Runs are pooled if they differ in nothing but the choice of items, and share none."""
    alike = defaultdict(list)
    for run in runs:
        alike[digest_of(_way_of_asking(run))].append(run)
    pools = [pool for group in alike.values() for pool in _separate(group)]
    return [_joined(benchmark, pool) for pool in sorted(pools, key=lambda p: runs.index(p[0]))]


def asked_differently(first: Run, second: Run) -> list[str]:
    """The names of all that keeps two runs from being pooled."""
    ours, theirs = _way_of_asking(first), _way_of_asking(second)
    return [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]


def _way_of_asking(run: Run) -> dict[str, Any]:
    facts = {**run.info.identity(), "name": run.info.name}
    return {k: value for k, value in facts.items() if k not in _CHOICE and value is not None}


def _separate(runs: Sequence[Run]) -> list[list[Run]]:
    """Runs that answer an item twice may be two checkpoints that were served under one name.

    Only the runs that lie side by side in a folder are then taken to be the same checkpoint's.
    """
    if len(runs) == 1:
        return [list(runs)]
    marks = {run: {m for i in run.folder.items() for m in (i.id, i.digest)} for run in runs}
    if sum(map(len, marks.values())) == len(set().union(*marks.values())):
        return [list(runs)]
    pools: list[list[Run]] = []
    for run in runs:
        beside = (p for p in pools if _parent(p[0]) == _parent(run))
        if pool := next((p for p in beside if all(marks[run].isdisjoint(marks[r]) for r in p)), []):
            pool.append(run)
        else:
            pools.append([run])
    return pools


def _parent(run: Run) -> Path:
    return run.folder.path.absolute().parent


def _joined(benchmark: Benchmark[Any], parts: Sequence[Run]) -> Run:
    if len(parts) == 1:
        return parts[0]
    path = Path(os.path.commonpath([part.folder.path.absolute() for part in parts]))
    return replace(open_run(benchmark, _Pool(path, parts)), pooled_from=tuple(parts))


def _values(infos: Sequence[RunInfo], name: str) -> object:
    """The one value, or a list of them."""
    found = list({digest_of(v): v for info in infos for v in [info.data.get(name)]}.values())
    return found[0] if len(found) == 1 else found
