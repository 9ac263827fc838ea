from activevision.answer_spaces import Walk
from activevision.task import Task

TASK = Task(
    name="traversal_point_ordering",
    category="sequential_traversal",
    rule="",
    answers={3: Walk("ABCDEFGHIJKL", 6, 6, "nowhere")},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
