"""An agent without a model: it counts with SciPy, for four of ActiveVision's tasks.

    activevision run distributed_scanning --seed 0 --per-task 10 --style scaffold \\
        --model agent:custom --agent-command "python docs/examples/count_agent.py"

It starts in a folder that holds image.png and question.txt, and what it prints is its reply.
"""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

DARKEST_GROUND = 110
SPECK_PX = 60
HALF_A_GAP_PX = 11
TWIN_TOLERANCE_PX = 2.5


def pieces(mask):
    """The connected parts of a mask, each cropped to its box, without the specks."""
    labels, _ = ndimage.label(mask)
    parts = [labels[box] == number for number, box in enumerate(ndimage.find_objects(labels), 1)]
    return [part for part in parts if part.sum() > SPECK_PX]


def count_groups(ink):
    return len(pieces(ink))


def count_sealed_areas(ink):
    return len(pieces(ndimage.binary_fill_holes(ink) & ~ink))


def count_regions(ink):
    # Thickening the ink closes the gaps in a chain of dots or dashes.
    return len(pieces(ndimage.distance_transform_edt(~ink) > HALF_A_GAP_PX))


def count_singletons(ink):
    outlines = np.array([reach(shape) for shape in pieces(ink)])
    differences = np.abs(outlines[:, None] - outlines[None]).max(axis=2)
    return int(((differences < TWIN_TOLERANCE_PX).sum(axis=1) == 1).sum())


def reach(shape, directions=48):
    """How much of a shape lies in each direction from its centre, as a radius in pixels."""
    angles = np.linspace(0, 2 * np.pi, directions, endpoint=False)[:, None]
    steps = np.arange(0, max(shape.shape), 0.5)
    row, column = ndimage.center_of_mass(shape)
    rays = [row + steps * np.sin(angles), column + steps * np.cos(angles)]
    return ndimage.map_coordinates(shape.astype(float), rays, order=1).sum(axis=1) / 2


COUNTERS = {
    "separate groups": count_groups,
    "sealed areas": count_sealed_areas,
    "How many regions": count_regions,
    "no twin": count_singletons,
}


def main():
    question = Path("question.txt").read_text(encoding="utf-8")
    counter = next((count for words, count in COUNTERS.items() if words in question), None)
    if counter is None:
        print("I have no method for this question.")
        return
    ink = np.asarray(Image.open("image.png").convert("L")) < DARKEST_GROUND
    Image.fromarray(ink).save("ink.png")
    print(f"<answer>{counter(ink)}</answer>")


if __name__ == "__main__":
    main()
