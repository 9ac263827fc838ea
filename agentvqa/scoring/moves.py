"""Reading which of some named moves, such as "turn left", a reply commits to."""

import re
from collections.abc import Sequence

from vqa_harness.replies import Reading
from vqa_harness.replies.choice import PASSAGE_CHARS
from vqa_harness.replies.marks import read_marked
from vqa_harness.replies.phrases import RETRACTION

_HEADING = re.compile(r"""\b(?:action|answer|move)["']?\s?(?::|\bis\b)""", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|cannot|never|\w+n t|instead of|rather than)(?: \w+)? $")
_DENIAL_CHARS = 40


def read_move(reply: str | None, moves: Sequence[str]) -> Reading:
    """A reply that names several moves has none, unless a label or a bare line says which."""

    def read(text: str) -> Reading | None:
        *before_label, passage = _HEADING.split(text.strip()[-PASSAGE_CHARS:])
        first_line, _, later = passage.strip().partition("\n")
        # Several moves on lines of their own are a plan, and no one choice.
        bare = {move for line in passage.splitlines() if (move := _alone(line, moves))}
        if RETRACTION.search(later):
            found = _mentioned(passage, moves)
        elif before_label:
            found = bare | _mentioned(first_line, moves)
        else:
            found = bare or _mentioned(passage, moves)
        return Reading(found.pop(), "a move by its name") if len(found) == 1 else None

    return read_marked(reply, read, read, "move")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold())) or text.strip()


def _alone(line: str, moves: Sequence[str]) -> str | None:
    """The move that a line is. The last word of its name will do, if no other ends in that."""
    words = _words(re.sub(r"^\s*(?:\d+[.)]\s|(?i:step) \d+:)", "", line))
    same = [move for move in moves if _words(move).replace(" ", "") == words.replace(" ", "")]
    found = same or [move for move in moves if _words(move).endswith(f" {words}")]
    return line.strip() if line.strip() in found else found[0] if len(found) == 1 else None


def _mentioned(text: str, moves: Sequence[str]) -> set[str]:
    if move := _alone(text, moves):
        return {move}
    by_name = {_words(move).replace(" ", ""): move for move in moves}
    # The longest first, so that "pick up" is not also "up".
    names = sorted(map(_words, moves), key=len, reverse=True)
    pattern = "|".join(" ?".join(map(re.escape, name.split())) for name in names)
    words = _words(text)
    return {
        by_name[found[0].replace(" ", "")]
        for found in re.finditer(rf"\b(?:{pattern})\b", words)
        if not _DENIAL.search(words[max(found.start() - _DENIAL_CHARS, 0) : found.start()])
    }
