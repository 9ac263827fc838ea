"""Evidence for figures that lie too close together for round rings."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial import KDTree

from activevision.evidence import numbered, traced
from activevision.scene import Area, Line, Points, Shape


def lassoed(
    counted: Sequence[Points], everything: Sequence[Points], slack_px: float
) -> list[Shape]:
    """A loop around each counted figure, with its number where that hides least."""
    drawn = KDTree(np.vstack(everything))
    loops = []
    for figure in counted:
        hull = shapely.LineString(figure).convex_hull.buffer(slack_px, quad_segs=4)
        loops.append(shapely.get_coordinates(hull.simplify(0.3).segmentize(12))[:-1])
    spots = [loop[np.argmax(drawn.query(loop)[0])] for loop in loops]
    return [*(traced(loop, closed=True) for loop in loops), *numbered(spots)]


def middle(figure: Area | Line) -> Points:
    """A place on a figure: the centre of a blob, or halfway along a stroke."""
    points = figure.points
    return np.asarray(points.mean(axis=0) if isinstance(figure, Area) else points[len(points) // 2])
