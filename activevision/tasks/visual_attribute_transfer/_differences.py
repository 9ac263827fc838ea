"""Counting the pairs that differ between two panels, for any kind of form."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, counted
from activevision.geometry.forms import Forms, first_unlike
from activevision.geometry.packing import pack
from activevision.scene import Ground, Points
from activevision.task import Puzzle
from activevision.tasks._lassos import lassoed, middle
from activevision.tasks.visual_attribute_transfer._panels import Panels, inset, nudge

SUPPLIES = 200  # of fresh forms, each a few dozen
SPARE_SHARE = 0.3  # of the pairs, where partners are shifted: drawn only if there is room


@dataclass(frozen=True)
class Level:
    changes: Count
    pairs: Count  # drawn apart from the answer, so that ink says nothing about it
    forms: Forms
    gap_px: float  # the least Hausdorff distance within a pair that differs
    shift_px: float = 0  # the most that a partner lies off its place, along each axis
    bent: bool = True  # whether partners that differ do so in one part, or are unrelated


def count_changes(
    rng: Generator,
    level: Level,
    answer: int,
    question: str,
    panels: Panels,
    ground: Ground,
    clearance_px: float,
) -> Puzzle[int] | None:
    clearance_px *= panels.zoom
    # Every place gets two versions and room for both, whether or not it shows both. So one panel
    # alone, with its odd bends and its gaps, says nothing about the answer.
    total = level.pairs.draw(rng)
    versions = list(islice(_two_versions(rng, level), total))
    if len(versions) < total:
        return None
    if level.shift_px:
        # A pair is packed as one figure that spans both panels, so that each panel is full.
        across = [panels.to_right + nudge(rng, level.shift_px) for _ in versions]
        footprints = [
            np.vstack([one, one + step, other + step])
            for (one, other), step in zip(versions, across, strict=True)
        ]
        box = inset((*panels.left_box[:2], *panels.right_box[2:]), level.shift_px)
        centres = pack(rng, footprints, box, clearance_px, round(SPARE_SHARE * total))
    else:
        across = [panels.to_right] * total
        centres = pack(rng, [np.vstack(pair) for pair in versions], panels.left_box, clearance_px)
    if centres is None:
        return None

    placed = np.flatnonzero(~np.isnan(centres[:, 0]))
    left, right = [], []
    for index in placed:
        (one, other), centre = versions[index], centres[index]
        left.append(one + centre)
        right.append((other if index < answer else one) + centre + across[index])
    scene = panels.scene(ground, map(level.forms.shape, left + right))
    downwards = np.argsort(centres[:answer, 1])
    marks = [
        mark
        for panel in (left, right)
        for mark in lassoed([panel[index] for index in downwards], panel, clearance_px / 2)
    ]
    places = ([middle(level.forms.shape(form)) for form in side[:answer]] for side in (left, right))
    steps = counted("The pair at {} and {} differs", *places)
    return Puzzle(question, answer, scene, Evidence(tuple(marks), steps))


def _two_versions(rng: Generator, level: Level) -> Iterator[tuple[Points, Points]]:
    """Forms, each with a twin that visibly differs, in either order."""
    forms = level.forms
    for _ in range(SUPPLIES):
        for form in forms.fresh(rng):
            twins = forms.bent(rng, form, level.gap_px) if level.bent else forms.fresh(rng)
            twin = first_unlike(twins, [form], level.gap_px)
            if twin is not None:
                yield (form, twin) if rng.random() < 0.5 else (twin, form)
