"""The items that a signature looks at, together and by task."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from vqa_harness.report.content import Column
from vqa_harness.report.runs import Answers, Run

TASK = Column("task", "Task")
READABLE_ONLY = "Replies with no readable answer are left out."

Answered = Mapping[Run, Sequence[Answers]]


def of_type(answered: Answered, answer_type: str) -> Answered:
    """The runs that have a readable answer of this type, with those items."""
    kept = {
        run: [item for item in items if item.answer_type == answer_type and item.readings]
        for run, items in answered.items()
    }
    return {run: items for run, items in kept.items() if items}


def by_task(answered: Answered) -> dict[str, Answered]:
    tasks: dict[str, dict[Run, list[Answers]]] = defaultdict(lambda: defaultdict(list))
    for run, items in answered.items():
        for item in items:
            tasks[item.groups["task"]][run].append(item)
    return dict(tasks)
