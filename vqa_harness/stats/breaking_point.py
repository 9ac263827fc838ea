"""The difficulty at which a score falls halfway from perfect to chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vqa_harness.stats.intervals import Z_95, Sample

# In log odds a level: from a flat curve to one that falls within a single level.
SLOPES = (1e-4, 8.0)
STEPS = 400
_BEYOND = np.geomspace(0.02, 2000, 40)
_TRIED_SLOPES, _NARROWINGS = 9, 6


@dataclass(frozen=True)
class Level:
    difficulty: int
    sample: Sample
    chance: float


@dataclass(frozen=True)
class BreakingPoint:
    """A figure below the lowest level is -inf, and one above the highest is inf."""

    value: float
    ci_low: float
    ci_high: float


def breaking_point(levels: Sequence[Level]) -> BreakingPoint | None:
    """The middle of a falling logistic curve from 1 to chance, with its likelihood interval.

    None for fewer than two levels. Nothing is extrapolated.
    """
    if len(levels) < 2:
        return None
    lowest, highest = (pick(level.difficulty for level in levels) for pick in (min, max))
    inside = np.linspace(lowest, highest, STEPS + 1)
    middles = np.concatenate([lowest - _BEYOND[::-1], inside, highest + _BEYOND])
    fits = _best_fits(levels, middles)
    held = np.flatnonzero(fits >= fits.max() - Z_95**2 / 2)
    places = [-math.inf] * len(_BEYOND) + inside.tolist() + [math.inf] * len(_BEYOND)
    # The true ends lie between the last places that fit and the first that do not.
    half_step = (highest - lowest) / STEPS / 2
    low, high = places[held[0]], places[held[-1]]
    low, high = low - half_step * (low > lowest), high + half_step * (high < highest)
    return BreakingPoint(places[fits.argmax()], low, high)


def _best_fits(levels: Sequence[Level], middles: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each middle, the log likelihood at its best slope, found on ever finer grids."""
    difficulty, score, size, chance = np.array(
        [(each.difficulty, each.sample.mean, each.sample.effective, each.chance) for each in levels]
    ).T
    easier_by = (middles[:, None] - difficulty)[:, None, :]
    flattest, steepest = np.log(SLOPES)
    best, reach = np.full(len(middles), (flattest + steepest) / 2), (steepest - flattest) / 2
    for _ in range(_NARROWINGS):
        slopes = np.minimum(best[:, None] + reach * np.linspace(-1, 1, _TRIED_SLOPES), steepest)
        lost = (1 - np.tanh(np.exp(slopes)[:, :, None] * easier_by / 2)) / 2
        wrong = np.clip((1 - chance) * lost, 1e-12, 1 - 1e-12)
        fits = (score * np.log1p(-wrong) + (1 - score) * np.log(wrong)) @ size
        best = slopes[np.arange(len(middles)), fits.argmax(axis=1)]
        reach /= (_TRIED_SLOPES - 1) / 2
    return np.asarray(fits.max(axis=1), dtype=np.float64)
