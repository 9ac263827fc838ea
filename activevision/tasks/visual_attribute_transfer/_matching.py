"""Counting the copies of a template among near misses, for any kind of form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.evidence import Evidence
from activevision.geometry.forms import TRIES, Forms, first_unlike
from activevision.geometry.packing import pack
from activevision.geometry.transforms import mirrored, turned
from activevision.scene import Ground, Points, Scene
from activevision.task import Puzzle
from activevision.tasks._lassos import lassoed
from activevision.tasks.visual_attribute_transfer._panels import (
    FIELD_BOX,
    TEMPLATE_CENTRE,
    template_and_field,
)

MIN_TURN_DEG = 30
MIRRORED_SHARE = 0.5
MAX_REPEATS = 2


@dataclass(frozen=True)
class Level:
    copies: Count
    total: Count  # drawn apart from the answer, so that ink says nothing about it
    forms: Forms
    gap_px: float  # the least Hausdorff distance from the template to anything but a copy
    posed: int  # how many are the template turned or mirrored
    bent: bool = True  # whether the rest are the template with one part changed, or unrelated


def count_copies(
    rng: Generator, level: Level, answer: int, question: str, ground: Ground, clearance_px: float
) -> Puzzle[int] | None:
    template = next(level.forms.fresh(rng), None)
    if template is None:
        return None
    # Near misses make up what the copies leave, so counting all that face the right way is no use.
    rest = level.total.draw(rng) - level.posed - answer
    figures = [template] * answer
    for repeats, candidates in _distractors(rng, level, template, rest):
        distractor = first_unlike(candidates, [template], level.gap_px)
        if distractor is None:
            return None
        figures += [distractor] * repeats
    centres = pack(rng, figures, FIELD_BOX, clearance_px)
    if centres is None:
        return None

    placed = [figure + centre for figure, centre in zip(figures, centres, strict=True)]
    shown = template - (template.min(0) + template.max(0)) / 2 + TEMPLATE_CENTRE
    scene = Scene(ground, (*map(level.forms.shape, [shown, *placed]), *template_and_field()))
    copies = sorted(placed[:answer], key=lambda copy: copy[0, 1])
    evidence = Evidence(tuple(lassoed(copies, placed, clearance_px / 2)))
    return Puzzle(question, answer, scene, evidence)


def _distractors(
    rng: Generator, level: Level, template: Points, rest: int
) -> Iterator[tuple[int, Iterator[Points]]]:
    """How often to repeat each distractor, and the candidates for it."""
    for _ in range(level.posed):
        yield 1, _poses(rng, template)
    # One is as common as the template might be, so that the commonest form is no answer.
    repeats = level.copies.draw(rng)
    while rest > 0:
        forms = level.forms
        candidates = forms.bent(rng, template, level.gap_px) if level.bent else forms.fresh(rng)
        yield min(repeats, rest), candidates
        rest -= repeats
        repeats = int(rng.integers(1, MAX_REPEATS + 1))


def _poses(rng: Generator, template: Points) -> Iterator[Points]:
    for _ in range(TRIES):
        if rng.random() < MIRRORED_SHARE:
            yield turned(mirrored(template), np.pi / 2 * rng.integers(4))
        else:
            yield turned(template, np.radians(rng.uniform(MIN_TURN_DEG, 360 - MIN_TURN_DEG)))
