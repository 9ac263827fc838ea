"""What the exam needs of a benchmark, beyond what a run does."""

from typing import Protocol, TypeVar

from vqa_harness.core.item import Item
from vqa_harness.web.item_view import ItemView

R = TypeVar("R")


class Examiner(Protocol[R]):
    def show(self, record: R, solved: bool = False) -> ItemView:
        """The item for a person. Only when `solved` may it show where the answer lies."""

    def hint(self, item: Item) -> str:
        """How to give an answer. It depends on the answer's type, never on the answer."""

    def tidy(self, item: Item, typed: str) -> str:
        """What a person typed, as an answer. Raises `InputError` if it is not of the right form."""

    def practice(self, record: R) -> R | None:
        """An item of the same source or task that is not in the exam, if people need one."""
