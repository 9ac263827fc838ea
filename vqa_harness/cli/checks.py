"""Tells what a folder is, and checks it. Each check gives what it checked, and the faults."""

from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, UnreachableError
from vqa_harness.data.releases.manifest import MANIFEST
from vqa_harness.data.releases.validation import item_faults, release_faults
from vqa_harness.data.repos import LocalRepo
from vqa_harness.runs.store.folder import RUN, RunFolder, run_folders
from vqa_harness.runs.store.validation import run_faults

HUB_ROWS = 2


def check_folder(benchmark: Benchmark[Any], folder: Path) -> tuple[str, list[str]]:
    LocalRepo.at(folder)
    if (folder / MANIFEST).exists():
        return f"the release {folder}", list(dict.fromkeys(release_faults(benchmark, folder)))
    if (folder / RUN).exists() or any(folder.glob(f"*/{RUN}")) or any(folder.glob(f"*/*/{RUN}")):
        runs = run_folders(folder)
        # A live run holds its offline ones.
        runs += [RunFolder(file.parent) for run in runs for file in run.path.glob(f"*/{RUN}")]
        what = f"the run {folder}" if len(runs) == 1 else f"the {len(runs)} runs in {folder}"
        return what, [fault for run in runs for fault in run_faults(benchmark, run)]
    held = benchmark.dataset.parts(data_dir=folder)
    items = benchmark.dataset.open(",".join(held), data_dir=folder)
    what = f"{sum(size for _, size in held.values())} {items.origin} items in {folder}"
    return what, list(item_faults(benchmark, items))


def check_hub(
    benchmark: Benchmark[Any], repo: str | None, revision: str | None
) -> tuple[str, list[str]]:
    names = list(benchmark.dataset.parts(repo=repo, revision=revision))
    faults: list[str] = []
    for name in names:
        try:
            items = benchmark.dataset.open(name, repo=repo, revision=revision)
            faults += item_faults(benchmark, items, HUB_ROWS)
        except UnreachableError:
            raise
        except InputError as error:
            faults.append(str(error))
    what = f"the first {HUB_ROWS} rows of each of {len(names)} configs on the Hub"
    return what, list(dict.fromkeys(faults))
