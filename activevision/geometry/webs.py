"""Dots linked by curves that never cross, and the near misses that can be cut into them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import Delaunay, KDTree

from activevision.geometry.scatter import Box, scatter
from activevision.scene import Points

MIN_FORK_ANGLE_DEG = 45
MAX_LINK_SPACINGS = 2.8
EVEN_SPACINGS = 1.4
EVENING_ROUNDS = 12
CURVE_POINTS = 20
CURVES_PER_LINK = 2


@dataclass(frozen=True)
class Web:
    """Links that can all be drawn together. Curve `i` runs between the two dots `ends[i]`."""

    dots: Points
    ends: list[tuple[int, int]]
    curves: Points


def spin_web(
    rng: Generator, count: int, box: Box, clearance_px: float, bow: float, even: bool = False
) -> Web | None:
    """Scatter dots over a box, and link as many neighbours as will fit, in random order.

    A curve strays from its chord by up to `bow` of its length. It stays in the box, and keeps
    `clearance_px` from other dots and curves, except where two curves fork from one dot.
    Dots that are spread `even`ly leave so much room that one curve a link is enough to try.
    """
    spacing_px = np.sqrt(0.5 * (box[2] - box[0]) * (box[3] - box[1]) / count)
    dots = scatter(rng, count, box, spacing_px)
    if dots is None:
        return None
    if even:
        dots = _pushed_apart(dots, box, EVEN_SPACINGS * spacing_px)
    starts, neighbours = Delaunay(dots).vertex_neighbor_vertices
    ends = np.column_stack([np.repeat(np.arange(count), np.diff(starts)), neighbours])
    lengths = np.hypot(*(dots[ends[:, 0]] - dots[ends[:, 1]]).T)
    ends = ends[(ends[:, 0] < ends[:, 1]) & (lengths < MAX_LINK_SPACINGS * spacing_px)]
    ends = rng.permutation(
        np.repeat(np.unique(ends, axis=0), 1 if even else CURVES_PER_LINK, axis=0)
    )
    curves = _bowed(rng, dots[ends[:, 0]], dots[ends[:, 1]], bow)

    free = ((curves >= box[:2]) & (curves <= box[2:])).all(axis=(1, 2))
    distances, nearest = KDTree(dots).query(curves)
    foreign = (nearest != ends[:, :1]) & (nearest != ends[:, 1:])
    free &= ~(foreign & (distances < clearance_px)).any(axis=1)
    ends, curves = ends[free], curves[free]
    clashes = _clashes(ends, curves, clearance_px)
    barred = np.zeros(len(ends), dtype=bool)
    kept: dict[tuple[int, int], int] = {}
    for link, (a, b) in enumerate(ends.tolist()):
        if not barred[link] and (a, b) not in kept:
            kept[a, b] = link
            barred[clashes.indices[clashes.indptr[link] : clashes.indptr[link + 1]]] = True
    return Web(dots, list(kept), curves[list(kept.values())])


def _pushed_apart(dots: Points, box: Box, spacing_px: float) -> Points:
    for _ in range(EVENING_ROUNDS):
        pairs = np.unique(KDTree(dots).query_pairs(spacing_px, output_type="ndarray"), axis=0)
        apart = dots[pairs[:, 1]] - dots[pairs[:, 0]]
        pushes = 0.3 * apart * (spacing_px / np.hypot(*apart.T)[:, None] - 1)
        moves = np.zeros_like(dots)
        np.add.at(moves, pairs, np.stack([-pushes, pushes], axis=1))
        # A dot stays where it would leave the box, so that none line up along its sides.
        inside = (dots + moves >= box[:2]) & (dots + moves <= box[2:])
        dots = dots + moves * inside
    return dots


def _bowed(rng: Generator, starts: Points, stops: Points, bow: float) -> Points:
    """Curves between pairs of points, each a blend of an arch and an S."""
    along = np.linspace(0, 1, CURVE_POINTS)
    arch, wave = rng.uniform(-bow, bow, (2, len(starts), 1))
    aside = 0.65 * arch * np.sin(np.pi * along) + 0.35 * wave * np.sin(2 * np.pi * along)
    chords = (stops - starts)[:, None]
    normals = chords[..., ::-1] * np.array([-1, 1])
    curves = starts[:, None] + along[:, None] * chords + aside[..., None] * normals
    # Curves that share a dot must end on the very same number.
    curves[:, -1] = stops
    return np.asarray(curves)


def _clashes(ends: NDArray[np.intp], curves: Points, clearance_px: float) -> csr_array:
    """For each curve, the later ones that come too close to be drawn with it."""
    inner = curves[:, 1:-1]
    x, y = inner.reshape(-1, 2).T
    link = np.repeat(np.arange(len(ends)), inner.shape[1])
    from_ends = np.linalg.norm(inner[:, :, None] - curves[:, None, [0, -1]], axis=-1).reshape(-1, 2)
    hub, from_hub = ends[link, from_ends.argmin(axis=1)], from_ends.min(axis=1)

    i, j = KDTree(inner.reshape(-1, 2)).query_pairs(clearance_px, output_type="ndarray").T
    apart = link[i] != link[j]
    i, j = i[apart], j[apart]
    # Curves that leave one dot may be close, as long as they part as fast as a wide fork does.
    fork_px = np.sin(np.radians(MIN_FORK_ANGLE_DEG)) * np.maximum(from_hub[i], from_hub[j])
    close = (hub[i] != hub[j]) | ((x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 < fork_px**2)
    pairs = link[i[close]], link[j[close]]
    return csr_array((close[close], pairs), shape=(len(ends), len(ends)))


@dataclass(frozen=True)
class Latch:
    """A link with one more dot close to its end.

    `arm` runs from the web's dot `root` to that dot, and `bolt` runs the short rest of the way.
    """

    root: int
    arm: Points
    bolt: Points

    @property
    def dot(self) -> Points:
        return np.asarray(self.arm[-1])


def fit_latches(
    rng: Generator,
    web: Web,
    links: Iterable[int],
    count: int,
    bolt_px: float,
    fitted: Mapping[int, Latch] | None = None,
) -> dict[int, Latch]:
    """Latches on the first of these links that have room, until with `fitted` there are `count`."""
    latches = dict(fitted or {})
    dots = np.vstack([web.dots, *(latch.dot for latch in latches.values())])
    for link in links:
        if len(latches) >= count:
            break
        for side in rng.permutation(2).tolist():
            curve = web.curves[link, ::-1] if side else web.curves[link]
            latch = Latch(web.ends[link][side], *_cut(curve, bolt_px))
            # The dot at the end of the bolt is the only one that may be this close.
            if np.count_nonzero(np.hypot(*(dots - latch.dot).T) < 1.1 * bolt_px) == 1:
                latches[link] = latch
                dots = np.vstack([dots, latch.dot])
                break
    return latches


def _cut(curve: Points, bolt_px: float) -> tuple[Points, Points]:
    reach = np.hypot(*(curve - curve[-1]).T)
    cut = int(np.count_nonzero(reach > bolt_px))
    share = (reach[cut - 1] - bolt_px) / (reach[cut - 1] - reach[cut])
    dot = curve[cut - 1] + share * (curve[cut] - curve[cut - 1])
    # The points beside the cut are left out, because they may all but coincide with it.
    before, after = curve[: max(cut - 1, 1)], curve[cut + 1 :]
    return np.vstack([before, dot]), np.vstack([dot, after])


def strands(
    web: Web, links: Iterable[int], latches: Mapping[int, Latch], gaps: Collection[int]
) -> list[Points]:
    """The lines that draw these links, from dot to dot. The latches in `gaps` are left open."""
    lines = []
    for link in links:
        if latch := latches.get(link):
            lines += [latch.arm] if link in gaps else [latch.arm, latch.bolt]
        else:
            lines.append(web.curves[link])
    return lines


def tips(lines: Iterable[Points]) -> Points:
    """The dots at which lines end, each once."""
    return np.unique(np.vstack([line[[0, -1]] for line in lines]), axis=0)
