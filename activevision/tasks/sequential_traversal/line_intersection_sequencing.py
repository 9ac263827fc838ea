from activevision.answer_spaces import Walk
from activevision.task import Task

TASK = Task(
    name="line_intersection_sequencing",
    category="sequential_traversal",
    rule="",
    answers={3: Walk("ABCD", 9, 11, "anywhere")},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
