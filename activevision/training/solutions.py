"""An item's worked solution, as the text of a reply."""

from activevision.evidence import Evidence, Step
from activevision.generation import FreshItem
from activevision.scene import Label
from vqa_harness.core.views import Size, View


def worked_solution(item: FreshItem, view: View, sent: Size) -> str:
    """Numbered steps and then the answer tag, for a model that gets the picture at `sent`."""
    size = item.scene.width, item.scene.height
    lines = [
        f"{number}. {step.text.format(*(view.write(place, size, sent) for place in step.places))}"
        for number, step in enumerate(_steps(item.evidence), 1)
    ]
    return "\n".join([*lines, f"<answer>{item.answer}</answer>"])


def _steps(evidence: Evidence) -> tuple[Step, ...]:
    """An added task may have no steps, and then its tags show what it found."""
    tags = (mark for mark in evidence.marks if isinstance(mark, Label))
    return evidence.steps or tuple(Step.at("At {}", tag.centre) for tag in tags)
