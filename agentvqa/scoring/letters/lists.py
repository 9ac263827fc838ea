"""Telling a list that goes through the options from a reply that gives one of them."""

import re
from itertools import pairwise

from agentvqa.scoring.letters import phrases
from agentvqa.scoring.letters.mentions import Mention
from vqa_harness.replies.cues import CORRECTION

_LINE_START_CHARS = 20
_CUE_REACH_CHARS = 60
_LABEL = re.compile(r"(?:[Oo]ption )?(?:\(\w\)|\w[):]|\w\. )")
_AFTER_A_SENTENCE = re.compile(r"(?:\A|[.;!?] )\Z")
_HEADING_END = re.compile(r"""[\]>"'.]{0,2}(?:\n|\Z|:| -)""")


def list_entries(text: str, mentions: list[Mention]) -> dict[Mention, int]:
    """The mentions that head the entries of a list of options, each with its entry's end."""
    runs: list[list[Mention]] = []
    for mention in mentions:
        if len(mention.letters) == 1 and _can_head_an_entry(text, mention):
            if runs and _continues(text, runs[-1], mention):
                runs[-1].append(mention)
            else:
                runs.append([mention])
    entries: dict[Mention, int] = {}
    for run in runs:
        if len(run) > 1:
            entries |= {entry: _entry_end(text, entry, later) for entry, later in pairwise(run)}
            entries[run[-1]] = _last_entry_end(text, run[-2], run[-1])
    return entries


def starts_line(text: str, mention: Mention) -> bool:
    reach = max(mention.start - _LINE_START_CHARS, 0)
    return bool(phrases.LINE_START.search(text, reach, mention.start))


def fills_line(text: str, mention: Mention) -> bool:
    return starts_line(text, mention) and bool(phrases.LINE_END.match(text, mention.end))


def opens_reply(text: str, mention: Mention) -> bool:
    return bool(phrases.LINE_START.fullmatch(text, 0, mention.start))


def _can_head_an_entry(text: str, mention: Mention) -> bool:
    if not mention.by_letter:
        return starts_line(text, mention) and bool(_HEADING_END.match(text, mention.end))
    return starts_line(text, mention) or bool(
        _AFTER_A_SENTENCE.search(text, max(mention.start - 2, 0), mention.start)
        and _LABEL.match(text, mention.start)
        and re.match(r"[.:]? \w|\.", text[mention.end : mention.end + 3])
        and mention.end < len(text) - 1
    )


def _continues(text: str, run: list[Mention], mention: Mention) -> bool:
    """Whether a mention is the next entry: a later letter, laid out like the one before."""
    last = run[-1]
    between = text[last.end : mention.start]
    if min(mention.letters) <= min(last.letters) or mention.by_letter != last.by_letter:
        return False
    if not re.search(r"\w|\n\n", between):
        return True
    if _is_announced(text, mention):
        return False
    if len(run) == 1 and (opens_reply(text, last) or _is_announced(text, last)):
        # An answer may be followed by a list of the other options. A whole list starts at A.
        is_set_apart = fills_line(text, last) and not fills_line(text, mention)
        if "A" not in last.letters or is_set_apart or phrases.OTHER_OPTIONS.search(between):
            return False
    alone = [fills_line(text, last), fills_line(text, mention)]
    if len(run) == 1 and CORRECTION.search(between) and (all(alone) or "\n" not in between):
        return False
    return alone[0] == alone[1] or "\n\n" not in between


def _is_announced(text: str, mention: Mention) -> bool:
    reach = max(mention.start - _CUE_REACH_CHARS, 0)
    return bool(phrases.STATED_BEFORE.search(text, reach, mention.start))


def _entry_end(text: str, entry: Mention, following: Mention) -> int:
    """A tick or a cross at the start of the following line belongs to that line."""
    line_end = text.rfind("\n", entry.end, following.start)
    return following.start if line_end < 0 else line_end


def _last_entry_end(text: str, previous: Mention, last: Mention) -> int:
    """The last entry is taken to be laid out like the one before it."""
    entry = text[previous.end : last.start]
    mark = "\n" if "\n" in entry else ". "
    end = last.end - 1
    for _ in range(entry.rstrip().count(mark) + 1):
        end = text.find(mark, end + 1)
        if end < 0:
            return len(text)
    return end
