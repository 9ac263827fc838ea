"""Pages open in Chromium, and what is on their screens."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, sync_playwright
from playwright.sync_api import Error as BrowserError

from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target

Box = tuple[float, float, float, float]

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
QUIET_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)
_PROBE = Path(__file__).with_name("page_probe.js")


@dataclass(frozen=True)
class Device:
    """A screen of so many CSS pixels, each of which is `scale` pixels of a screenshot."""

    width: int
    height: int
    scale: int
    verb: str


DEVICES = {"desktop": Device(1280, 800, 1, "Click"), "phone": Device(390, 844, 2, "Tap")}


@dataclass(frozen=True)
class Control:
    """Something to click that is at least partly in view. page_probe.js explains the fields.

    `role` is button (links too), field, checkbox, toggle, label or other. `label` is what can be
    read of it, and `names` all that it is called, seen or not. `is_clear` says that it is enabled,
    wholly in view and not covered. Boxes are in CSS pixels.
    """

    number: int
    role: str
    label: str
    names: list[str]
    row: str
    destination: str
    box: Box
    ink: Box
    is_clear: bool
    input_type: str
    value: str


@dataclass(frozen=True)
class Screen:
    """`prose` is the readable text outside the controls."""

    controls: list[Control]
    prose: list[str]


class Tab:
    def __init__(self, browser: Browser, url: str, device: Device) -> None:
        self.device = device
        self._page = browser.new_page(
            viewport={"width": device.width, "height": device.height},
            device_scale_factor=device.scale,
            reduced_motion="reduce",
            accept_downloads=False,
        )
        response = self._page.goto(url)
        if response and response.status >= 400:
            raise InputError(f"{url} answers with status {response.status}. Check the address.")
        self._page.evaluate("document.fonts.ready.then(() => null)")
        self._probe = self._page.evaluate_handle(_PROBE.read_text(encoding="utf-8"))

    def call(self, name: str, argument: object = None) -> Any:
        """Call a function of page_probe.js."""
        return self._probe.evaluate(f"(probe, argument) => probe.{name}(argument)", argument)

    def screen(self) -> Screen:
        survey = self.call("survey")
        return Screen([Control(**control) for control in survey["controls"]], survey["prose"])

    def picture(self) -> Image.Image:
        shot = self._page.screenshot(animations="disabled")
        return Image.open(io.BytesIO(shot)).convert("RGB")

    def region(self, box: Box) -> Target | None:
        """A box in the screenshot's pixels, or None if none of it is in view."""
        limits = (self.device.width, self.device.height) * 2
        left, top, right, bottom = (
            round(min(max(side, 0), limit) * self.device.scale)
            for side, limit in zip(box, limits, strict=True)
        )
        return Target((left, top, right, bottom)) if left < right and top < bottom else None

    def hit_region(self, control: Control, within: Box) -> Target | None:
        """The pixels within a box at which a click reaches a control that is wholly in view."""
        whole, part = self.region(control.box), self.region(within)
        if not whole or not part:
            return None
        scale = self.device.scale
        hit = Image.new("1", (self.device.width * scale, self.device.height * scale))
        grid = Image.fromarray(np.array(self.call("hitGrid", control.number), dtype=bool))
        hit.paste(grid.resize(whole.mask().shape[::-1], Image.Resampling.NEAREST), whole.box)
        kept = Image.new("1", hit.size)
        kept.paste(hit.crop(part.box), part.box)
        if not kept.getbbox():
            return None
        target = Target.from_mask(np.asarray(kept))
        return Target(target.box) if target.mask().all() else target

    def close(self) -> None:
        self._page.close()


@contextmanager
def chromium(path: Path | None) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(**launch_options(path))
        except BrowserError as error:
            raise launch_error(error) from None
        with browser:
            yield browser


def launch_options(path: Path | None) -> dict[str, Any]:
    """For the browser at `path`, or else one on the PATH, or else Playwright's own."""
    found = path or next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    return {"executable_path": found, "args": QUIET_FLAGS}


def launch_error(error: BrowserError) -> InputError:
    return InputError(
        f"Cannot start Chromium ({first_line(error)}).\nInstall it, name it with "
        "--chromium, or run: playwright install chromium"
    )


def first_line(error: BrowserError) -> str:
    return error.message.partition("\n")[0]
