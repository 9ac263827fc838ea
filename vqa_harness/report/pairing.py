"""Testing two runs on the same items, overall and in each task or source."""

from collections import defaultdict
from collections.abc import Iterable

from vqa_harness.report.runs import Run
from vqa_harness.stats.paired import Paired, paired
from vqa_harness.stats.sequential import paired_after_stopping


def paired_on(first: Run, second: Run, digests: Iterable[str]) -> Paired:
    """`first` less `second`. A run that stopped early needs the test that allows for it."""
    tallies = ((first.tallies[digest], second.tallies[digest]) for digest in digests)
    test = paired_after_stopping if first.stopped_early or second.stopped_early else paired
    return test(
        ((a.right, a.tried), (b.right, b.tried), a.cluster or b.cluster) for a, b in tallies
    )


def grouped(run: Run, key: str, digests: Iterable[str]) -> dict[str, list[str]]:
    """These items by their group in a breakdown, such as "task"."""
    groups = defaultdict(list)
    for digest in digests:
        if (name := run.tallies[digest].groups.get(key)) is not None:
            groups[name].append(digest)
    return dict(groups)
