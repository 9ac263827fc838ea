from activevision.answer_spaces import Count
from activevision.task import Task

TASK = Task(
    name="singleton_shape_counting",
    category="distributed_scanning",
    rule="",
    answers={3: Count(1, 10)},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
