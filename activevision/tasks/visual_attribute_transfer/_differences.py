"""Counting the pairs that differ between two panels, for any kind of form."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.evidence import Evidence
from activevision.geometry.forms import Forms, first_unlike
from activevision.geometry.packing import pack
from activevision.scene import Ground, Points, Scene
from activevision.task import Puzzle
from activevision.tasks._lassos import lassoed
from activevision.tasks.visual_attribute_transfer._panels import (
    LEFT_BOX,
    TO_RIGHT_PANEL,
    left_and_right,
)

SUPPLIES = 10  # of fresh forms, each a few dozen


@dataclass(frozen=True)
class Level:
    changes: Count
    pairs: Count  # drawn apart from the answer, so that ink says nothing about it
    forms: Forms
    gap_px: float  # the least Hausdorff distance within a pair that differs


def count_changes(
    rng: Generator, level: Level, answer: int, question: str, ground: Ground, clearance_px: float
) -> Puzzle[int] | None:
    # Every place gets two versions and room for both, whether or not it shows both. So one panel
    # alone, with its odd bends and its gaps, says nothing about the answer.
    total = level.pairs.draw(rng)
    versions = list(islice(_two_versions(rng, level), total))
    if len(versions) < total:
        return None
    footprints = [np.vstack(pair) for pair in versions]
    centres = pack(rng, footprints, LEFT_BOX, clearance_px)
    if centres is None:
        return None

    left, right = [], []
    for index, ((one, other), centre) in enumerate(zip(versions, centres, strict=True)):
        left.append(one + centre)
        right.append((other if index < answer else one) + centre + TO_RIGHT_PANEL)
    scene = Scene(ground, (*map(level.forms.shape, left + right), *left_and_right()))
    downwards = np.argsort(centres[:answer, 1])
    marks = [
        mark
        for panel in (left, right)
        for mark in lassoed([panel[index] for index in downwards], panel, clearance_px / 2)
    ]
    return Puzzle(question, answer, scene, Evidence(tuple(marks)))


def _two_versions(rng: Generator, level: Level) -> Iterator[tuple[Points, Points]]:
    """Forms, each with a visibly bent twin, in either order."""
    for _ in range(SUPPLIES):
        for form in level.forms.fresh(rng):
            twin = first_unlike(level.forms.bent(rng, form, level.gap_px), [form], level.gap_px)
            if twin is not None:
                yield (form, twin) if rng.random() < 0.5 else (twin, form)
