from activevision.answer_spaces import Letter
from activevision.task import Task

TASK = Task(
    name="arrow_chain_following",
    category="sequential_traversal",
    rule="",
    answers={3: Letter(10)},
    build=lambda rng, difficulty, answer: None,
    photo="",
)
