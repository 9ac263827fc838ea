from activevision.answer_spaces import Walk
from activevision.task import Task

TASK = Task(
    name="color_zone_sequencing",
    category="sequential_traversal",
    rule="",
    answers={3: Walk("ABCDEFGHIJ", 11, 13, "apart")},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
