"""Reading tangles as an eye would: cut at every crossing, then joined straight across.

Nothing here uses which shape a stretch of line came from, or the generators' own geometry.
"""

from collections import defaultdict

import numpy as np
import shapely
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from activevision.scene import Label, Line, Role


def trace(line):
    return shapely.LineString(np.vstack([line.points, line.points[: int(line.closed)]]))


def ropes(scene):
    return [trace(line) for line in scene.select(Line, Role.ROPE)]


class Drawing:
    """Stretches between crossings. An exit is (stretch, 0 for its first end or -1 for its last)."""

    def __init__(self, lines):
        merged = shapely.line_merge(shapely.union_all(lines))
        self.stretches = list(shapely.get_parts(merged))
        self.points = [shapely.get_coordinates(stretch) for stretch in self.stretches]
        self.headings = {}
        for end, ahead_px in ((0, 5), (-1, -5)):
            ahead = shapely.get_coordinates(
                shapely.line_interpolate_point(self.stretches, ahead_px)
            )
            moves = ahead - [points[end] for points in self.points]
            self.headings[end] = moves / np.hypot(*moves.T)[:, None]
        self.exits = defaultdict(list)
        for stretch in range(len(self.stretches)):
            for end in (0, -1):
                self.exits[self.node((stretch, end))].append((stretch, end))
        self.crossings = [node for node, exits in self.exits.items() if len(exits) == 4]
        self.tips = [node for node, exits in self.exits.items() if len(exits) == 1]

    def node(self, exit):
        return tuple(self.points[exit[0]][exit[1]])

    def heading(self, exit):
        return self.headings[exit[1]][exit[0]]

    def walk(self, exit):
        """The exits taken by going straight on, until the line ends or comes round."""
        taken = [exit]
        while True:
            arrival = (taken[-1][0], -1 - taken[-1][1])
            choices = [other for other in self.exits[self.node(arrival)] if other != arrival]
            onward = min(
                choices, key=lambda e: self.heading(e) @ self.heading(arrival), default=exit
            )
            if onward == exit:
                return taken
            taken.append(onward)

    def walk_from(self, point):
        """The walk from the loose end that is nearest to a point."""
        tip = min(self.tips, key=lambda tip: np.hypot(*np.subtract(tip, point)))
        return self.walk(self.exits[tip][0])

    def path(self, walk):
        parts = [self.points[stretch][:: -1 if end else 1] for stretch, end in walk]
        return shapely.LineString(np.vstack(parts))

    def shallowest_deg(self, node):
        headings = np.array([self.heading(exit) for exit in self.exits[node]])
        return np.degrees(np.arccos(np.triu(headings @ headings.T, 1).max()))


def legible_drawing(scene):
    """The drawing of a scene's ropes, once their clearances have been checked."""
    lines = scene.select(Line, Role.ROPE)
    assert len({(line.width, line.colour) for line in lines}) == 1
    for line in lines:
        assert line.points.min() >= 20 + line.width / 2
        assert (line.points <= np.subtract((scene.width, scene.height), 20 + line.width / 2)).all()
        moves = np.diff(shapely.get_coordinates(trace(line)), axis=0)
        turns = np.abs(np.diff(np.unwrap(np.arctan2(*moves.T))))
        assert (turns / np.hypot(*moves[1:].T)).max() < 1 / (4 * line.width / 2)

    drawing = Drawing(ropes(scene))
    assert len(drawing.crossings) + len(drawing.tips) == len(drawing.exits)
    assert all(drawing.shallowest_deg(node) >= 36 for node in drawing.crossings)
    assert (pdist(list(drawing.exits)) >= 25.9).all()

    # Away from the crossings, no two stretches come within about two widths of each other.
    points = np.vstack(drawing.points)
    owners = np.repeat(np.arange(len(drawing.points)), [len(part) for part in drawing.points])
    tree = KDTree(points)
    pairs = tree.query_pairs(20, output_type="ndarray")
    close = points[np.unique(pairs[owners[pairs[:, 0]] != owners[pairs[:, 1]]])]
    if len(close):
        assert KDTree(drawing.crossings).query(close)[0].max() < 41
    for tip in drawing.tips:
        assert len(set(owners[tree.query_ball_point(tip, 27)])) == 1
    # Ground shows in every gap that the ropes enclose.
    gaps = shapely.get_parts(shapely.polygonize(drawing.stretches))
    assert not shapely.is_empty(shapely.buffer(gaps[shapely.area(gaps) < 3000], -8)).any()
    return drawing


def plate(label):
    left, top, right, bottom = label.box
    radius = (bottom - top) / 2
    return shapely.LineString(
        [(left + radius, top + radius), (right - radius, top + radius)]
    ).buffer(radius)


def assert_labels_cover_nothing(scene):
    plates = [plate(label) for label in scene.select(Label)]
    inside = shapely.box(10, 10, scene.width - 10, scene.height - 10)
    assert shapely.contains(inside, plates).all()
    assert (shapely.distance(np.array(plates)[:, None], plates) < 4).sum() == len(plates)
    for line in scene.select(Line):
        assert shapely.distance(trace(line), plates).min() > line.width / 2 + 1
