"""Reading the one action that a reply or a log's line commits to."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agentvqa.scoring.actions.action import CLICKS, Action
from agentvqa.scoring.actions.calls import Call, find_calls
from agentvqa.scoring.actions.meaning import Prelude, combine, interpret, named_call
from agentvqa.scoring.actions.sentences import PLACE, find_sentences
from agentvqa.scoring.actions.vocabulary import meaning_of
from agentvqa.scoring.points import read_point
from vqa_harness.core.limits import is_oversized
from vqa_harness.core.views import Point
from vqa_harness.replies import Reading
from vqa_harness.replies.choice import PASSAGE_CHARS
from vqa_harness.replies.marks import last_tag
from vqa_harness.replies.phrases import REFUSAL, RETRACTION
from vqa_harness.replies.thinking import spoken

__all__ = ["Action", "extract_action", "is_code", "read_action"]

_HEADING = re.compile(r"(?:^|(?<=\. ))[#* ]{0,6}(final \w+|answer|action)s?\**:\**", re.I | re.M)
_BLOCK = re.compile(r"```(?:\w*\n)?(.*?)```|<(tool_call|action)>(.*?)</\2>", re.DOTALL)
_DENIAL = re.compile(r"(?:\bnot|n't|\bnever|instead of|rather than)(?: \w+)? `?\Z", re.IGNORECASE)
_GUI_LIBRARY = re.compile(r"(?:pyautogui|computer|mobile)\.(?!screenshot|size|position)")
_OTHER_VERB = re.compile(
    r"\b(?:(?:right|double|triple|middle|long)[ _-]?(?:click|tap|press)|drag|swipe|hover)"
    r"""|\baction["']: ?["'](?!(?:left_)?click|tap)|["'](?:to|duration)["']:""",
    re.I,
)
_BOX = re.compile(PLACE)
_OWN_LINE = re.compile(rf'type "(?:\\.|[^"\\])++"(?: at {PLACE})?|(?:{"|".join(CLICKS)}) {PLACE}')

Part = Action | Prelude | None


def extract_action(reply: str | None) -> Action | None:
    """The action that a reply commits to, or None if it gives none or several.

    It reads pyautogui and UI-TARS calls, tool calls, and words such as `scroll down`. Code is
    parsed, never run. Points stay as they are written, a box stands for its centre, and a bare
    point is a click.
    """
    return read_action(reply)


def read_action(reply: str | None, *, y_first: bool = False) -> Action | None:
    """With its points in the view's axis order: `y_first` orders those whose numbers are named."""
    # Our own line is taken as it is: what it types may look like a tag, a heading or code.
    if isinstance(reply, str) and not is_oversized(reply) and _OWN_LINE.fullmatch(reply):
        return combine([interpret(next(find_sentences(reply))[0], y_first)])
    text = spoken(reply)
    if isinstance(text, Reading):
        return None
    if len(text) > 2 * PASSAGE_CHARS:  # A runaway reply.
        text = f"{text[:PASSAGE_CHARS]}xxx{text[-PASSAGE_CHARS:]}"
    for passage in _passages(text.replace("\r\n", "\n")):
        if parts := _parts(passage, y_first):
            return combine(parts)
    return None


def is_code(text: str) -> bool:
    """Whether a text holds an action as a call or as JSON, readable or not."""
    return any(named_call(call).name for call, _, _ in find_calls(text, _is_action))


def _passages(text: str) -> Iterator[str]:
    """Where the action may be, the clearest place first."""
    if tag := last_tag(text):
        text = tag.content
    headings = list(_HEADING.finditer(text))
    # Two lines that begin with "Action:" are two actions, but a later answer replaces an earlier.
    answers = [found for found in headings if found[1].lower() != "action"]
    for passage in (*(text[h.end() :] for h in answers[-1:] or headings[:1]), text):
        yield "\n".join(found[1] or found[3] or "" for found in _BLOCK.finditer(passage))
        yield passage.strip()


def _parts(text: str, y_first: bool) -> list[Part]:
    """What each call or sentence does, in order."""
    sentences = list(find_sentences(text))
    typed = [range(start, end) for call, start, end in sentences if call.name == "type"]
    calls = [
        (call, start, end)
        for found, start, end in find_calls(text, _is_action)
        if (call := named_call(found)).name
        and not any(start in span[1:] for span in typed)
        and not _DENIAL.search(text[max(0, start - 30) : start])
    ]
    if calls:
        # Beside code, prose only explains. A line that is nothing but an action is one more.
        spans = [range(start, end) for _, start, end in calls]
        sentences = [
            (call, start, end)
            for call, start, end in sentences
            if _is_line(text, start, end) and not any(start in span for span in spans)
        ]
    found = sorted(calls + sentences, key=lambda entry: entry[1])
    if found and RETRACTION.search(text, found[-1][2]):
        return [None]
    parts = [_part(call, y_first) for call, _, _ in found]
    return parts if calls else _with_bare_point(text, parts, bool(typed), y_first)


def _is_action(name: str) -> bool:
    return bool(meaning_of(name) or _GUI_LIBRARY.match(name))


def _is_line(text: str, start: int, end: int) -> bool:
    return not text[:start].rpartition("\n")[2] and not text[end:].partition("\n")[0]


def _part(call: Call, y_first: bool) -> Part:
    if not _is_action(call.name) and re.search(r"[(\[]|^(?i:scroll|type|key|press) ", call.name):
        # As in {"action": "click(3, 4)"}.
        return combine(_parts(call.name, y_first))
    return interpret(call, y_first)


def _with_bare_point(text: str, parts: list[Part], is_typed: bool, y_first: bool) -> list[Part]:
    """In prose, a click's point may stand anywhere, and a point without a verb is a click."""
    clicks = [part for part in parts if isinstance(part, Action) and part.verb in CLICKS]
    if not is_typed and REFUSAL.search(text.rpartition(" but ")[2]) and not clicks:
        return [None] if parts else []
    if parts and not clicks:
        return parts
    point = _bare_point(text, y_first)
    if not parts and point:
        return [None if _OTHER_VERB.search(text) else Action("click", point)]
    if not point and (not any(c.point for c in clicks) or len(set(_BOX.findall(text))) > 1):
        return [None] if parts else []
    point = point or next(click.point for click in clicks if click.point)
    return [replace(p, point=p.point or point) if p in clicks else p for p in parts]


def _bare_point(text: str, y_first: bool) -> Point | None:
    if point := read_point(text, y_first=y_first):
        return point
    objects = [call for call, _, _ in find_calls(text, _is_action) if "x2" in call.named]
    if len(objects) == 1 and (click := interpret(replace(objects[0], name="click"), y_first)):
        return click.point

    def centre(box: re.Match[str]) -> str:
        click = interpret(Call("click", [box[0]]), y_first)
        return str(click).removeprefix("click") if click else box[0]

    return read_point(_BOX.sub(centre, text), y_first=y_first)
