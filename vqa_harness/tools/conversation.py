"""One item's conversation with tools: its budget, and the room that their pictures need."""

from dataclasses import replace

from PIL import Image

from vqa_harness.core.benchmark import Originals, PromptOptions, Variant
from vqa_harness.core.errors import InputError
from vqa_harness.core.message import Message, Picture, ToolCall
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.media.pictures import encode_within
from vqa_harness.tools.toolbox import Look, Toolbox

# Every later call sends a view again, so a larger one goes as a JPEG.
MAX_PNG_BYTES = 1_000_000
JPEG_QUALITY = 92


def leaving_room(
    limits: MediaLimits, options: PromptOptions, max_images: int | None
) -> MediaLimits:
    """The limits on the question's own pictures. `max_images` is the user's.

    They are sized for the whole conversation, since a model's signed thinking is bound to them.
    """
    budget = options.max_tool_calls
    if not budget:
        return limits
    # The usual cap is only a guess at what an unknown server takes.
    is_capped = max_images or limits.max_images != MediaLimits.max_images
    if is_capped and limits.max_images <= budget:
        raise InputError(
            f"The question's picture and {budget} tool calls need {budget + 1} images, and a "
            f"request takes {limits.max_images}. Lower --max-tool-calls, or raise --max-images."
        )
    crowded = limits.crowded_side_px
    return replace(
        limits,
        max_images=limits.max_images - budget if is_capped else limits.max_images,
        crowded_side_px=crowded and (crowded[0] - budget, crowded[1]),
        max_total_bytes=limits.max_total_bytes and limits.max_total_bytes // 2,
    )


class Conversation:
    """`request` is the next one to send. The variant's limits are those of `leaving_room`."""

    def __init__(
        self, originals: Originals, variant: Variant[PromptOptions], first: Request
    ) -> None:
        options, limits = variant.options, variant.limits
        self._left = budget = options.max_tool_calls or 0
        self.toolbox = Toolbox(
            originals.images,
            originals.video,
            options.coordinates or "source",
            options.tools,
            originals.sent_sizes,
        )
        # The tools get the other half of a request's bytes, and what the question left of its own.
        room = limits.max_total_bytes
        share = room and (2 * room - sum(len(p.data) for p in first.pictures)) // budget
        crowded = limits.crowded_side_px
        crowded = crowded and (crowded[0] + 1 - len(first.pictures), crowded[1])
        self._limits = replace(limits, max_total_bytes=share, crowded_side_px=crowded)
        self.has_one_picture = len(originals.images) == 1 and not originals.video
        self.request = first
        if tools := self.toolbox.definitions:
            note = (
                f"You may look again with the tools, in up to {budget} calls, before you answer. "
                f"{self.toolbox.instructions}"
            )
            self.request = replace(first, text=f"{first.text}\n\n{note.strip()}", tools=tools)

    @property
    def is_open(self) -> bool:
        """Whether a call would still be carried out."""
        return bool(self.request.tools and self._left)

    def add(self, message: Message) -> None:
        turns = (*self.request.turns, message)
        self.request = replace(self.request, turns=turns, must_answer=not self._left)

    def result(self, call: ToolCall) -> tuple[Message, Look | None]:
        """The answer to one call, and what it showed. A call past the budget shows nothing."""
        look = self.toolbox.call(call.name, call.arguments) if self._left else None
        self._left = max(self._left - 1, 0)
        words = [look.text if look else "This call was not carried out."]
        pictures = (self._encoded(look.picture),) if look and look.picture else ()
        if look and any(p.width < sum(b[2] - b[0] for b in look.boxes) for p in pictures):
            words.append("It had to be shrunk, so a smaller box shows more detail.")
        left = f"Calls left: {self._left}."
        words.append(left if self._left else "No calls are left. Give your final answer now.")
        return Message("tool", " ".join(words), pictures, answers=call), look

    def _encoded(self, image: Image.Image) -> Picture:
        limits = self._limits
        any_bytes = replace(limits, max_total_bytes=None, max_image_bytes=None)
        [exact], _ = encode_within([image], "png", any_bytes)
        most = min(filter(None, (MAX_PNG_BYTES, limits.max_total_bytes, limits.max_image_bytes)))
        if len(exact.data) <= most:
            return exact
        return encode_within([image], "jpeg", limits, JPEG_QUALITY)[0][0]
