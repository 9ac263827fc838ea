"""Reading which option a reply commits to, without a look at the key and without a guess."""

import re
from collections.abc import Sequence

from agentvqa.scoring.letters.decision import commitment, decide
from agentvqa.scoring.letters.options import Options
from vqa_harness.core.errors import InputError
from vqa_harness.replies import Reading
from vqa_harness.replies.cues import CORRECTION, RETRACTION, TAKEN_BACK
from vqa_harness.replies.marks import Mark, last_mark
from vqa_harness.replies.markup import plain
from vqa_harness.replies.thinking import spoken

_FINAL = re.compile(r"\bfinal answer\b", re.IGNORECASE)


def extract_letter(reply: str | None, options: Sequence[str] | None = None) -> str | None:
    """The letter of the option that a reply commits to, such as "C", or None.

    With the options' texts, a reply that quotes one is read too, and a letter beyond the last
    option is no answer. A hedge, a refusal and a reply cut off while thinking give None.
    """
    return read_letter(reply, options).value


def read_letter(reply: str | None, options: Sequence[str] | None = None) -> Reading:
    """The letter, with the rule that read it or the reason why there is none."""
    if reply is not None and not isinstance(reply, str):
        raise InputError(f"A reply must be text or None, not {type(reply).__name__}.")
    offered = Options(options)
    text = spoken(reply)
    if isinstance(text, Reading):
        return text
    mark = last_mark(text)
    reading = (mark and _marked(text, mark, offered)) or decide(plain(text), offered)
    return reading or Reading(None, "no option chosen")


def _marked(text: str, mark: Mark, options: Options) -> Reading | None:
    """What a tag, box or field holds, unless the reply goes on to change it."""
    later = plain(text[mark.end :])
    if CORRECTION.search(later) or _FINAL.search(later):
        if changed := commitment(later, options):
            return changed
        if RETRACTION.search(later):
            return TAKEN_BACK
    inner = last_mark(mark.content) or mark
    content = plain(inner.content)
    if reading := decide(content, options):
        return Reading(reading.value, mark.name) if reading.value else reading
    # A box may hold a step of the working, and an empty tag takes nothing back.
    if mark.name == "box" or not content.strip(". "):
        return None
    return Reading(None, f"no option in the {mark.name}")
