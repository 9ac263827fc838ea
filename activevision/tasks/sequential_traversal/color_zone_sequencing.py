"""Follow a line across a map of coloured zones, and list the zones as it visits them.

The line keeps to the same rule as in a tangle, with the borders as the other strands: it crosses
them steeply, and never grazes one or passes near a junction.

Only the drawn answer's length is kept, since a zone has only a few neighbours. The zones' letters
and colours are dealt at random.

From level 6 other lines, just like it, cross it and run close beside it, and zones that do not
touch may share a colour. On a larger canvas the zones grow with it, so that a zone's letter is
often far from where the line enters.
"""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import shapely
from numpy.random import Generator
from scipy.spatial import KDTree

from activevision.answer_spaces import Walk
from activevision.evidence import Evidence, Step, numbered, traced
from activevision.geometry.complex_plane import as_complex
from activevision.geometry.label_spots import spot_beside
from activevision.geometry.outlines import circle
from activevision.geometry.partitions import Partition, heart, partition
from activevision.geometry.splines import resample
from activevision.geometry.strand_board import StrandBoard
from activevision.geometry.tangles import STEP_PX, Indices, Tangle
from activevision.geometry.wandering import SOLITARY, free_start, lay_strand, wander
from activevision.geometry.weaving import roving, spans, weave
from activevision.scene import (
    GREEN,
    WHITE,
    WIDTH_PX,
    Area,
    Colour,
    Disc,
    Ground,
    Label,
    Line,
    Point,
    Points,
    Role,
    Scene,
    Shape,
)
from activevision.task import Puzzle, Task
from activevision.tasks.sequential_traversal._foothold import layout_size, with_foothold

QUESTION = (
    "Thin white borders divide the picture into zones, each with its own colour and one letter. A "
    'thicker line begins at the green dot marked "Start" and winds across them. Follow it to its '
    "far end; where it crosses itself, carry straight on. Note the letter of the zone in which it "
    "begins, and then the letter of each zone that it enters, again each time that it comes back "
    "to one. Ignore texture and shadows. Which letters do you note, from first to last?"
)
WOVEN_QUESTION = (
    "Thin white borders divide the picture into zones, each with one letter somewhere inside it. "
    "Zones that do not touch may have the same colour. Several thicker lines wind across them, and "
    'one of these begins at the green dot marked "Start". Follow that line to its far end; where '
    "it crosses itself or another line, carry straight on. Note the letter of the zone in which it "
    "begins, and then the letter of each zone that it enters, again each time that it comes back "
    "to one. Ignore texture and shadows. Which letters do you note, from first to last?"
)


@dataclass(frozen=True)
class Level:
    zones: int
    # On the standard canvas.
    border_px: int
    fewest_visits: int
    most_visits: int
    min_zones_visited: int
    min_self_crossings: int
    # The length of all lines together, where there are several.
    woven_px: int = 0

    @property
    def walk(self) -> Walk:
        return Walk(ascii_uppercase[: self.zones], self.fewest_visits, self.most_visits, "apart")


LEVELS = {
    0: Level(4, 2_900, 2, 3, 2, 0),
    1: Level(5, 3_700, 3, 4, 3, 0),
    2: Level(7, 5_000, 6, 8, 5, 0),
    3: Level(10, 6_800, 11, 13, 7, 1),
    4: Level(12, 7_800, 17, 20, 9, 3),
    5: Level(14, 8_800, 25, 29, 11, 6),
    6: Level(14, 8_800, 30, 33, 11, 3, woven_px=17_000),
    7: Level(17, 9_800, 39, 43, 13, 3, woven_px=24_000),
    8: Level(22, 11_400, 41, 47, 15, 3, woven_px=78_000),
    9: Level(26, 12_500, 50, 58, 18, 3, woven_px=165_000),
}

