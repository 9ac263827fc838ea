from activevision.answer_spaces import Count
from activevision.task import Task

TASK = Task(
    name="contour_difference_spotting",
    category="visual_attribute_transfer",
    rule="",
    answers={3: Count(5, 15)},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
