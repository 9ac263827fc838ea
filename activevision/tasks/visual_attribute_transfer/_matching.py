"""Counting the copies of a template among near misses, for any kind of form."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, pairwise

import numpy as np
from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, counted
from activevision.geometry.forms import ANYWHERE, TRIES, Forms, Span, first_unlike
from activevision.geometry.packing import pack
from activevision.geometry.transforms import mirrored, turned
from activevision.scene import Ground, Points
from activevision.task import Puzzle
from activevision.tasks._lassos import lassoed, middle
from activevision.tasks.visual_attribute_transfer._panels import Panels

MIN_TURN_DEG = 30
MIRRORED_SHARE = 0.5
MAX_REPEATS = 2
MAX_DISTINCT = 120  # near misses at a dense level; a larger field repeats them
SPARE_SHARE = 0.35  # of a dense level's figures: near misses that are drawn only if there is room
STRETCHES = list(pairwise(np.linspace(0, 1, 9)))  # of the template, to be bent in turn


@dataclass(frozen=True)
class Level:
    copies: Count
    total: Count  # drawn apart from the answer, so that ink says nothing about it
    forms: Forms
    gap_px: float  # the least Hausdorff distance from the template to anything but a copy
    posed: int  # how many are the template turned or mirrored
    bent: bool = True  # whether the rest are the template with one part changed, or unrelated
    dense: bool = False  # whether near misses fill the field, and change every stretch in turn


def count_copies(
    rng: Generator,
    level: Level,
    answer: int,
    question: str,
    panels: Panels,
    ground: Ground,
    clearance_px: float,
) -> Puzzle[int] | None:
    clearance_px *= panels.zoom
    template = next((form for form in level.forms.fresh(rng) if _suits(rng, level, form)), None)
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
    spare = round(SPARE_SHARE * len(figures)) if level.dense else 0
    centres = pack(rng, figures, panels.right_box, clearance_px, spare)
    if centres is None:
        return None

    placed = [figure + centre for figure, centre in zip(figures, centres, strict=True)]
    placed = [figure for figure in placed if not np.isnan(figure).any()]
    shown = template - (template.min(0) + template.max(0)) / 2 + panels.left_centre
    scene = panels.scene(ground, map(level.forms.shape, [shown, *placed]))
    copies = sorted(placed[:answer], key=lambda copy: copy[0, 1])
    steps = counted("A copy at {}", [middle(level.forms.shape(copy)) for copy in copies])
    evidence = Evidence(tuple(lassoed(copies, placed, clearance_px / 2)), steps)
    return Puzzle(question, answer, scene, evidence)


def _suits(rng: Generator, level: Level, template: Points) -> bool:
    """Most forms bend well in only a few places, which would be the only ones to check."""
    return not level.dense or all(
        first_unlike(level.forms.bent(rng, template, level.gap_px, span), [template], level.gap_px)
        is not None
        for span in STRETCHES
    )


def _distractors(
    rng: Generator, level: Level, template: Points, rest: int
) -> Iterator[tuple[int, Iterator[Points]]]:
    """How often to repeat each distractor, and the candidates for it."""
    for _ in range(level.posed):
        yield 1, _poses(rng, template)
    if level.dense:
        # No near miss is common enough to be known at a glance by the one place where it differs.
        spans = cycle(rng.permutation(STRETCHES).tolist())
        repeats = math.ceil(rest / MAX_DISTINCT)
        for made in range(0, rest, repeats):
            yield min(repeats, rest - made), _bent_at(rng, level, template, next(spans))
        return
    # One is as common as the template might be, so that the commonest form is no answer.
    repeats = level.copies.draw(rng)
    while rest > 0:
        forms = level.forms
        candidates = forms.bent(rng, template, level.gap_px) if level.bent else forms.fresh(rng)
        yield min(repeats, rest), candidates
        rest -= repeats
        repeats = int(rng.integers(1, MAX_REPEATS + 1))


def _bent_at(rng: Generator, level: Level, template: Points, span: Span) -> Iterator[Points]:
    """Bends within the span, and elsewhere if it proves stubborn."""
    for where in (span, span, span, ANYWHERE, ANYWHERE):
        yield from level.forms.bent(rng, template, level.gap_px, where)


def _poses(rng: Generator, template: Points) -> Iterator[Points]:
    for _ in range(TRIES):
        if rng.random() < MIRRORED_SHARE:
            yield turned(mirrored(template), np.pi / 2 * rng.integers(4))
        else:
            yield turned(template, np.radians(rng.uniform(MIN_TURN_DEG, 360 - MIN_TURN_DEG)))
