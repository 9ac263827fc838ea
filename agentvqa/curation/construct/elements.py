"""Finding the words, icons and boxes on a screenshot, for an episode that lists none."""

import numpy as np
from PIL import Image
from scipy import ndimage

from vqa_harness.core.target import Target

WORKING_SIDE_PX = 960
MIN_EDGE_LEVELS = 14
# At the working size. Letters this close are one word, and anything smaller is a speck or a rule.
JOINING_PX = (1, 5)
MIN_SIDE_PX = 5
# A larger shape is a panel or a photograph.
MAX_AREA_SHARE = 0.04


def find_elements(picture: Image.Image) -> list[Target]:
    """The box of each patch of edges. A button's outline gives one, and its label another."""
    factor = max(1, round(max(picture.size) / WORKING_SIDE_PX))
    grey = np.asarray(picture.convert("L").reduce(factor))
    edges = ndimage.morphological_gradient(grey, size=(2, 2)) >= MIN_EDGE_LEVELS
    patches, _ = ndimage.label(ndimage.maximum_filter(edges, size=JOINING_PX))
    found = []
    for rows, columns in ndimage.find_objects(patches):
        width, height = columns.stop - columns.start, rows.stop - rows.start
        is_visible = width >= MIN_SIDE_PX + JOINING_PX[1] and height >= MIN_SIDE_PX
        if is_visible and width * height <= MAX_AREA_SHARE * grey.size:
            left, top = factor * columns.start, factor * rows.start
            right, bottom = map(min, (factor * columns.stop, factor * rows.stop), picture.size)
            found.append(Target((left, top, right, bottom)))
    return found