# All light, so that a dark line shows on each.
COLOURS: tuple[Colour, ...] = (
    (245, 135, 125),
    (250, 180, 95),
    (242, 220, 95),
    (175, 212, 95),
    (110, 190, 135),
    (110, 215, 205),
    (110, 168, 232),
    (175, 150, 228),
    (245, 170, 210),
    (228, 205, 172),
    (170, 178, 188),
    (185, 215, 248),
    (215, 128, 200),
    (200, 235, 190),
)
CELLS_PER_ZONE = 4
ROPE_WIDTH_PX = 9
BORDER_WIDTH_PX = 4
GAP_PX = 32
WOVEN_GAP_PX = 26
MARGIN_PX = 36
JUNCTION_BERTH_GAPS = 1.5
TAIL_CLEARANCE_PX = 40
# On the standard canvas. Generous: the line is cut after its last visit.
LINE_PER_VISIT_PX = 340
LINES_TRIED = 6
# In widths of the picture. A longer decoy would often be trapped among borders and lines.
DECOY_LENGTH = 2.4
START_RADIUS_PX = 13
START_TEXT = "Start"
START_SIZE_PX = 24
LETTER_SIZE_PX = 30
# From a letter's centre to the line, a border, the picture's edge or the start's plate.
LETTER_CLEARANCE_PX = 42


def build(
    rng: Generator, difficulty: int, answer: tuple[str, ...]
) -> Puzzle[tuple[str, ...]] | None:
    level, size = LEVELS[difficulty], layout_size(difficulty)
    zones = partition(rng, level.zones, CELLS_PER_ZONE * level.zones, level.border_px)
    if zones is None:
        return None
    scale = size[0] / WIDTH_PX
    zones = zones if scale == 1 else _scaled(zones, scale)
    board = StrandBoard(WOVEN_GAP_PX if level.woven_px else GAP_PX, MARGIN_PX, size)
    for border in map(as_complex, zones.borders):
        board.lay(border, np.angle(np.gradient(border)))
        board.keep_off(border[[0, -1]], JUNCTION_BERTH_GAPS * board.gap_px)
    if level.woven_px:
        hearts = np.array([heart(zone)[0] for zone in zones.regions])
        board.keep_off(as_complex(hearts), LETTER_CLEARANCE_PX + ROPE_WIDTH_PX / 2)
    bare, habits = board.bookmark(), roving(size) if level.woven_px else SOLITARY
    length_px = scale * LINE_PER_VISIT_PX * len(answer)
    for _ in range(LINES_TRIED):
        start = free_start(rng, board)
        line = wander(rng, board, *start, length_px, habits) if start else None
        board.rewind(bare)
        line = None if line is None else _cut(line, zones, len(answer))
        if line is not None and (puzzle := _puzzle(rng, level, board, zones, line)):
            return puzzle
    return None


def _scaled(zones: Partition, scale: float) -> Partition:
    regions = [shapely.transform(zone, lambda points: scale * points) for zone in zones.regions]
    return Partition(regions, [resample(scale * border, STEP_PX) for border in zones.borders])


def _cut(line: Points, zones: Partition, visits: int) -> Points | None:
    """The longest start of a line that makes this many visits and ends in the open."""
    tangle = Tangle([line], scenery=zones.borders)
    _, met, steps = tangle.crossings.along(0)
    ends = tangle.free_steps(TAIL_CLEARANCE_PX)[0]
    ends = ends[np.searchsorted(steps[met > 0], ends) == visits - 1]
    return line[: ends[-1] + 1] if len(ends) else None


def _puzzle(
    rng: Generator, level: Level, board: StrandBoard, zones: Partition, line: Points
) -> Puzzle[tuple[str, ...]] | None:
    tangle = Tangle([line], scenery=zones.borders)
    _, met, steps = tangle.crossings.along(0)
    if np.count_nonzero(met == 0) < 2 * level.min_self_crossings or not tangle.is_legible():
        return None
    midways = line[_midways(steps, met, len(line))]
    inside = [shapely.contains_xy(zone, *midways.T) for zone in zones.regions]
    answer = tuple(ascii_uppercase[zone] for zone in np.argmax(inside, axis=0))
    if len(set(answer)) < level.min_zones_visited or (
        level.woven_px and not spans(line, board.size)
    ):
        return None
    labels = _labels(zones, line, board.size)
    if labels is None:
        return None

    shapes: list[Shape] = [
        Area(Role.FIELD, shapely.get_coordinates(zone)[:-1], COLOURS[colour])
        for zone, colour in zip(zones.regions, _colours(rng, zones), strict=True)
    ]
    shapes += [Line(Role.INK, border, BORDER_WIDTH_PX, WHITE) for border in zones.borders]
    lines = _with_decoys(rng, level, board, zones, line, labels) if level.woven_px else [line]
    if level.woven_px and len(lines) == 1:
        return None
    shapes += [Line(Role.ROPE, rope, ROPE_WIDTH_PX) for rope in lines]
    shapes.append(Disc(Role.MARKER, (line[0, 0], line[0, 1]), START_RADIUS_PX, GREEN))
    # A rim, so that the dot shows on a green zone.
    shapes.append(Line(Role.MARKER, circle(line[0], START_RADIUS_PX + 1), 2.5, WHITE, closed=True))
    visits = (
        Step.at(f"At {{}} it is in zone {letter}", midway)
        for midway, letter in zip(midways, answer, strict=True)
    )
    start, end = Step.at("The line starts at {}", line[0]), Step.at("It ends at {}", line[-1])
    evidence = Evidence((traced(line), *numbered(midways)), (start, *visits, end))
    scene = Scene(Ground.SOIL, (*shapes, *labels), *board.size)
    return Puzzle(WOVEN_QUESTION if level.woven_px else QUESTION, answer, scene, evidence)


