from activevision.answer_spaces import Count
from activevision.task import Task

TASK = Task(
    name="connected_component_counting",
    category="distributed_scanning",
    rule="",
    answers={3: Count(10, 20)},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
