"""From an ActiveVision record to its request: the picture, and the question as it stands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from PIL import Image

from activevision.data.records import Record
from activevision.evidence import Evidence
from activevision.generation import FreshItem
from activevision.scene import Disc, Label, Line
from activevision.styles.scaffold import draw_over
from vqa_harness.core.benchmark import ItemRequests, Originals, Prepared, PromptOptions, Variant
from vqa_harness.core.item import EVIDENCE_POINTS, Item
from vqa_harness.core.itemset import ItemSet, RowError
from vqa_harness.core.request import Request
from vqa_harness.core.views import View, find_view
from vqa_harness.data import templates
from vqa_harness.media.pictures import encode_within, passed_through


class ActiveVisionPrompter:
    def resolve(
        self, variant: Variant[PromptOptions], items: ItemSet[Record], view: View
    ) -> PromptOptions:
        options = variant.options
        if options.prompt is not None:
            templates.check(options.prompt, ["question"], ["question"])
        # Only the tools take points.
        name = find_view(options.coordinates or view.name).name
        return replace(options, coordinates=name if options.has_tools else None)

    def describe(self, record: Record, options: PromptOptions) -> Item:
        groups = {"category": record.facts.category, "task": record.task}
        return Item(
            id=record.id,
            digest=record.digest,
            origin=record.origin,
            groups=groups | ({"difficulty": str(record.difficulty)} if record.recipe else {}),
            question=record.question,
            prompt=templates.fill(options.prompt or "{question}", {"question": record.question}),
            answer=record.answer,
            answer_type=record.facts.answer_type,
            chance=record.facts.chance,
        )

    def prepare(self, record: Record, variants: Sequence[Variant[PromptOptions]]) -> Prepared:
        blind = not any(variant.options.image for variant in variants)
        image = None if blind and isinstance(record.picture, RowError) else record.image()
        fresh = record.fresh_item()
        by_variant = {v: self._requests(record, image, fresh, v) for v in variants}
        solution = draw_over(image, fresh.evidence.marks) if image and fresh else None
        return Prepared(by_variant, image, solution)

    def _requests(
        self,
        record: Record,
        image: Image.Image | None,
        fresh: FreshItem | None,
        variant: Variant[PromptOptions],
    ) -> ItemRequests:
        item, limits = self.describe(record, variant.options), variant.limits
        request = Request(item.prompt, system=variant.options.system)
        if image:
            item = replace(item, width=image.width, height=image.height)
        if not (image and variant.options.image):
            return ItemRequests(item, (request,))
        size = find_view(variant.options.coordinates or "source").image_size(image.size)
        if size != image.size:
            [sent], notes = encode_within(
                [image.resize(size, Image.Resampling.LANCZOS)], "png", limits
            )
        elif isinstance(record.picture, bytes) and (
            ready := passed_through(record.picture, limits)
        ):
            sent, notes = ready, ()
        else:
            [sent], notes = encode_within([image], "png", limits)
        request = replace(request, pictures=(sent,), notes=notes)
        if variant.options.has_tools:
            item = item.with_evidence(_places(fresh.evidence) if fresh else [])
            originals = Originals([lambda: image], [(sent.width, sent.height)])
            return ItemRequests(item, (request,), originals=originals)
        seen_px = limits.seen_width(sent.width, sent.height) if limits.seen_width else sent.width
        if seen_px < min(record.legible_width or 0, image.width):
            item = replace(item, illegible=True)
            notes += (f"seen {seen_px} pixels wide, and legible only from {record.legible_width}",)
        return ItemRequests(item, (replace(request, notes=notes),))


def _places(evidence: Evidence) -> list[list[float]]:
    """Points at even steps along the evidence's lines. Without lines, those of its tags."""
    lines = [
        (shapely.LinearRing if mark.closed else shapely.LineString)(mark.points)
        for mark in evidence.marks
        if isinstance(mark, Line)
    ]
    if not lines:
        return [list(mark.centre) for mark in evidence.marks if isinstance(mark, Label | Disc)]
    shares = np.linspace(0, 1, EVIDENCE_POINTS)
    along = shapely.line_interpolate_point(shapely.MultiLineString(lines), shares, normalized=True)
    return list(shapely.get_coordinates(along).tolist())
