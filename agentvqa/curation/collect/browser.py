"""Web: questions on real pages. The collector scrolls and sets fields, and never clicks."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser
from playwright.sync_api import Error as BrowserError

from agentvqa.curation.collect.collector import Capture, Kind, Sampler, Source, require
from agentvqa.curation.collect.tabs import DEVICES, Control, Screen, Tab, chromium, first_line
from agentvqa.curation.draft import Answer, normalize
from vqa_harness.core.errors import InputError

OWN_PAGES = Path(__file__).with_name("pages")
ATTEMPTS = 60
# Pages take turns, but one that yields no question of a kind gives way to any other.
ATTEMPTS_ON_DUE_PAGE = 4
MAX_TABS = 12
MAX_LABEL_CHARS = 50
MAX_TWINS = 2
MIN_FIELDS = 3
# One fewer than the counts that a question offers.
MIN_CHECKBOXES = 3
EXAMPLE_VALUES = {
    "email": "team@example.com",
    "tel": "555 0100",
    "url": "https://example.com",
    "number": "2",
}

Question = Callable[[Sampler, Tab, Screen], Capture]


def click(sampler: Sampler, tab: Tab, screen: Screen) -> Capture:
    prose = set(map(normalize, screen.prose))
    choices = [
        control
        for control in _buttons(screen)
        if not control.row
        and normalize(control.label) not in prose
        and len(_twins(screen, control)) <= MAX_TWINS
    ]
    control = sampler.rng.choice(require(choices))
    goal = f"{tab.device.verb} “{control.label}”."
    return _pointing(tab, screen, [control, *_twins(screen, control)], goal)


def click_in_row(sampler: Sampler, tab: Tab, screen: Screen) -> Capture:
    choices = [
        control
        for control in _buttons(screen)
        if 0 < len(control.row) <= MAX_LABEL_CHARS
        and (twins := _twins(screen, control))
        and control.row not in (twin.row for twin in twins)
        and screen.prose.count(control.row) <= 1
    ]
    control = sampler.rng.choice(require(choices))
    goal = f"{tab.device.verb} “{control.label}” for “{control.row}”."
    return _pointing(tab, screen, [control], goal)


def next_field(sampler: Sampler, tab: Tab, screen: Screen) -> Capture:
    fields = [control for control in screen.controls if control.role == "field"]
    named = [field for field in fields if field.label]
    require(len(named) >= MIN_FIELDS and all(field.is_clear for field in fields))
    empty = sampler.rng.choice(named)
    for field in fields:
        value = field.value or EXAMPLE_VALUES.get(field.input_type, "Example")
        tab.call("fill", [field.number, "" if field is empty else value])
    filled = tab.screen()
    blank = [c.number for c in filled.controls if c.role == "field" and not c.value]
    require(blank == [empty.number])
    typed = [field for field in named if field is not empty]
    steps = enumerate(sampler.rng.sample(typed, MIN_FIELDS - 1), 1)
    history = "\n".join(f"Step {step}: typed into “{field.label}”" for step, field in steps)
    return _pointing(tab, filled, [empty], "Leave no text field on this screen empty.", history)


def count_ticked(sampler: Sampler, tab: Tab, screen: Screen) -> Capture:
    boxes = [control for control in screen.controls if control.role in ("checkbox", "toggle")]
    require(len(boxes) >= MIN_CHECKBOXES and all(b.is_clear for b in boxes))
    require(all(box.role == "checkbox" for box in boxes))
    fewest = (len(boxes) - MIN_CHECKBOXES + 1) // 2
    counts = [str(count) for count in range(fewest, fewest + MIN_CHECKBOXES + 1)]
    answer = sampler.balanced_choice(counts)
    ticked = sampler.rng.sample(boxes, int(answer))
    for box in boxes:
        tab.call("tick", [box.number, box in ticked])
    picture = tab.picture()
    require(tab.screen() == screen)
    question = "How many check boxes and switches on this screen are on?"
    return Capture([picture], question, answer, counts)


def _buttons(screen: Screen) -> list[Control]:
    """The links and buttons that a goal can name."""
    return [
        control
        for control in screen.controls
        if control.role == "button"
        and control.is_clear
        and len(control.label) <= MAX_LABEL_CHARS
        and any(map(str.isalnum, control.label))
    ]


def _twins(screen: Screen, control: Control) -> list[Control]:
    return [
        other
        for other in screen.controls
        if other is not control
        and normalize(control.label) in map(normalize, (other.label, *other.names))
    ]


def _pointing(
    tab: Tab, screen: Screen, right: Sequence[Control], goal: str, history: str = ""
) -> Capture:
    """Ask for the first of the right controls. Whatever leads where one of them does is right."""
    destinations = {control.destination for control in right}
    acceptable, elements = [], []
    for control in screen.controls:
        if control.destination not in destinations:
            elements.append(Answer(control.label, tab.region(control.ink)))
        elif control.is_clear:
            acceptable.append(Answer(target=tab.hit_region(control, control.box)))
        else:
            acceptable.append(Answer(target=tab.region(control.box)))
    target, picture = require(tab.hit_region(right[0], right[0].ink)), tab.picture()
    # A page that moved while it was photographed no longer matches its boxes.
    require(tab.screen() == screen)
    return Capture(
        frames=[picture],
        goal=goal,
        history=history,
        question="Which action comes next?",
        answer=tab.device.verb,
        target=target,
        acceptable=[action for action in acceptable if action.target not in (None, target)],
        elements=[element for element in elements if element.target],
    )


class _Tabs:
    """Each page is loaded once for each device, while there are few enough to keep open."""

    def __init__(self, browser: Browser, urls: Sequence[str], devices: Sequence[str]) -> None:
        self._browser, self._open = browser, dict[tuple[str, str], Tab]()
        self._views = [(url, device) for url in urls for device in devices]

    def kind(self, question: Question) -> Kind:
        def ask(sampler: Sampler) -> Capture:
            is_due = sampler.attempt < ATTEMPTS_ON_DUE_PAGE
            url, device = (
                sampler.balanced_choice(self._views) if is_due else sampler.rng.choice(self._views)
            )
            try:
                tab = self._tab(url, device)
                _scroll(tab, sampler.rng)
                return question(sampler, tab, tab.screen())
            except BrowserError as error:
                raise InputError(
                    f"Cannot collect from {url} ({first_line(error)}). Check it, or leave it out."
                ) from None

        return ask

    def _tab(self, url: str, device: str) -> Tab:
        if (url, device) not in self._open:
            if len(self._open) == MAX_TABS:
                self._open.pop(next(iter(self._open))).close()
            self._open[url, device] = Tab(self._browser, url, DEVICES[device])
        return self._open[url, device]


def _scroll(tab: Tab, rng: random.Random) -> None:
    """Undo the last question's changes, and go to one of the places half a screen apart."""
    tab.call("reset", 0)
    end = max(0, tab.call("scrollRange"))
    tab.call("reset", rng.choice([*range(0, end, tab.device.height // 2), end]))


def _urls(page: str) -> list[str]:
    if page.lower().startswith(("http://", "https://", "file://")):
        return [page]
    path = Path(page)
    files = sorted(path.glob("[!.]*.htm*")) if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise InputError(
            f"There is no page at {page}. Name an HTML file, a folder of them, or an address "
            "that starts with http:// or https://."
        )
    return [file.resolve().as_uri() for file in files]


@contextmanager
def browser_source(
    pages: Sequence[str],
    *,
    name: str = "browser",
    devices: Sequence[str] = tuple(DEVICES),
    executable: Path | None = None,
) -> Iterator[Source]:
    """Questions on pages, given as files, folders or URLs, or else on this package's own."""
    urls = [url for page in pages or [str(OWN_PAGES)] for url in _urls(page)]
    with chromium(executable) as browser:
        tabs = _Tabs(browser, urls, devices)
        questions = (click, click_in_row, next_field, count_ticked)
        yield Source(name, "web", {ask.__name__: tabs.kind(ask) for ask in questions}, ATTEMPTS)
