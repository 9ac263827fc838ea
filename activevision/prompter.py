"""From an ActiveVision record to its request: the picture, and the question as it stands."""

from collections.abc import Sequence
from dataclasses import replace

from PIL import Image

from activevision.data.records import Record
from activevision.styles.scaffold import draw_over
from vqa_harness.core.benchmark import ItemRequests, Prepared, PromptOptions, Variant
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import ItemSet, RowError
from vqa_harness.core.request import Request
from vqa_harness.core.views import View
from vqa_harness.data import templates
from vqa_harness.media.pictures import encode_within, passed_through


class ActiveVisionPrompter:
    def resolve(
        self, variant: Variant[PromptOptions], items: ItemSet[Record], view: View
    ) -> PromptOptions:
        if variant.options.prompt is not None:
            templates.check(variant.options.prompt, ["question"], ["question"])
        return variant.options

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
        by_variant = {variant: self._requests(record, image, variant) for variant in variants}
        fresh = record.fresh_item()
        solution = draw_over(image, fresh.evidence.marks) if image and fresh else None
        return Prepared(by_variant, image, solution)

    def _requests(
        self, record: Record, image: Image.Image | None, variant: Variant[PromptOptions]
    ) -> ItemRequests:
        item, limits = self.describe(record, variant.options), variant.limits
        request = Request(item.prompt, system=variant.options.system)
        if image:
            item = replace(item, width=image.width, height=image.height)
        if not (image and variant.options.image):
            return ItemRequests(item, (request,))
        ready = (
            passed_through(record.picture, limits) if isinstance(record.picture, bytes) else None
        )
        [sent], notes = ((ready,), ()) if ready else encode_within([image], "png", limits)
        seen_px = limits.seen_width(sent.width, sent.height) if limits.seen_width else sent.width
        if seen_px < min(record.legible_width or 0, image.width):
            item = replace(item, illegible=True)
            notes += (f"seen {seen_px} pixels wide, and legible only from {record.legible_width}",)
        return ItemRequests(item, (replace(request, pictures=(sent,), notes=notes),))
