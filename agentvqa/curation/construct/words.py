"""Distractors in words, by rule: mirrored relations, and counts that are a little off."""

import random
import re
from itertools import product

_OPPOSITES = (
    ("left", "right"),
    ("up", "down"),
    ("above", "below"),
    ("top", "bottom"),
    ("upper", "lower"),
    ("in front of", "behind"),
    ("forward", "backward"),
    ("forwards", "backwards"),
    ("towards", "away from"),
    ("nearer to", "further from"),
    ("closer to", "farther from"),
    ("clockwise", "counterclockwise"),
    ("north", "south"),
    ("east", "west"),
    ("inside", "outside"),
    ("before", "after"),
    ("open", "close"),
)
_MIRROR = {word: pair[1 - side] for pair in _OPPOSITES for side, word in enumerate(pair)}
_AXIS = {word: pair for pair in _OPPOSITES for word in pair}
_WHOLE_ANSWERS = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_DIRECTIONS = ("up", "down", "left", "right")
MAX_AXES = 3

# What an agent types, and phrases in which the word is no direction, are matched to be kept.
_KEPT = r"""(?<!\w)'[^']*'|"[^"]*"|“[^”]*”|(?:pick|sign|set|put|shut|pop)[ _-](?:up|down)\b"""
_KEPT += r"|close to\b|on top of\b|counter-clockwise|anti-clockwise"
_RELATION = re.compile(rf"{_KEPT}|(?<![a-z])(?P<word>{'|'.join(_MIRROR)})(?![a-z])", re.IGNORECASE)
_MOVE = re.compile(
    rf"(.*(?:swipe|scroll|move|step|drag|go)[ _:]+)({'|'.join(_DIRECTIONS)})(\.?)", re.IGNORECASE
)
_COUNT = re.compile(r"(0|[1-9][0-9]{0,5})((?: [^\W\d]+)*\.?)")


def mirrored(answer: str) -> list[str]:
    """The answer with its relations reversed in every combination, so that none stands out."""
    if (bare := answer.removesuffix(".")).lower() in _WHOLE_ANSWERS:
        return [_cased(_WHOLE_ANSWERS[bare.lower()], bare) + answer[len(bare) :]]
    if move := _MOVE.fullmatch(answer):
        ways = [way for way in _DIRECTIONS if way != move[2].lower()]
        return [move[1] + _cased(way, move[2]) + move[3] for way in ways]
    words = [found["word"].lower() for found in _RELATION.finditer(answer) if found["word"]]
    axes = list(dict.fromkeys(_AXIS[word] for word in words if word in _AXIS))[:MAX_AXES]
    flips = list(product((False, True), repeat=len(axes)))[1:]
    return [
        _flipped(answer, {axis for axis, on in zip(axes, flip, strict=True) if on})
        for flip in flips
    ]


def _flipped(answer: str, axes: set[tuple[str, str]]) -> str:
    def flip(found: re.Match[str]) -> str:
        word = (found["word"] or "").lower()
        return _cased(_MIRROR[word], found[0]) if _AXIS.get(word) in axes else found[0]

    return _RELATION.sub(flip, answer)


def _cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.capitalize() if like[0].isupper() else word


def miscounts(answer: str, options: int, rng: random.Random) -> list[str]:
    """The rest of a run of whole numbers, in which the answer's may come anywhere."""
    if not (found := _COUNT.fullmatch(answer)):
        return []
    count, unit = int(found[1]), found[2]
    # "1 chairs" and "2 chair" would show which option was not written by rule.
    lowest = 2 if unit.strip(".") else 0
    if count < lowest:
        return []
    first = rng.randint(max(lowest, count - options + 1), count)
    return [f"{other}{unit}" for other in range(first, first + options) if other != count]
