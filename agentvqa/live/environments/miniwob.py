"""MiniWoB++ tasks, from the `miniwob` package's own pages."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from agentvqa.live.environments.browser import SharedBrowser
from agentvqa.scoring.actions import Action
from vqa_harness.core.target import Target
from vqa_harness.media import pictures

WIDTH, HEIGHT = 160, 210
# The page is too small to read at one pixel for each of its own.
SCALE = 3
_BEGIN = Path(__file__).with_name("miniwob_page.js").read_text(encoding="utf-8")
_SELECT = "() => (document.activeElement.select?.(), document.activeElement.type)"


def open_browser(executable: Path | None = None) -> SharedBrowser:
    return SharedBrowser(executable, (WIDTH, HEIGHT), SCALE)


class MiniWob:
    verbs = ("click", "type")
    instructions = (
        "This page takes only clicks and typing. To fill a text field, click it, and in the next "
        "step type the whole text, which replaces what the field holds."
    )

    def __init__(self, browser: SharedBrowser, task: str) -> None:
        # Importing the package would import Selenium.
        package = importlib.util.find_spec("miniwob")
        assert package and package.origin
        self._url = (Path(package.origin).parent / "html" / "miniwob" / f"{task}.html").as_uri()
        self._task, self._browser, self._run = task, browser, browser.run
        self._page = browser.take_page()

    def reset(self, *, seed: int) -> tuple[None, dict[str, Any]]:
        self._run(self._page.goto(self._url))
        self._state = self._run(self._page.evaluate(_BEGIN, [self._task, seed]))
        return None, {"goal": self._state["goal"]}

    def step(self, action: Action) -> tuple[None, float, bool, bool, dict[str, Any]]:
        self._state = self._run(self._act(action))
        reward = self._state["reward"]
        # Some tasks give part of the reward for a part of the work.
        return None, reward, self._state["done"], False, {"success": reward == 1}

    async def _act(self, action: Action) -> Any:
        page = self._page
        if action.verb == "click" and action.point:
            await page.mouse.click(action.point[0] // SCALE, action.point[1] // SCALE)
            # So that the picture does not depend on where the pointer rests.
            await page.mouse.move(0, 0)
        elif await page.evaluate(_SELECT) in ("text", "password"):
            await page.keyboard.insert_text(action.text.removesuffix("\n"))
        return await page.evaluate("episodeState()")

    def render(self) -> Image.Image:
        return pictures.decode(self._run(self._page.screenshot(caret="initial")))

    def expert(self) -> list[Action | tuple[Action, Target]]:
        found: list[Action | tuple[Action, Target]] = []
        for right in self._state["right"]:
            if "text" in right:
                found.append(Action("type", text=right["text"]))
            elif target := _region(right["on"], right["off"]):
                found.append((Action("click"), target))
        return found

    def elements(self) -> list[Target]:
        return list(filter(None, (_region([box]) for box in self._state["elements"])))

    def close(self) -> None:
        self._browser.give_back(self._page)


def _region(on: Sequence[list[int]], off: Sequence[list[int]] = ()) -> Target | None:
    """The screenshot's pixels that lie in some boxes of the page, and not in others."""
    mask = np.zeros((HEIGHT * SCALE, WIDTH * SCALE), dtype=bool)
    for boxes, value in ((on, True), (off, False)):
        for box in boxes:
            left, top, right, bottom = (max(side * SCALE, 0) for side in box)
            mask[top:bottom, left:right] = value
    if not mask.any():
        return None
    target = Target.from_mask(mask)
    return Target(target.box) if target.mask().all() else target
