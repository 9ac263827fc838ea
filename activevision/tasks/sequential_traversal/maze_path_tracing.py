from activevision.answer_spaces import Pair
from activevision.task import Task

TASK = Task(
    name="maze_path_tracing",
    category="sequential_traversal",
    rule="",
    answers={3: Pair(8)},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
