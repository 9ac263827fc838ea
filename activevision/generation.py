"""From a seed to an item."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image

from activevision.answer_spaces import AnswerType
from activevision.evidence import Evidence
from activevision.scene import Role, Scene
from activevision.styles import DEFAULT_STYLE, render
from activevision.styles.scaffold import draw_over
from activevision.task import PUBLISHED_DIFFICULTY, Task
from activevision.tasks import get_task
from vqa_harness.core.errors import InputError, whole_number

MAX_ATTEMPTS = 500
MAX_SEED = 2**63 - 1

_HOW_TO_ANSWER: dict[AnswerType, str] = {
    "integer": "one whole number",
    "letter": "one letter",
    "sequence": "the letters in order, separated by commas",
    "pair": "the two letters, joined by a hyphen",
    "set": "the numbers, separated by commas, or the word none",
}


@dataclass(frozen=True)
class FreshItem:
    """A generated item. The first five fields fix all the others.

    `legible_width` is the least width, in pixels, at which its picture can be solved.
    """

    task: str
    seed: int
    index: int
    difficulty: int
    generator_version: int
    question: str
    answer: str
    scene: Scene = field(repr=False)
    evidence: Evidence = field(repr=False)
    legible_width: int = field(default=1, repr=False)

    def render(self, style: str = DEFAULT_STYLE, width: int | None = None) -> Image.Image:
        """Paint the scene as "material" or as "scaffold": at full size, or `width` pixels wide."""
        if width is not None:
            width = whole_number("width", width, 1, self.scene.width)
            if width < self.legible_width:
                raise InputError(
                    f"{self.task} at difficulty {self.difficulty} is illegible at a width of "
                    f"{width}. Use at least {self.legible_width} pixels, or a lower difficulty."
                )
        return render(self.scene, style, width)

    def solution(self, style: str = DEFAULT_STYLE, width: int | None = None) -> Image.Image:
        """The picture with the evidence drawn over it."""
        picture = self.render(style, width)
        marks = replace(self.scene, shapes=self.evidence.marks).at_width(picture.width)
        return draw_over(picture, marks.shapes)


def generate(
    task: str | Task[Any], seed: int, index: int = 0, difficulty: int = PUBLISHED_DIFFICULTY
) -> FreshItem:
    """Make item number `index` of a seed. It is the same in any process and any order."""
    return _make(task, whole_number("seed", seed, 0, MAX_SEED), index, difficulty)


def training_item(task: str | Task[Any], seed: int, index: int, difficulty: int) -> FreshItem:
    """The same for training. Its item's seed is negative, which no test seed can be."""
    return _make(task, training_seed(seed), index, difficulty)


def training_seed(seed: int) -> int:
    return -1 - whole_number("seed", seed, 0, MAX_SEED)


def _make(task: str | Task[Any], seed: int, index: int, difficulty: int) -> FreshItem:
    task = task if isinstance(task, Task) else get_task(task)
    index = whole_number("index", index, 0, MAX_SEED)
    difficulty = task.check_difficulty(difficulty)

    recipe = (task.name, seed, index, difficulty, task.version_at(difficulty))
    rng = np.random.default_rng(int.from_bytes(hashlib.sha256(repr(recipe).encode()).digest()))
    space = task.answers[difficulty]
    # Drawn once, before any layout, so that rejected layouts cannot skew the answers.
    answer = space.draw(rng)
    for _ in range(MAX_ATTEMPTS):
        if puzzle := task.build(rng, difficulty, answer):
            question = (
                f"{puzzle.question}\n\nEnd your reply with your answer between <answer> and "
                f"</answer>: {_HOW_TO_ANSWER[space.answer_type]}."
            )
            scene = _shuffled(puzzle.scene, rng)
            key, legible = space.text(puzzle.answer), task.legible_width(difficulty)
            return FreshItem(
                *recipe, question, key, scene, puzzle.evidence, min(legible, scene.width)
            )
    raise RuntimeError(f"No legible layout in {MAX_ATTEMPTS} attempts for {recipe}.")


def _shuffled(scene: Scene, rng: np.random.Generator) -> Scene:
    """Order shapes by role, and at random within one, so that no order gives an answer away."""
    layers = list(Role)
    shapes = [scene.shapes[i] for i in rng.permutation(len(scene.shapes))]
    return replace(scene, shapes=tuple(sorted(shapes, key=lambda shape: layers.index(shape.role))))
