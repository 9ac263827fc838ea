"""The pixels that shapes cover, and where in its shape each one lies.

Materials colour these pixels and no others, which is why no outline can move.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from activevision.scene import WHITE, Area, Disc, Line
from activevision.styles.material import weave
from activevision.styles.material.noise import Floats, Size
from activevision.styles.scaffold import draw_over

# The length of one ridge of a twisted strand, in widths of the strand.
PITCH_WIDTHS = 1.05
# Candidate pixels are tested in batches of about this many, which stay in the processor's cache.
BATCH_PIXELS = 100_000


@dataclass(frozen=True)
class Coverage:
    """One entry for each covered pixel."""

    pixel: NDArray[np.intp]  # the index in the flattened picture
    owner: NDArray[np.intp]  # the index of the shape
    x: Floats
    y: Floats
    cover: Floats  # the share of the pixel that is inside
    radius: Floats  # half the thickness of the shape
    across: Floats  # 0 in the middle of the shape, and -1 or 1 at its edge
    along: Floats  # in pitches; a closed line has a whole number of them, so it shows no seam
    lift: Floats  # 1 where a strand passes over another, and -1 where it passes under

    def where(self, chosen: NDArray[np.bool_]) -> "Coverage":
        index = np.flatnonzero(chosen)
        return Coverage(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def dome(self) -> Floats:
        """A round profile: 1 in the middle, and 0 at the edge."""
        return np.sqrt(1 - self.across**2)


def of_lines(rng: Generator, lines: list[Line], size: Size, woven: bool) -> list[Coverage]:
    """Layers from the ground up. Lines in one layer merge where they meet."""
    pieces = weave.segments(lines)
    count = len(pieces.owner)
    lift = weave.lifts(rng, lines, pieces) if woven else np.zeros((2, count))
    radii = np.array([line.width / 2 for line in lines])
    totals = np.bincount(pieces.owner, pieces.length)
    pitches = np.maximum(np.round(totals / (2 * radii * PITCH_WIDTHS)), 1) / totals
    side = int(pieces.length.max() + 2 * radii.max()) + 3
    batches = np.array_split(np.arange(count), min(count * side**2 // BATCH_PIXELS + 1, count))
    found = _joined([_near(pieces, b, radii, pitches, lift, side, size) for b in batches])
    layers = [found.where(found.lift < 0.3), found.where(found.lift >= 0.3)]
    return [_topmost(layer, layer.radius * layer.dome + layer.cover, size) for layer in layers]


def of_solids(solids: list[Area | Disc], size: Size) -> Coverage:
    found = _joined([_inside(index, solid, size) for index, solid in enumerate(solids)])
    # The last shape is on top, except where its soft edge would let the ground through.
    return _topmost(found, found.cover + (found.owner / len(solids)).astype("f4") / 256, size)


def _near(
    pieces: weave.Segments,
    batch: NDArray[np.intp],
    radii: NDArray[np.float64],
    pitches: NDArray[np.float64],
    lift: NDArray[np.float64],
    side: int,
    size: Size,
) -> Coverage:
    """The pixels to which these pieces are nearer than their neighbours along the line are."""

    def each(values: NDArray[np.float64]) -> Floats:
        return values.astype(np.float32)[:, None, None]

    start, direction, owner = pieces.start[batch], pieces.direction[batch], pieces.owner[batch]
    corner = np.floor(start + direction * pieces.length[batch, None] / 2 - side / 2 + 0.5)
    window = np.arange(side, dtype=np.float32) + 0.5
    dx = each(corner[:, 0] - start[:, 0]) + window
    dy = each(corner[:, 1] - start[:, 1]) + window[:, None]
    cos, sin = each(direction[:, 0]), each(direction[:, 1])
    forward, sideways = dx * cos + dy * sin, dy * cos - dx * sin
    before = pieces.direction[pieces.previous[batch]] * (pieces.previous[batch, None] >= 0)
    # A piece also takes the wedge on the outside of the bend at its start.
    begun = (forward >= 0) | (dx * each(before[:, 0]) + dy * each(before[:, 1]) >= -0.01)
    end = each(np.where(pieces.last[batch], np.inf, pieces.length[batch]))
    near = begun & (forward <= end) & (np.abs(sideways) < each(radii[owner] + 0.5))

    index = np.flatnonzero(near)
    local, place = np.divmod(index, side * side)
    piece, owner = batch[local], owner[local]
    x, y = corner[local, 0] + place % side, corner[local, 1] + place // side
    forward, sideways = forward.ravel()[index], sideways.ravel()[index]
    length, radius = pieces.length[piece], radii[owner]
    foot = np.clip(forward, 0, length)
    distance = np.sqrt((forward - foot) ** 2 + sideways**2)
    found = _coverage(
        size,
        owner,
        x,
        y,
        cover=np.clip(radius + 0.5 - distance, 0, 1),
        radius=radius,
        across=np.copysign(np.minimum(distance / (radius + 0.5), 1), sideways),
        along=(pieces.along[piece] + forward) * pitches[owner],
        lift=lift[0, piece] + (lift[1, piece] - lift[0, piece]) * foot / length,
    )
    return found.where((found.cover > 0) & (x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0]))


def _inside(owner: int, solid: Area | Disc, size: Size) -> Coverage:
    if isinstance(solid, Disc):
        extent = np.add(solid.centre, [[-solid.radius], [solid.radius]])
    else:
        extent = solid.points
    left, top = np.floor(extent.min(axis=0)).astype(int) - 1
    right, bottom = np.ceil(extent.max(axis=0)).astype(int) + 1
    if isinstance(solid, Disc):
        dx, dy = np.arange(left, right) - solid.centre[0], np.arange(top, bottom) - solid.centre[1]
        depth = solid.radius + 0.5 - np.hypot(dx + 0.5, dy[:, None] + 0.5)
        cover, radius = np.clip(depth, 0, 1), solid.radius + 0.5
    else:
        moved = replace(solid, points=solid.points - (left, top), colour=WHITE)
        mask = draw_over(Image.new("RGB", (right - left, bottom - top)), [moved]).getchannel(0)
        cover = np.asarray(mask) / 255
        depth = ndimage.distance_transform_edt(cover > 0.5)
        # The distance has a crease along the middle of a shape, and steps at its edge.
        depth = ndimage.gaussian_filter(depth, 1 + depth.max() / 10, mode="constant", truncate=2.5)
        radius = max(depth.max(), 0.5)
    rows, columns = np.nonzero(cover)
    x, y = columns + left, rows + top
    seen = (x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0])
    rows, columns, x, y = rows[seen], columns[seen], x[seen], y[seen]
    return _coverage(
        size,
        np.full(len(x), owner),
        x,
        y,
        cover=cover[rows, columns],
        radius=np.full(len(x), radius),
        across=1 - depth[rows, columns] / radius,
        along=(x + y) / min(2 * radius * PITCH_WIDTHS, 16),
        lift=np.zeros(len(x)),
    )


def _coverage(
    size: Size,
    owner: NDArray[np.intp],
    x: NDArray[np.number],
    y: NDArray[np.number],
    **measures: Floats,
) -> Coverage:
    pixel = y.astype(np.intp) * size[1] + x.astype(np.intp)
    single = {name: values.astype(np.float32) for name, values in measures.items()}
    return Coverage(pixel, owner, x.astype(np.float32), y.astype(np.float32), **single)


def _joined(parts: list[Coverage]) -> Coverage:
    return Coverage(
        *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Coverage))
    )


def _topmost(found: Coverage, rank: Floats, size: Size) -> Coverage:
    """One entry a pixel: that of the highest rank, and of those the last."""
    best = np.zeros(size[0] * size[1], np.float32)
    np.maximum.at(best, found.pixel, rank)
    order = np.arange(1, len(rank) + 1, dtype=np.int32) * (rank == best[found.pixel])
    last = np.zeros(size[0] * size[1], np.int32)
    np.maximum.at(last, found.pixel, order)
    return found.where(order == last[found.pixel])
