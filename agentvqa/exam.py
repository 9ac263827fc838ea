"""AgentVQA as an exam for people."""

from string import ascii_uppercase

from agentvqa.data.records import Record
from agentvqa.prompting.item_view import item_view
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.web.item_view import ItemView


class AgentVQAExaminer:
    def show(self, record: Record, solved: bool = False) -> ItemView:
        return item_view(record, with_target=solved)

    def hint(self, item: Item) -> str:
        return "Press an option's letter, or click it."

    def parse_answer(self, item: Item, typed: str) -> str:
        if typed not in list(ascii_uppercase[: len(item.options)]):
            raise InputError(self.hint(item))
        return typed

    def practice(self, record: Record) -> None:
        """Choosing among options needs none."""


EXAMINER = AgentVQAExaminer()
