from activevision.answer_spaces import Subset
from activevision.task import Task

TASK = Task(
    name="field_difference_spotting",
    category="visual_attribute_transfer",
    rule="",
    answers={3: Subset(15, 1, 7)},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
