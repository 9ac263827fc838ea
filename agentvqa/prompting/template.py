"""The text that a model is asked. Raise `PROMPT_VERSION` with any change to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from agentvqa.data.records import Record
from agentvqa.data.sources import DOMAINS
from agentvqa.prompting import own_lists
from agentvqa.scoring.actions.action import IMPOSSIBLE
from agentvqa.scoring.actions.steps import Step
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import ItemSet
from vqa_harness.core.views import SOURCE, View, find_view
from vqa_harness.data import templates
from vqa_harness.media.pictures import Size

# Version 2 tells a question's own list from the options. Runs keep the version they began with.
PROMPT_VERSION = 2
PLACEHOLDERS = (
    "domain",
    "episode_goal",
    "action_history",
    "question",
    "points_note",
    "media_note",
    "options",
    "letters",
)
_ACTION_REQUEST = (
    "No options are given. Reply with the one action to take, and nothing else, in one of these "
    "forms:"
)
_ACTION_FORMS = """\
click {point}
double_click {point}
right_click {point}
long_press {point}
drag {point} to {point}
scroll down (to see what lies below; or up, left, right)
type "the text"
key enter (or another key, or keys such as ctrl+c)
back
home
wait
done (if the goal is reached)
impossible (if it cannot be)"""


def in_view(
    record: Record, view: View, shrunk: Size | None = None
) -> tuple[tuple[str, ...], Size | None]:
    """The options in a view, and the size of the image that their points refer to.

    `shrunk` is that size where a provider's limit forced a smaller image.
    """
    _check_view(record.view, view)
    if not record.has_points:
        return record.options, None
    with record.reading("options"):
        sizes = set(record.image_sizes())
        if record.size is None or (len(sizes) > 1 and (view != record.view or shrunk)):
            raise InputError("points need images of one size, or they could refer to any of them")
    sent = shrunk or view.image_size(record.size)
    return tuple(_converted(option, record, view, sent) for option in record.options), sent


def history_in_view(record: Record, view: View, sent: Size | None) -> str:
    """Converted like the options. The published histories stay as their authors have them."""
    history = record.action_history
    return _converted(history, record, view, sent) if record.history_has_points else history


def _converted(text: str, record: Record, view: View, sent: Size | None) -> str:
    if not (record.size and sent):
        return text
    if record.view == SOURCE:
        return view.convert(text, record.size, sent)
    held = view.image_size(record.size)
    return view.convert(text, held, sent) if view.scale is None and sent != held else text


def view_of(items: ItemSet[Record], coordinates: str | None) -> str:
    """The usual name of the view asked for, or of the items' own."""
    held = find_view(items.view) if items.view else SOURCE
    wanted = find_view(coordinates) if coordinates is not None else held
    _check_view(held, wanted)
    return wanted.name


def _check_view(held: View, wanted: View) -> None:
    if held not in (SOURCE, wanted):
        raise InputError(
            f"These items are already in the {held.name} view, and points are converted only "
            f"once. For {wanted.name}, start from items in the source view."
        )


@dataclass(frozen=True)
class Wording:
    """With `action`, the options are hidden and the point or the whole action is asked for."""

    template: str | None = None
    history: bool = True
    action: bool = False
    version: int = PROMPT_VERSION

    def text(
        self,
        record: Record,
        options: Sequence[str],
        view: View,
        sent: Size | None,
        media_note: str = "",
        rotation: int = 0,
    ) -> str:
        """`options` are in their own order, and `rotation` moves so many of them to the end."""
        question, heading = record.question, "Options:\n"
        options = [*options[rotation:], *options[:rotation]]
        if self.version >= 2 and own_lists.has_list(question):
            heading = "Options (answer with a letter of this list, not of any list above):\n"
            if rotation:
                moved = [*record.options[rotation:], *record.options[:rotation]]
                question = own_lists.reordered(question, record.options, moved)
        letters = ascii_uppercase[: len(options)]
        listed = "\n".join(f"{a}. {option}" for a, option in zip(letters, options, strict=True))
        values = {
            "domain": DOMAINS[record.domain],
            "episode_goal": record.episode_goal,
            "action_history": history_in_view(record, view, sent) if self.history else "",
            "question": question,
            "points_note": _points_note(view, sent) if sent else "",
            "media_note": media_note,
            "options": "" if self.action else listed,
            "letters": "" if self.action else f"{', '.join(letters[:-1])} or {letters[-1]}",
        }
        if self.template is not None:
            return templates.fill(self.template, values)
        request = f"Reply with the letter of the right option alone: {values['letters']}."
        if self.action and record.step and (record.step.actions or record.step.moves):
            request = "\n".join([_ACTION_REQUEST, *_forms(record.step, view)])
        elif self.action:
            request = (
                "No options are given. Reply with the one point to act on, and nothing else, "
                f"as {_pair(view)}."
            )
        paragraphs = (
            ("Domain: ", values["domain"]),
            ("Goal of the episode: ", values["episode_goal"]),
            ("Actions so far:\n", values["action_history"]),
            ("Question: ", values["question"]),
            ("", values["points_note"]),
            ("", values["media_note"]),
            (heading, values["options"]),
            ("", request),
        )
        return "\n\n".join(lead + text for lead, text in paragraphs if text)


def _forms(step: Step, view: View) -> Sequence[str]:
    forms = _ACTION_FORMS.format(point=_pair(view)).splitlines()
    words = {*step.verbs, *[IMPOSSIBLE] * ("done" in step.verbs)}
    return step.moves or [form for form in forms if form.split()[0] in words]


def _pair(view: View) -> str:
    return "[y, x]" if view.y_first else "[x, y]"


def _points_note(view: View, sent: Size) -> str:
    units = f"from 0 to {view.scale} along each side of the image"
    if view.scale is None:
        units = f"in pixels of the {sent[0]}×{sent[1]} image"
    return (
        f"A point is written {_pair(view)}, {units}. "
        "The origin is the top left corner; x runs to the right and y runs down."
    )


def media_note(count: int, times: Sequence[float], columns: int, has_points: bool) -> str:
    """What a model needs to know about its images. One plain image needs nothing.

    `columns` is how many tiles lie side by side in a picture.
    """
    sentences = []
    if times:
        seconds = ", ".join(f"{time:.2f}" for time in times)
        sentences.append(
            f"You see {count} frames of a video, in order, at these seconds: {seconds}."
        )
    elif count > 1:
        sentences.append(f"You see {count} images, in order.")
    if columns == 2:
        sentences.append(
            "They are tiled up to four to a picture: top left, top right, bottom left, bottom "
            "right. White space holds nothing."
        )
    elif columns > 2:
        sentences.append(
            f"They are tiled in rows of {columns}, left to right and then top to bottom. "
            "White space holds nothing."
        )
    if columns > 1 and has_points:
        sentences.append("A point refers to a single tile, not to the whole picture.")
    return " ".join(sentences)


WHOLE_VIDEO_NOTE = "You see the whole video."
