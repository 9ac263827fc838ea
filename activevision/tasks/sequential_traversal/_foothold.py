"""Level 0 is laid out small and then enlarged, so every line, letter and clearance is doubled."""

from collections.abc import Callable
from dataclasses import replace

from numpy.random import Generator

from activevision.evidence import Evidence, Step
from activevision.scene import Scene
from activevision.task import A, Puzzle, canvas

ZOOM = 2


def layout_size(difficulty: int) -> tuple[int, int]:
    """The width and height on which a level is laid out."""
    width, height = canvas(difficulty)
    return (width, height) if difficulty else (width // ZOOM, height // ZOOM)


def with_foothold(
    build: Callable[[Generator, int, A], Puzzle[A] | None],
) -> Callable[[Generator, int, A], Puzzle[A] | None]:
    """A task's `build`, with its level 0 enlarged to fill the canvas."""

    def enlarging(rng: Generator, difficulty: int, answer: A) -> Puzzle[A] | None:
        puzzle = build(rng, difficulty, answer)
        if puzzle is None or difficulty:
            return puzzle
        shapes = tuple(shape.scaled(ZOOM) for shape in puzzle.scene.shapes)
        marks = tuple(mark.scaled(ZOOM) for mark in puzzle.evidence.marks)
        steps = tuple(
            Step(step.text, tuple((ZOOM * x, ZOOM * y) for x, y in step.places))
            for step in puzzle.evidence.steps
        )
        scene = Scene(puzzle.scene.ground, shapes, *canvas(difficulty))
        return replace(puzzle, scene=scene, evidence=Evidence(marks, steps))

    return enlarging
