"""`run --against`: asking only until the difference from an earlier run is settled."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, zip_longest

from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import RowError, loaders
from vqa_harness.data.sampling import fair_ids
from vqa_harness.runs.jobs import Batch
from vqa_harness.runs.plan import Plan, PlannedRun
from vqa_harness.runs.store.records import Attempt
from vqa_harness.runs.store.summary import Tally, tallies
from vqa_harness.stats.sequential import Evidence

# So many items are opened before anything is paid, to see that they are the base run's.
PROBED_ITEMS = 5

# The scored items of the run to compare with, by id.
Base = Mapping[str, Tally]

logger = logging.getLogger(__name__)


class EarlyStop:
    """The sequential test of one model with one way of asking, over all its levels.

    Items count in the order in which they are asked, since quick replies may be the wrong ones.
    A cluster counts once all its items have ended.
    """

    def __init__(self, plan: Plan, base: Base, batches: Mapping[PlannedRun, Batch]) -> None:
        self._base, self._against, self._evidence = base, plan.options.against, Evidence()
        self._tallies = {run: tallies(run.folder, run.info) for run in batches}
        self._counted: dict[PlannedRun, list[str]] = {run: [] for run in batches}
        self._lead = 0.0
        for tally in (tally for own in self._tallies.values() for tally in own.values()):
            tally.failed = 0  # they are asked again
        orders = (
            [
                (run, item_id)
                for item_id in fair_ids(b.items, b.chosen, plan.options.sample_seed, b.clusters)
                if item_id in base
            ]
            for run, b in batches.items()
        )
        units: dict[object, list[tuple[PlannedRun, str]]] = {}
        for run, item_id in filter(None, chain.from_iterable(zip_longest(*orders))):
            unit = base[item_id].cluster or (run, item_id)
            units[unit] = [*units.pop(unit, ()), (run, item_id)]
        self._waiting = deque(units.values())
        self._advance()

    def add(self, run: PlannedRun, item: Item, attempt: Attempt) -> None:
        blank = Tally(item.digest, item.groups, item.chance, len(run.info.attempts_for(item)))
        self._tallies[run].setdefault(item.id, blank).add(attempt)
        self._advance()

    def _advance(self) -> None:
        while self._waiting and all(self._has_ended(*each) for each in self._waiting[0]):
            gap = 0.0
            for run, item_id in self._waiting.popleft():
                ours, theirs = self._tallies[run][item_id], self._base[item_id]
                if ours.tried and ours.digest == theirs.digest:
                    gap += ours.right / ours.tried - theirs.right / theirs.tried
                    self._counted[run].append(item_id)
            self._evidence.add(gap)
            self._lead += gap
            if self._evidence.is_settled:
                self._stop()

    def _has_ended(self, run: PlannedRun, item_id: str) -> bool:
        tally = self._tallies[run].get(item_id)
        return tally is not None and tally.has_ended

    def _stop(self) -> None:
        self._waiting.clear()
        for run, ids in self._counted.items():
            run.settled_on = ids
        logger.warning(
            "Settled after %d items: %s is %s than %s.",
            sum(map(len, self._counted.values())),
            *(run.info.name or run.info.model, "better" if self._lead > 0 else "worse"),
            self._against,
        )


def watch(plan: Plan, batches: Sequence[Batch], base: Base) -> None:
    """Give each run its test. The runs have begun."""
    groups: dict[object, dict[PlannedRun, Batch]] = defaultdict(dict)
    for batch in batches:
        for run in batch.runs:
            groups[run.lane, run.solver, run.variant][run] = batch
    for group in groups.values():
        test = EarlyStop(plan, base, group)
        for run in group:
            run.on_attempt = test.add


def check_shared(plan: Plan, batches: Sequence[Batch], base: Base) -> None:
    """Without items in common, nothing could be settled, and the whole run would be paid for."""

    def probed(batch: Batch) -> Iterator[Item | None]:
        for part, indices in batch.chosen.values():
            shared = [index for index in indices if part.ids[index] in base]
            for _, load in loaders(part, shared[:PROBED_ITEMS]):
                with suppress(RowError):
                    yield plan.benchmark.prompter.describe(load(), batch.runs[0].variant.options)

    items = (item for batch in batches for item in probed(batch) if item)
    if not any(item.digest == base[item.id].digest for item in items):
        raise InputError(
            f"{plan.options.against} has scored none of these items, or only under other ids.\n"
            "Choose the items as that run did: its run.json has them under data."
        )
