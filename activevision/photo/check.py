"""Does a photograph still show its scene? Every element must be in place, and none be new.

The work is at half size, so lengths in `_HALF_PX` are two pixels of the picture each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from activevision.photo.appearance import Classifier, Field, describe
from activevision.scene import ANNOTATIONS, Area, Disc, Label, Line, Point, Role, Scene, Shape
from activevision.styles import scaffold

Labels = NDArray[np.int8]
Mask = NDArray[np.bool_]

MAX_DRIFT_HALF_PX = 3
DRIFT_BLOCK_HALF_PX = 16
SLACK_HALF_PX = 1
# A finding is a patch of this share of a typical element's area, within these bounds.
PATCH_SHARE = 0.12
PATCH_AREAS_HALF_PX = (7.0, 27.0)
PATCH_GAP_HALF_PX = 4
# How sure the classifier must be that a pixel of the ground is a thing.
CERTAINTY = 0.7
# A role that lies this much on other things, as an arrow on its disc, is a class of its own.
STACKED_SHARE = 0.9


@dataclass(frozen=True)
class Finding:
    """Something that the scene has and the photograph lacks, or the other way round."""

    kind: Literal["missing", "extra"]
    centre: Point

    def __str__(self) -> str:
        return f"something {self.kind} near ({self.centre[0]:.0f}, {self.centre[1]:.0f})"


def compare(scene: Scene, photo: Image.Image) -> list[Finding]:
    """What the photograph lacks or adds, the largest first. It has the scene's size."""
    elements = elements_of(scene)
    labels = _labels(scene, elements)
    marks = [shape for shape in scene.shapes if shape.role in ANNOTATIONS]
    hidden = _grown(_mask(scene, marks), MAX_DRIFT_HALF_PX + 2)

    classifier = Classifier(describe(photo.reduce(2)), int(labels.max()) + 1)
    classifier.train(_certain(labels, hidden, MAX_DRIFT_HALF_PX), steps=150)
    labels = _aligned(labels, classifier.predict())
    classifier.train(_certain(labels, hidden, SLACK_HALF_PX), steps=400)

    typical = float(np.median([_area(shape) for shape in elements])) / 4
    least = float(np.clip(PATCH_SHARE * typical, *PATCH_AREAS_HALF_PX))
    found = []
    for label, seen in list(enumerate(classifier.predict()))[1:]:
        expected = labels == label
        missing = expected & (ndimage.maximum_filter(seen, 2 * SLACK_HALF_PX + 1) < 0.5)
        extra = ~_grown(expected, SLACK_HALF_PX + 1) & (seen > CERTAINTY)
        found += [(area, Finding("missing", at)) for area, at in _patches(missing & ~hidden)]
        found += [(area, Finding("extra", at)) for area, at in _patches(extra & ~hidden)]
    return [finding for area, finding in sorted(found, key=lambda f: -f[0]) if area >= least]


def elements_of(scene: Scene) -> list[Shape]:
    """The shapes that make the puzzle. Fields are only its ground, unless it has nothing else."""
    painted = [shape for shape in scene.shapes if shape.role not in ANNOTATIONS]
    return [shape for shape in painted if shape.role != Role.FIELD] or painted


def _labels(scene: Scene, elements: Sequence[Shape]) -> Labels:
    """Each pixel's class: 0 for the ground, and a number for each kind of thing."""
    labels = np.zeros((scene.height // 2, scene.width // 2), np.int8)
    for role in (role for role in Role if any(shape.role == role for shape in elements)):
        shapes = [shape for shape in elements if shape.role == role]
        if role == Role.FIELD:
            for label, colour in enumerate(sorted({shape.colour for shape in shapes}), 1):
                labels[_mask(scene, [shape for shape in shapes if shape.colour == colour])] = label
        else:
            mask = _mask(scene, shapes)
            labels[mask] = 2 if (labels[mask] > 0).mean() > STACKED_SHARE else 1
    return labels


def _mask(scene: Scene, shapes: Sequence[Shape]) -> Mask:
    black = (0, 0, 0)
    inked = [
        replace(shape, colour=black, plate=black)
        if isinstance(shape, Label)
        else replace(shape, colour=black)
        for shape in shapes
    ]
    image = scaffold.paint(replace(scene, shapes=tuple(inked)))
    return np.asarray(image.getchannel(0).reduce(2)) < 128


def _area(shape: Shape) -> float:
    match shape:
        case Disc():
            return float(np.pi * shape.radius**2)
        case Line():
            return float(np.hypot(*np.diff(shape.points, axis=0).T).sum() * shape.width)
        case Area():
            x, y = shape.points.T
            return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
    return 0.0


def _grown(mask: Mask, by: int) -> Mask:
    return np.asarray(ndimage.maximum_filter(mask, 2 * by + 1))


def _certain(labels: Labels, hidden: Mask, margin: int) -> Labels:
    """Without the ground beside things, where a slight drift would mislabel it."""
    return np.where(hidden | (_grown(labels > 0, margin) & (labels == 0)), -1, labels)


def _aligned(labels: Labels, seen: Field) -> Labels:
    """The labels, moved along with the smooth drift of the photograph."""
    block, drifts = DRIFT_BLOCK_HALF_PX, range(-MAX_DRIFT_HALF_PX, MAX_DRIFT_HALF_PX + 1)
    height, width = labels.shape
    rows, columns = np.nonzero(labels)
    grid = (-(-height // block), -(-width // block))
    cells, classes = rows // block * grid[1] + columns // block, labels[rows, columns]
    shifts, fits = np.array(list(product(drifts, drifts))), []
    for down, across in shifts:
        fit = seen[
            classes, np.clip(rows + down, 0, height - 1), np.clip(columns + across, 0, width - 1)
        ]
        fits.append(
            ndimage.gaussian_filter(np.bincount(cells, fit, grid[0] * grid[1]).reshape(grid), 1.5)
        )
    # A soft choice among the shifts: where they fit alike, as along a straight line, they cancel.
    best = np.max(fits, axis=0)
    weights = np.exp(60 * (np.array(fits) - best) / (best + 1e-6))
    drift = np.einsum("sk,syx->kyx", shifts, weights / weights.sum(0))
    y, x = (
        np.clip(
            np.rint(
                place
                - ndimage.zoom(part, block, order=1, mode="nearest", grid_mode=True)[
                    :height, :width
                ]
            ),
            0,
            side - 1,
        )
        for place, part, side in zip(np.indices(labels.shape), drift, labels.shape, strict=True)
    )
    return np.asarray(labels[y.astype(int), x.astype(int)])


def _patches(mask: Mask) -> Iterator[tuple[float, tuple[float, float]]]:
    """Each patch's area, and its centre in pixels of the picture."""
    numbered, count = ndimage.label(_grown(mask, PATCH_GAP_HALF_PX // 2))
    rows, columns = np.nonzero(mask)
    areas, xs, ys = (
        np.bincount(numbered[rows, columns], v, count + 1)[1:] for v in (None, columns, rows)
    )
    for area, x, y in zip(areas, xs, ys, strict=True):
        yield float(area), (float(2 * x / area), float(2 * y / area))
