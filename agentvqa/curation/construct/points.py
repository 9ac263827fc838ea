"""Points by rule: one well inside the target, and wrong ones on its neighbours or just off it."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from agentvqa.curation.episodes.episode import Episode, element_at
from vqa_harness.core.target import Target
from vqa_harness.core.views import Point, points_in

Pixel = tuple[int, int]

# A near miss stays this share of the picture's longer side off the target. That is plain to see,
# and far more than the rounding of any coordinate view.
CLEARANCE_SHARE = 0.012
MIN_CLEARANCE_PX = 4
# In clearances: how far off a near miss may be, and how close two options may be.
NEAR_MISS_REACH = 3
OPTION_SPACING = 2
NEIGHBOURS = 8
POINTS_A_REGION = 6
ON_NEIGHBOUR_SHARE = 0.65
TRIES = 60


@dataclass(frozen=True)
class _Region:
    target: Target

    @cached_property
    def _mask(self) -> NDArray[np.bool_]:
        return self.target.mask()

    @cached_property
    def _core(self) -> NDArray[np.intp]:
        """The pixels at least half as deep in the mask as its deepest."""
        depth = np.asarray(distance_transform_edt(np.pad(self._mask, 1)))[1:-1, 1:-1]
        return np.argwhere(depth >= depth.max() / 2)

    def difference(self, other: "_Region") -> float:
        """The distance to another region, which counts for more if that has another size."""
        mine, its = (np.reshape(region.target.box, (2, 2)) for region in (self, other))
        unlikeness = np.abs(np.log(np.diff(mine, axis=0) / np.diff(its, axis=0))).sum()
        return math.dist(mine.mean(axis=0), its.mean(axis=0)) * (1 + float(unlikeness))

    def inner(self, rng: random.Random) -> Pixel:
        left, top, right, bottom = self.target.box
        if self.target.runs is None:
            across, down = rng.uniform(0.25, 0.75), rng.uniform(0.3, 0.7)
            return left + int(across * (right - left)), top + int(down * (bottom - top))
        row, column = self._core[rng.randrange(len(self._core))]
        return left + int(column), top + int(row)

    def is_within(self, reach: int, point: Point) -> bool:
        left, top, right, bottom = self.target.box
        x, y = int(point[0]), int(point[1])
        if not (left - reach <= x < right + reach and top - reach <= y < bottom + reach):
            return False
        rows = slice(max(0, y - top - reach), y - top + reach + 1)
        columns = slice(max(0, x - left - reach), x - left + reach + 1)
        return self.target.runs is None or bool(self._mask[rows, columns].any())

    def near_miss(self, clearance: int, rng: random.Random) -> Pixel:
        """Walk out from inside until the region is some clearances behind."""
        (x, y), angle = self.inner(rng), rng.uniform(0, 2 * math.pi)
        reach = rng.randint(clearance, NEAR_MISS_REACH * clearance)
        point, steps = (x, y), 0
        while self.is_within(reach, point):
            steps += max(1, clearance // 2)
            point = round(x + steps * math.cos(angle)), round(y + steps * math.sin(angle))
        return point


class PointSampler:
    """Draws the points of one episode's options."""

    def __init__(self, episode: Episode, target: Target, rng: random.Random) -> None:
        self._episode, self._rng, self._target = episode, rng, _Region(target)
        longer = max(episode.width, episode.height)
        self._clearance = max(MIN_CLEARANCE_PX, round(CLEARANCE_SHARE * longer))
        self._right = [self._target]
        for action in episode.acceptable:
            regions = (
                [action.target] if action.target else map(self._around, points_in(action.text))
            )
            self._right += map(_Region, regions)
        self._on_target = [self._target.inner(rng) for _ in range(POINTS_A_REGION)]
        self._target_misses = self._misses(self._target)
        self._neighbours = self._nearest_neighbours()

    def right(self) -> Pixel:
        return self._rng.choice(self._on_target)

    def is_wrong(self, point: Point) -> bool:
        """Whether a point is in the picture and visibly off everything that is right."""
        return self._is_clear(point, self._clearance // 2)

    def wrong(self, count: int, taken: Sequence[Point], near_misses: bool = True) -> list[Pixel]:
        """Up to so many wrong points, apart from each other and from those taken.

        Without `near_misses`, there are none until the neighbours run out.
        """
        rng, chosen = self._rng, list[Pixel]()
        unused = rng.sample(self._neighbours, len(self._neighbours))
        # Neighbours get near misses too, or a close pair of options would mark the right one.
        misses = [self._target_misses]
        # Among near misses alone, the right point would be the only one that is on anything.
        misses_left = count // 2 if near_misses else 0
        for _ in range(TRIES):
            if len(chosen) == count:
                break
            if unused and (misses_left <= 0 or rng.random() < ON_NEIGHBOUR_SHARE):
                pool, its_misses = unused.pop()
                misses.append(its_misses)
            else:
                pool, misses_left = rng.choice(misses), misses_left - 1
            if pool:
                point = rng.choice(pool)
                gaps = (math.dist(point, other) for other in (*taken, *chosen))
                chosen += [point] if min(gaps) >= OPTION_SPACING * self._clearance else []
        return chosen

    def _nearest_neighbours(self) -> list[tuple[list[Pixel], list[Pixel]]]:
        """For each, points on it and near misses of it. Empty places make up for too few."""
        regions = [_Region(e.target) for e in self._episode.elements if e.target]
        regions.sort(key=self._target.difference)
        found = self._usable(regions)
        if len(found) < NEIGHBOURS // 2:
            found += self._usable([self._shifted() for _ in range(TRIES)])
        return found[:NEIGHBOURS]

    def _usable(self, regions: Sequence[_Region]) -> list[tuple[list[Pixel], list[Pixel]]]:
        usable = []
        for region in regions:
            points = [region.inner(self._rng) for _ in range(POINTS_A_REGION)]
            if on := list(filter(self.is_wrong, points)):
                usable.append((on, self._misses(region)))
            if len(usable) == NEIGHBOURS:
                break
        return usable

    def _misses(self, region: _Region) -> list[Pixel]:
        points = [region.near_miss(self._clearance, self._rng) for _ in range(2 * POINTS_A_REGION)]
        return [point for point in points if self._is_clear(point, self._clearance)]

    def _is_clear(self, point: Point, reach: int) -> bool:
        # At the very edge, rounding to a coordinate view could push a point out of the picture.
        edge, (x, y) = self._clearance // 2, point
        return (
            edge <= x < self._episode.width - edge
            and edge <= y < self._episode.height - edge
            and not any(region.is_within(reach, point) for region in self._right)
        )

    def _shifted(self) -> _Region:
        """A place like the target's, a little way off."""
        left, top, right, bottom = self._target.target.box
        angle, far = self._rng.uniform(0, 2 * math.pi), self._rng.uniform(1, 2.5)
        gap = NEAR_MISS_REACH * self._clearance
        dx = round(far * (right - left + gap) * math.cos(angle))
        dy = round(far * (bottom - top + gap) * math.sin(angle))
        return _Region(Target((left + dx, top + dy, right + dx, bottom + dy)))

    def _around(self, point: Point) -> Target:
        """What an acceptable point stands for: its element, or a place as large as the target."""
        left, top, right, bottom = self._target.target.box
        x, y, width, height = int(point[0]), int(point[1]), right - left, bottom - top
        return element_at(self._episode, point) or Target(
            (x - width, y - height, x + width, y + height)
        )
