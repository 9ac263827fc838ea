"""Blobs and strokes to compare, and their near misses.

A form is a curve around the origin. All forms of one kind have the same area and length, so that
neither tells a twin from a near miss.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import pdist

from activevision.geometry.complex_plane import Complex, as_complex, as_points
from activevision.geometry.likeness import differ_by
from activevision.geometry.outlines import circle, fourier_outline
from activevision.scene import BLACK, Area, Colour, Line, Points, Role

TRIES = 60
POINT_SPACING_PX = 3.0

Span = tuple[float, float]  # a stretch of a form, from 0 at its start to 1 at its end
ANYWHERE: Span = (0, 1)

BLOB_PERIMETER_RATIO = 1.27  # to that of a circle with the same area
BLOB_PERIMETER_TOLERANCE = 0.002
BLOB_RADIUS_RATIOS = (0.5, 1.6)  # of the narrowest waist and the longest lobe
BLOB_MAX_REGAIN = 0.15  # how much the rest of a bent blob may change to keep its perimeter
BLOB_MIN_BEND_RATIO = 0.08  # the tightest bend's radius, like those above, over the blob's

STROKE_MIN_BEND_RATIO = 0.06  # the tightest bend's radius over the stroke's length
STROKE_MIN_FOLD_RATIO = 0.6  # straight distance over distance along it, for parts that fold back
STROKE_FOLD_SPAN = 0.3  # the share of its length beyond which parts need move no further apart


class Forms(Protocol):
    """A kind of form. Candidates come a bounded number at a time."""

    def fresh(self, rng: Generator) -> Iterator[Points]:
        """Unrelated forms."""

    def bent(
        self, rng: Generator, form: Points, gap_px: float, span: Span = ANYWHERE
    ) -> Iterator[Points]:
        """The form with one part, centred in `span`, changed by a little more than `gap_px`."""

    def shape(self, points: Points) -> Area | Line: ...


def first_unlike(
    candidates: Iterable[Points], others: Iterable[Points], gap_px: float
) -> Points | None:
    """The first candidate that differs from all the others by `gap_px`."""
    others = list(others)
    return next((c for c in candidates if all(differ_by(c, o, gap_px) for o in others)), None)


@dataclass(frozen=True)
class Blobs:
    """Fourier outlines with the area of a circle of `radius_px`."""

    radius_px: float
    role: Role
    colour: Colour = BLACK

    def fresh(self, rng: Generator) -> Iterator[Points]:
        # Equal angles make longer steps on a lobe's flanks than on average.
        count = round(1.2 * 2 * np.pi * self.radius_px * BLOB_PERIMETER_RATIO / POINT_SPACING_PX)
        rays = as_complex(circle((0, 0), 1, count))
        for _ in range(TRIES // 3):
            outlines = [fourier_outline(rng, 1, count=count) for _ in range(3)]
            yield from self._evened(np.log(np.linalg.norm(outlines, axis=2)), rays, np.inf)

    def bent(
        self, rng: Generator, form: Points, gap_px: float, span: Span = ANYWHERE
    ) -> Iterator[Points]:
        start, stop = 2 * np.pi * np.array(span)
        outline = as_complex(form)
        radii = np.abs(outline)
        rays = outline / radii
        for _ in range(TRIES // 10):
            where, width, height = rng.uniform((start, 0.2, 2.4), (stop, 0.36, 3.2), (16, 3)).T
            offsets = np.angle(rays * np.exp(-1j * where[:, None])) / width[:, None]
            swell = rng.choice([-gap_px, gap_px], len(height)) * height
            changed = np.maximum(radii + swell[:, None] * np.exp(-(offsets**2) / 2), 1)
            yield from self._evened(np.log(changed), rays, BLOB_MAX_REGAIN)

    def shape(self, points: Points) -> Area:
        return Area(self.role, points, self.colour)

    def _evened(self, profiles: Points, rays: Complex, max_regain: float) -> Iterator[Points]:
        """Deepen or flatten each row of log radii until it has the common perimeter and area."""
        gains = np.ones((len(profiles), 1))
        onward = np.roll(np.arange(len(rays)), -1)
        for _ in range(4):
            outlines = np.exp(gains * profiles) * rays
            following = outlines[:, onward]
            areas = np.abs((outlines.conj() * following).imag.sum(1, keepdims=True)) / 2
            radii = np.sqrt(areas / np.pi)
            ratios = np.abs(following - outlines).sum(1, keepdims=True) / (2 * np.pi * radii)
            # A perimeter's excess over the circle's grows a little slower than the gain squared.
            gains *= ((BLOB_PERIMETER_RATIO - 1) / (ratios - 1)) ** 0.6
        outlines /= radii
        steps = outlines[:, onward] - outlines
        bends = np.abs(np.angle(steps[:, onward] / steps)) / np.abs(steps)
        good = (
            (np.abs(gains[:, 0] - 1) <= max_regain)
            & (np.abs(ratios[:, 0] / BLOB_PERIMETER_RATIO - 1) <= BLOB_PERIMETER_TOLERANCE)
            & (np.abs(outlines).min(1) >= BLOB_RADIUS_RATIOS[0])
            & (np.abs(outlines).max(1) <= BLOB_RADIUS_RATIOS[1])
            & (bends.max(1) <= 1 / BLOB_MIN_BEND_RATIO)
        )
        return (as_points(self.radius_px * outline) for outline in outlines[good])


@dataclass(frozen=True)
class Strokes:
    """Open curves of one length, whose heading is a sum of random harmonics."""

    length_px: float
    width_px: float

    def fresh(self, rng: Generator) -> Iterator[Points]:
        along = np.linspace(0, 1, round(self.length_px / POINT_SPACING_PX))
        orders = np.arange(1, 6)
        for _ in range(TRIES):
            amplitudes = rng.uniform(0.3, 1, len(orders)) / np.sqrt(orders)
            phases = rng.uniform(0, 2 * np.pi, len(orders))
            waves = np.cos(np.pi * np.outer(along, orders) + phases) @ amplitudes
            swing, heading = rng.uniform((0.65, 0), (0.95, 2 * np.pi))
            yield from self._walked(heading + swing * waves / waves.std())

    def bent(
        self, rng: Generator, form: Points, gap_px: float, span: Span = ANYWHERE
    ) -> Iterator[Points]:
        start, stop = np.interp(span, ANYWHERE, (0.05, 0.95))
        headings = np.unwrap(np.angle(np.diff(as_complex(form))))
        along = np.linspace(0, self.length_px, len(headings))
        for _ in range(2 * TRIES):
            where, width = self.length_px * rng.uniform((start, 0.07), (stop, 0.13))
            offsets = (along - where) / width
            # An even change of heading makes a step in the stroke, and an odd one a hump.
            change = np.exp(-(offsets**2) / 2) * np.cos(offsets + rng.uniform(0, 2 * np.pi))
            sideways = np.ptp(np.cumsum(change)) * along[1]
            yield from self._walked(headings + change * rng.uniform(2.4, 3.4) * gap_px / sideways)

    def shape(self, points: Points) -> Line:
        return Line(Role.TWIG, points, self.width_px)

    def _walked(self, headings: Points) -> Iterator[Points]:
        """The stroke with these headings, unless it kinks or comes close to itself."""
        step = self.length_px / len(headings)
        if np.abs(np.diff(headings)).max() > step / (STROKE_MIN_BEND_RATIO * self.length_px):
            return
        stroke = as_points(np.concatenate([[0], np.cumsum(step * np.exp(1j * headings))]))
        along = np.minimum(
            pdist(step * np.arange(len(stroke))[:, None]), STROKE_FOLD_SPAN * self.length_px
        )
        if (pdist(stroke) >= STROKE_MIN_FOLD_RATIO * along).all():
            yield stroke - stroke.mean(0)
