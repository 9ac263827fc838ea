from activevision.answer_spaces import Subset
from activevision.task import Task

TASK = Task(
    name="signal_difference_spotting",
    category="visual_attribute_transfer",
    rule="",
    answers={3: Subset(10, 1, 6)},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
