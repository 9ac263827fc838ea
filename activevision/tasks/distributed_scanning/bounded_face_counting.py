from activevision.answer_spaces import Count
from activevision.task import Task

TASK = Task(
    name="bounded_face_counting",
    category="distributed_scanning",
    rule="",
    answers={3: Count(5, 15)},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
