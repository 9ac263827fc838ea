"""`generate --style photo`: paint, check, paint the failures again, and seal what passed."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from activevision.benchmark import ACTIVEVISION
from activevision.data.fresh import FreshPart, levels_of
from activevision.data.records import Record, content_digest, features, to_row
from activevision.data.release import MAX_SHARD_ITEMS, about, check_size, relative_area
from activevision.generation import FreshItem
from activevision.photo.album import Album
from activevision.photo.check import compare
from activevision.photo.painter import Painter, Painting, check_level, prompt_for
from activevision.photo.sheet import finished, write_sheet
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import ItemSet
from vqa_harness.data.releases.claim import check_claim, claimed
from vqa_harness.data.releases.manifest import MANIFEST
from vqa_harness.data.releases.writer import Shard, seal, write_shard
from vqa_harness.media import pictures
from vqa_harness.models.dispatch import CallLimits, Outcome, dispatch
from vqa_harness.system.console import dollars, progress
from vqa_harness.system.prefetch import prefetch

MAX_ITEMS = 100_000
# Rough dollars for a picture of the usual size, as resellers report them for gpt-image-2. Only
# the reply tells the real cost.
ROUGH_COSTS = {"low": 0.02, "medium": 0.07, "high": 0.19}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    """`attempts` bounds the pictures of one item. With `review`, the release is left unsealed."""

    model: str
    quality: str
    attempts: int
    review: bool
    reject: Sequence[str]
    restore: Sequence[str]


class PhotoJob:
    def __init__(self, items: ItemSet[Record], out: Path, order: Order) -> None:
        """`items` are the scaffolds."""
        check_size(items, MAX_ITEMS)
        check_level(levels_of(items.identity["difficulty"])[-1])
        self._items = replace(items, identity={**items.identity, "style": "photo"})
        self._out, self._order = out, order
        self._parts = [FreshPart.of(self._items.identity, task) for task in items.groups]
        self._places = {i: (part, n) for part in self._parts for n, i in enumerate(part.ids)}
        self._made_by = {
            "command": "generate",
            "config": items.config,
            **self._items.identity,
            "image_model": order.model,
            "quality": order.quality,
        }
        if unknown := [i for i in (*order.reject, *order.restore) if i not in self._places]:
            raise InputError(f"Unknown ids: {some(unknown)}. Take them from the contact sheet.")

    def estimate(self) -> dict[str, Any]:
        """What the job would cost. Nothing is called or written."""
        check_claim(self._out, self._made_by)
        album, most = Album(self._out), self._order.attempts
        pending = self._pending(album)
        each = ROUGH_COSTS[self._order.quality] * relative_area(self._items)
        return {
            "dry_run": True,
            "items": len(pending),
            "cost_low": each * len(pending),
            "cost_high": each * sum(most - album.histories[i].pictures for i in pending),
            "first_prompt": prompt_for(self._places[pending[0]][0].task.name) if pending else None,
        }

    def run(self, painter: Painter, limits: CallLimits) -> dict[str, Any]:
        with claimed(self._out, self._made_by), closing(painter):
            album = Album(self._out)
            for item_id in self._places:
                album.adopt_unlogged(item_id)
            for what, ids in (("rejected", self._order.reject), ("restored", self._order.restore)):
                for item_id in ids:
                    album.note(item_id, what)
            self._check(album)
            stopped, failed = None, set[str]()
            while not stopped and (pending := [i for i in self._pending(album) if i not in failed]):
                painter.start()
                stopped = self._paint(album, pending, painter, limits, failed)
                self._check(album)

            sheet = write_sheet(album, {i: partial(self._item, i) for i in self._places})
            states = {item_id: album.histories[item_id].state for item_id in self._places}
            waiting = self._pending(album)
            sealed = not (waiting or self._order.review) and "passed" in states.values()
            # An earlier seal must not go on to vouch for items that are now rejected.
            if sealed or self._order.reject:
                self._unseal()
            if sealed:
                self._seal(album, states)
        return {
            "out": str(self._out),
            "sealed": sealed,
            "passed": sum(state == "passed" for state in states.values()),
            "set_aside": {i: s for i, s in states.items() if s != "passed" and i not in waiting},
            "waiting": len(waiting),
            "stopped": stopped,
            "cost": album.cost,
            "sheet": str(sheet),
        }

    def _item(self, item_id: str) -> FreshItem:
        part, position = self._places[item_id]
        return part.item(position)

    def _pending(self, album: Album) -> list[str]:
        return [i for i in self._places if album.histories[i].wants_picture(self._order.attempts)]

    def _paint(
        self,
        album: Album,
        ids: Sequence[str],
        painter: Painter,
        limits: CallLimits,
        failed: set[str],
    ) -> str | None:
        def record(item_id: str, outcome: Outcome[Painting]) -> None:
            painting = outcome.result
            if painting is None:
                failed.add(item_id)
                logger.warning("%s failed: %s", item_id, outcome.error)
            elif painting.data is None:
                album.note(item_id, "refused")
            else:
                album.add_picture(item_id, painting.data, painting.cost)
            bar.set_postfix_str(f"cost {dollars(album.cost)}", refresh=False)
            bar.update()

        with progress(len(ids), "picture") as bar:
            return dispatch(
                ids, lambda item_id: painter.paint(self._item(item_id)), record, limits, album.spent
            )

    def _check(self, album: Album) -> None:
        def faults_of(item_id: str) -> list[str]:
            scene = self._item(item_id).scene
            try:
                photo = pictures.decode(album.path(item_id).read_bytes())
            except InputError as error:
                return [str(error)]
            if photo.size != (scene.width, scene.height):
                return [
                    f"its size is {photo.width}×{photo.height}, not {scene.width}×{scene.height}"
                ]
            return [str(finding) for finding in compare(scene, photo)]

        ids = [i for i in self._places if album.histories[i].state == "unchecked"]
        for item_id, faults in zip(ids, prefetch(partial(faults_of, i) for i in ids), strict=True):
            album.note(item_id, "checked", faults=faults)
            if faults:
                logger.info("%s did not pass: %s.", album.path(item_id).name, some(faults, 2))

    def _unseal(self) -> None:
        for path in (self._out / MANIFEST, *self._out.glob("data/*/*.parquet")):
            path.unlink(missing_ok=True)

    def _seal(self, album: Album, states: Mapping[str, str]) -> None:
        def row(item_id: str) -> dict[str, Any]:
            part, position = self._places[item_id]
            record, history = part.record(position), album.histories[item_id]
            data = pictures.encode(finished(album, item_id, self._item(item_id)), "png").data
            check = {"passed": True, "pictures": history.pictures, "earlier": history.faults[:-1]}
            digest = content_digest(record.task, record.question, record.answer, data)
            return to_row(replace(record, picture=data, digest=digest, check=json.dumps(check)))

        def rows(ids: Sequence[str]) -> Iterator[dict[str, Any]]:
            return prefetch(partial(row, item_id) for item_id in ids)

        schema, shards = features((*self._items.extra_columns, "check")).arrow_schema, []
        for part in self._parts:
            ids = [item_id for item_id in part.ids if states[item_id] == "passed"]
            for number, start in enumerate(range(0, len(ids), MAX_SHARD_ITEMS)):
                shards.append(Shard(part.task.name, part.task.category, number))
                write_shard(
                    self._out / shards[-1].path, rows(ids[start : start + MAX_SHARD_ITEMS]), schema
                )
        counts = Counter(states.values())
        text = (
            f"{about(self._items)}\n\n`{self._order.model}` repainted the pictures, and an "
            f"automatic check compared each with its scene. Of {len(states)} items, "
            f"{counts['passed']} passed and are here, {counts['failed']} failed the check every "
            f"time, {counts['refused']} were refused by the service, and its maker rejected "
            f"{counts['rejected']}."
        )
        seal(ACTIVEVISION, self._out, shards, origin="generated", made_by=self._made_by, about=text)