def _colours(rng: Generator, zones: Partition) -> Indices:
    """Each zone's colour. Once all are used, a zone takes one that no neighbour has."""
    colours = rng.permutation(len(zones.regions))
    for zone in np.flatnonzero(colours >= len(COLOURS)):
        beside = colours[shapely.intersects(zones.regions[zone], zones.regions)]
        colours[zone] = rng.choice(np.setdiff1d(range(len(COLOURS)), beside))
    return colours


def _with_decoys(
    rng: Generator,
    level: Level,
    board: StrandBoard,
    zones: Partition,
    line: Points,
    labels: list[Label],
) -> list[Points]:
    """The line, and others that keep clear of the labels."""
    bare = board.bookmark()
    lay_strand(board, line)
    for label in labels:
        left, _, right, _ = label.box
        along = np.linspace(left, right, 5) + 1j * label.centre[1]
        board.keep_off(along.astype(complex), label.size)
    lines = weave(rng, board, DECOY_LENGTH * board.size[0], level.woven_px, [line], zones.borders)
    board.rewind(bare)
    return lines


def _midways(steps: Points, met: Indices, length: int) -> list[int]:
    """A step in each visit: the middle of its longest stretch that nothing crosses."""
    cuts = np.concatenate([[0], steps, [length]])
    visits = np.concatenate([[0], np.cumsum(met > 0)])
    longest = [np.argmax(np.diff(cuts) * (visits == visit)) for visit in range(visits[-1] + 1)]
    return [int(cuts[stretch : stretch + 2].mean()) for stretch in longest]


def _labels(zones: Partition, line: Points, size: tuple[int, int]) -> list[Label] | None:
    """The start's plate beside its dot, and each zone's letter at its most open place."""
    half_size: Point = Label(START_TEXT, (0, 0), START_SIZE_PX).box[2:]
    obstacles = np.concatenate([line, *zones.borders])
    spot = spot_beside(line[0], START_RADIUS_PX + 4, half_size, KDTree(obstacles), 11, size)
    if spot is None:
        return None
    labels = [Label(START_TEXT, spot, START_SIZE_PX, WHITE, GREEN)]
    plate = shapely.box(*labels[0].box).buffer(START_RADIUS_PX, quad_segs=2)
    taken = shapely.LineString(line).simplify(1).buffer(1, quad_segs=1).union(plate)
    for letter, zone in zip(ascii_uppercase, zones.regions, strict=False):
        (x, y), room_px = heart(zone.simplify(1).difference(taken))
        if room_px < LETTER_CLEARANCE_PX:
            return None
        labels.append(Label(letter, (x, y), LETTER_SIZE_PX))
    return labels


TASK = Task(
    name="color_zone_sequencing",
    category="sequential_traversal",
    rule="Follow a line from Start across lettered zones, and list them as it visits them.",
    answers={difficulty: level.walk for difficulty, level in LEVELS.items()},
    build=with_foothold(build),
    photo=(
        "Turn the map into flower fields seen from straight above, each zone one crop in its own "
        "colour, with thin white chalk paths along the white borders. The black line becomes one "
        "dark road that bridges itself where it crosses itself. Keep the green dot, the word Start "
        "and every letter sharp and in place. Add no other road, path or field."
    ),
)
