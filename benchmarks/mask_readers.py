"""Simple ways to read an answer off a mask of a picture. `pixel_solvers.py` scores them.

They take the places of guides and labels from the scene, and nothing else.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist

from activevision.geometry.point_patterns import likenesses
from activevision.scene import Label, Line, Points, Role, Scene

Mask: TypeAlias = NDArray[np.bool_]

SPECK_AREA_PX = 40
# These suit the sizes and clearances of difficulty 3.
MIN_SHAPE_AREA_PX = 300
MAX_SHAPE_PX = 260
MIN_REGION_AREA_PX = 600
MAX_TWIN_DISTANCE_PX = 4.0
CHAIN_GAP_PX = 25
MAZE_GAP_PX = 121
BLOB_WINDOW_PX = 250
# A mask with more shapes than this is noise, and is not worth comparing pair by pair.
MAX_SHAPES = 250


def blobs(mask: Mask, min_area_px: int) -> tuple[NDArray[np.int32], int]:
    """Number the connected parts that are large enough."""
    labels, _ = ndimage.label(mask)
    kept = np.bincount(labels.ravel()) >= min_area_px
    kept[0] = False
    return (np.cumsum(kept, dtype=np.int32) * kept)[labels], int(kept.sum())


def filled(mask: Mask) -> Mask:
    outside, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return np.asarray(outside[1:-1, 1:-1] != outside[0, 0])


@dataclass(frozen=True, eq=False)
class Figure:
    centre: Points
    outline: Points  # from the centre

    def matches(self, other: "Figure") -> bool:
        a, b = self.outline, other.outline
        if np.abs(np.ptp(a, axis=0) - np.ptp(b, axis=0)).max() > 2 * MAX_TWIN_DISTANCE_PX:
            return False
        distances = cdist(a, b)
        return all(distances.min(axis).max() <= MAX_TWIN_DISTANCE_PX for axis in (0, 1))


def figures(mask: Mask, min_area_px: int = MIN_SHAPE_AREA_PX) -> list[Figure]:
    """The connected parts, with their holes filled."""
    labels, count = blobs(mask, min_area_px)
    found = []
    for number, box in enumerate(ndimage.find_objects(labels) if count <= MAX_SHAPES else [], 1):
        if max(labels[box].shape) <= MAX_SHAPE_PX:
            inside = filled(labels[box] == number)
            centre = np.argwhere(inside).mean(axis=0)
            outline = np.argwhere(inside & ~ndimage.binary_erosion(inside)) - centre
            found.append(Figure(np.add(centre, (box[0].start, box[1].start))[::-1], outline))
    return found


def divided(found: list[Figure], scene: Scene) -> tuple[list[Figure], list[Figure]]:
    x = scene.select(Line, Role.GUIDE)[0].points[0, 0]
    return [f for f in found if f.centre[0] < x], [f for f in found if f.centre[0] >= x]


def places(scene: Scene) -> dict[str, tuple[int, int]]:
    return {s.text: (round(s.centre[0]), round(s.centre[1])) for s in scene.select(Label)}


def panel_offset(scene: Scene) -> int:
    centres = {label.text: label.centre[0] for label in scene.select(Label)}
    return int(centres["B"] - centres["A"])


def listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers)) or "none"


def mended(mask: Mask) -> Mask:
    """Close the small breaks that texture leaves in a line."""
    return np.asarray(ndimage.minimum_filter(ndimage.maximum_filter(mask, 7), 5))


def count_faces(mask: Mask, scene: Scene) -> str:
    return str(blobs(np.pad(~mended(mask), 1, constant_values=True), MIN_REGION_AREA_PX)[1] - 1)


def count_components(mask: Mask, scene: Scene) -> str:
    return str(blobs(mended(mask), MIN_SHAPE_AREA_PX)[1])


def count_regions(mask: Mask, scene: Scene) -> str:
    return str(blobs(~ndimage.maximum_filter(mask, CHAIN_GAP_PX), MIN_REGION_AREA_PX)[1])


def count_singletons(mask: Mask, scene: Scene) -> str:
    found = figures(mask)
    return str(sum(not any(a.matches(b) for b in found if b is not a) for a in found))


def flood_maze(mask: Mask, scene: Scene) -> str:
    walls = blobs(mended(mask), MIN_SHAPE_AREA_PX)[0] > 0
    grown = ndimage.maximum_filter(np.pad(walls, MAZE_GAP_PX), MAZE_GAP_PX)
    # Shrunk by more than it grew, so that no passage runs along the outside of the wall.
    maze = ndimage.minimum_filter(filled(grown), MAZE_GAP_PX + 30)
    passages, _ = blobs(maze[MAZE_GAP_PX:-MAZE_GAP_PX, MAZE_GAP_PX:-MAZE_GAP_PX] & ~walls, 2000)
    rows, columns = np.nonzero(passages)
    if not len(rows):
        return ""
    entered = {}
    for letter, (x, y) in sorted(places(scene).items()):
        nearest = np.argmin((columns - x) ** 2 + (rows - y) ** 2)
        entered[letter] = passages[rows[nearest], columns[nearest]]
    shared, _ = Counter(entered.values()).most_common(1)[0]
    return "-".join(letter for letter, passage in entered.items() if passage == shared)


def count_copies(mask: Mask, scene: Scene) -> str:
    left, right = divided(figures(mask), scene)
    middle = (places(scene)["Template"][0], scene.height / 2)
    template = min(left, key=lambda f: np.hypot(*(f.centre - middle)), default=None)
    return "" if template is None else str(sum(template.matches(figure) for figure in right))


def count_constellations(mask: Mask, scene: Scene) -> str:
    pattern, field = (
        np.array([dot.centre for dot in side])
        for side in divided(figures(mask, 2 * SPECK_AREA_PX), scene)
    )
    if not 3 <= len(pattern) <= min(8, len(field)):
        return ""
    return str(len(likenesses(pattern, field, np.radians(25), 5)))


def subtracted(mask: Mask, scene: Scene) -> Mask:
    """The pixels of either panel with none near them in the other, placed in the first."""
    offset = panel_offset(scene)
    first, second = mask[:, : scene.width - offset], mask[:, offset:]
    near_first, near_second = (ndimage.maximum_filter(panel, 5) for panel in (first, second))
    return blobs(first & ~near_second | second & ~near_first, 6)[0] > 0


def count_changes(mask: Mask, scene: Scene) -> str:
    solid = filled(blobs(mask, MIN_SHAPE_AREA_PX)[0] > 0)
    changes = subtracted(solid, scene)
    offset = panel_offset(scene)
    pairs, _ = ndimage.label(solid[:, : scene.width - offset] | solid[:, offset:])
    return str(len(np.unique(pairs[changes])))


def list_segments(mask: Mask, scene: Scene) -> str:
    labels = [label for label in scene.select(Label) if label.text.isdigit()]
    middles = np.sort([label.centre[0] for label in labels])[: len(labels) // 2]
    _, columns = np.nonzero(ndimage.minimum_filter(subtracted(mask, scene), 2))
    hits = np.bincount(np.abs(columns[:, None] - middles).argmin(axis=1))
    return listed((np.flatnonzero(hits >= SPECK_AREA_PX / 2) + 1).tolist())


def list_cells(mask: Mask, scene: Scene) -> str:
    """Here the mask is already the difference of the panels, placed in the first."""
    rules = [line.points for line in scene.select(Line, Role.GUIDE)]
    x = places(scene)["A"][0]
    across = [rule for rule in rules if rule[0, 0] < x < rule[1, 0]]
    left, right = across[0][:, 0]
    xs = sorted({rule[0, 0] for rule in rules if left <= rule[0, 0] <= right})
    ys = sorted(rule[0, 1] for rule in across)
    hits, _, _ = np.histogram2d(*np.nonzero(ndimage.minimum_filter(mask, 7)), bins=(ys, xs))
    return listed((np.flatnonzero(hits >= MIN_SHAPE_AREA_PX) + 1).tolist())


@dataclass(frozen=True)
class Solver:
    method: str
    read: Callable[[Mask, Scene], str]
    # Where a local threshold looks for the ground: as near as the things' thickness allows.
    window_px: int = 45
    subtracts_colours: bool = False


SOLVERS = {
    "bounded_face_counting": Solver("count holes", count_faces),
    "connected_component_counting": Solver("count blobs", count_components),
    "region_counting": Solver("thicken, count holes", count_regions),
    "singleton_shape_counting": Solver("match blobs", count_singletons, BLOB_WINDOW_PX),
    "maze_path_tracing": Solver("flood fill", flood_maze),
    "constellation_match_counting": Solver("match centres", count_constellations),
    "silhouette_match_counting": Solver("match the template", count_copies, BLOB_WINDOW_PX),
    "stroke_match_counting": Solver("match the template", count_copies),
    "contour_difference_spotting": Solver("subtract masks", count_changes, BLOB_WINDOW_PX),
    "stroke_difference_spotting": Solver("subtract masks", count_changes),
    "signal_difference_spotting": Solver("subtract masks", list_segments),
    "field_difference_spotting": Solver("subtract pixels", list_cells, 400, subtracts_colours=True),
}
