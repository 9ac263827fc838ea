"""One Chromium for all the episodes in flight.

Playwright's objects belong to one thread, so they live on an event loop that any thread can use.
"""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import Browser, Page, Playwright, async_playwright
from playwright.async_api import Error as BrowserError

from agentvqa.curation.collect.tabs import launch_error, launch_options
from vqa_harness.core.views import Size

T = TypeVar("T")

# A browser that hangs is a crashed environment.
TIMEOUT_S = 120


class SharedBrowser:
    """It starts with the first page, and again if it has crashed."""

    def __init__(self, executable: Path | None, size: Size, scale: int) -> None:
        self._executable, self._size, self._scale = executable, size, scale
        self._loop, self._starting = asyncio.new_event_loop(), asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._idle: list[Page] = []
        self._is_closed = False
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        async def while_open() -> T:
            if self._is_closed:
                work.close()
                raise BrowserError("The browser has been closed.")
            return await work

        return asyncio.run_coroutine_threadsafe(while_open(), self._loop).result(TIMEOUT_S)

    def take_page(self) -> Page:
        return self.run(self._page())

    def give_back(self, page: Page) -> None:
        """A new page takes far longer than loading a task into an old one."""
        self._idle.append(page)

    def close(self) -> None:
        """The loop lives on, so that a thread which still plays gets an error and not a wait."""
        self.run(self._close())

    async def _page(self) -> Page:
        while self._idle:
            if not (page := self._idle.pop()).is_closed():
                return page
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                self._playwright = self._playwright or await async_playwright().start()
                try:
                    # After Ctrl-C it must stay until the replies in flight are played.
                    self._browser = await self._playwright.chromium.launch(
                        **launch_options(self._executable), handle_sigint=False
                    )
                except BrowserError as error:
                    raise launch_error(error) from None
        page = await self._browser.new_page(
            viewport={"width": self._size[0], "height": self._size[1]},
            device_scale_factor=self._scale,
        )
        page.on("crash", lambda crashed: crashed.close())
        return page

    async def _close(self) -> None:
        self._is_closed = True
        async with self._starting:
            if self._browser:
                with suppress(Exception):  # It may have gone already.
                    await self._browser.close()
            if self._playwright:
                await self._playwright.stop()
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
