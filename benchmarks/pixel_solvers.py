"""Score simple pixel solvers on scaffolds and on material pictures of the same items.

    python benchmarks/pixel_solvers.py

A solver thresholds the picture, removes specks and reads the answer off the mask. Its settings
are tuned for each task and style on one seed, and it is scored on another. It is told where the
guides and labels are, and what the labels say.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from mask_readers import SOLVERS, SPECK_AREA_PX, Mask, blobs, panel_offset, places
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from activevision import TASKS, generate
from activevision.generation import FreshItem
from activevision.scene import ANNOTATIONS, BLACK, Label
from activevision.styles import scaffold

Planes: TypeAlias = NDArray[np.float32]
Levels: TypeAlias = NDArray[np.uint8]
Measure: TypeAlias = Callable[[Planes, int], Planes]

TUNING_SEED, TUNING_ITEMS, SCORING_SEED = 1, 5, 2
BLURS_PX = (1.0, 2.0)
SETTINGS_TRIED = 8


def local_median(plane: Planes, window_px: int) -> Planes:
    """The level of the ground around each pixel."""
    small = ndimage.median_filter(np.asarray(Image.fromarray(plane).reduce(window_px // 5)), 5)
    return np.asarray(Image.fromarray(small).resize(plane.shape[::-1], Image.Resampling.BILINEAR))


def darker(rgb: Planes, window_px: int) -> Planes:
    return 255 - lighter(rgb, window_px)


def lighter(rgb: Planes, window_px: int) -> Planes:
    return np.asarray(rgb.mean(axis=0, keepdims=True))


def locally_darker(rgb: Planes, window_px: int) -> Planes:
    return 255 - locally_lighter(rgb, window_px)


def locally_lighter(rgb: Planes, window_px: int) -> Planes:
    grey = 100 * np.log(rgb.mean(axis=0) + 10)
    return np.asarray(np.clip(128 + grey - local_median(grey, window_px), 0, 255)[None])


def opponents(rgb: Planes) -> Planes:
    """Two axes of hue, which shade hardly changes, and one of lightness."""
    red, green, blue = 100 * np.log(rgb + 10)
    return np.array([3 * (red - green), red + green - 2 * blue, (red + green + blue) / 3])


def other_hue(rgb: Planes, window_px: int) -> Planes:
    hues = opponents(rgb)[:2]
    return np.asarray(hues - np.median(hues[:, ::8, ::8], axis=(1, 2), keepdims=True))


def other_local_colour(rgb: Planes, window_px: int) -> Planes:
    return np.array([axis - local_median(axis, window_px) for axis in opponents(rgb)])


# A pixel belongs to a thing where a measure is far from zero. Tuning picks one of a view's two.
VIEWS: dict[str, tuple[Measure, Measure]] = {
    "grey": (darker, lighter),
    "local grey": (locally_darker, locally_lighter),
    "colour": (other_hue, other_local_colour),
}
COLUMNS = [("scaffold", "grey"), *(("material", view) for view in VIEWS)]


@dataclass(frozen=True)
class Setting:
    measure: Measure
    blur_px: float
    threshold: int | None


@dataclass(frozen=True)
class Trial:
    setting: Setting
    levels: list[Levels]
    wrong_pixels: float


@dataclass(frozen=True)
class Picture:
    item: FreshItem
    rgb: Planes
    open: Mask  # not under a guide or a label

    def measured(self, measure: Measure) -> Planes:
        solver = SOLVERS[self.item.task]
        planes = measure(self.rgb, solver.window_px)
        if solver.subtracts_colours:
            return planes - np.roll(planes, -panel_offset(self.item.scene), axis=2)
        return planes

    def solved(self, levels: Levels, threshold: int | None) -> bool:
        """Otsu's method chooses the threshold where there is none."""
        mask = (levels > (otsu(levels[self.open]) if threshold is None else threshold)) & self.open
        mask = blobs(mask, SPECK_AREA_PX)[0] > 0
        return SOLVERS[self.item.task].read(mask, self.item.scene) == self.item.answer


def picture_of(item: FreshItem, style: str) -> Picture:
    flat = [replace(s, colour=BLACK) for s in item.scene.shapes if s.role in ANNOTATIONS]
    flat = [replace(s, plate=BLACK) if isinstance(s, Label) else s for s in flat]
    drawn = np.asarray(scaffold.paint(replace(item.scene, shapes=tuple(flat))))[..., 0] < 255
    free = ~ndimage.maximum_filter(drawn, 7)
    if SOLVERS[item.task].subtracts_colours:
        offset = panel_offset(item.scene)
        free[:, np.abs(np.arange(item.scene.width) - places(item.scene)["A"][0]) > offset / 2] = 0
    rgb = np.array([np.asarray(band) for band in item.render(style).split()], np.float32)
    return Picture(item, rgb, free)


def blurred(planes: Planes, blur_px: float) -> Levels:
    planes = ndimage.gaussian_filter(planes, blur_px, axes=(1, 2), truncate=2)
    return np.asarray(np.minimum(np.sqrt((planes * planes).sum(axis=0)), 255), np.uint8)


def otsu(levels: Levels) -> int:
    counts = np.bincount(levels, minlength=256) / len(levels)
    below, mass = np.cumsum(counts), np.cumsum(counts * np.arange(256))
    return int(np.argmax((mass[-1] * below - mass) ** 2 / (below * (1 - below) + 1e-9)))


def things_of(item: FreshItem) -> Mask:
    """The mask that a solver should find. Only tuning sees it."""
    levels = blurred(picture_of(item, "scaffold").measured(darker), 0)
    return levels > (20 if SOLVERS[item.task].subtracts_colours else 128)


def trials(pictures: list[Picture], truths: list[Mask], measure: Measure) -> Iterator[Trial]:
    measured = [picture.measured(measure) for picture in pictures]
    for blur_px in BLURS_PX:
        levels = [blurred(planes, blur_px) for planes in measured]
        counts = np.zeros((2, 256))
        for picture, truth, plane in zip(pictures, truths, levels, strict=True):
            counts += [np.bincount(plane[picture.open & m], minlength=256) for m in (truth, ~truth)]
        missed, extra = np.cumsum(counts[0]), counts[1].sum() - np.cumsum(counts[1])
        # A gap in a line may cost a solver more than a speck does, or less.
        fitted = [int(np.argmin(weight * missed + extra)) for weight in (1, 4, 0.25)]
        for threshold in (*fitted, None):
            yield Trial(Setting(measure, blur_px, threshold), levels, (missed + extra).min())


def tuned(pictures: list[Picture], truths: list[Mask], view: str) -> Setting:
    """The setting that solves most, and of those the one whose mask is closest to the truth."""
    tried = [trial for measure in VIEWS[view] for trial in trials(pictures, truths, measure)]
    tried.sort(key=lambda trial: trial.wrong_pixels)
    best, fewest_failures = tried[0].setting, len(pictures)
    for trial in tried[:SETTINGS_TRIED]:
        failures = 0
        for picture, levels in zip(pictures, trial.levels, strict=True):
            if failures < fewest_failures:
                failures += not picture.solved(levels, trial.setting.threshold)
        if failures < fewest_failures:
            best, fewest_failures = trial.setting, failures
    return best


def scores(task: str, count: int) -> list[float]:
    """The share of items solved, for each of `COLUMNS`."""
    styles = dict(COLUMNS)
    items = [generate(task, TUNING_SEED, index) for index in range(TUNING_ITEMS)]
    truths = [things_of(item) for item in items]
    tuning = {style: [picture_of(item, style) for item in items] for style in styles}
    settings = [tuned(tuning[style], truths, view) for style, view in COLUMNS]
    solved = np.zeros(len(COLUMNS))
    for index in range(count):
        item = generate(task, SCORING_SEED, index)
        pictures = {style: picture_of(item, style) for style in styles}
        for column, ((style, _), setting) in enumerate(zip(COLUMNS, settings, strict=True)):
            levels = blurred(pictures[style].measured(setting.measure), setting.blur_px)
            solved[column] += pictures[style].solved(levels, setting.threshold)
    return list(solved / count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--per-task", type=int, default=20)
    parser.add_argument("--tasks", nargs="+", choices=SOLVERS, default=SOLVERS, metavar="TASK")
    arguments = parser.parse_args()

    def report(task: str, method: str, shares: list[float]) -> None:
        print(f"| {task} | {method} |", *(f"{share:.0%} |" for share in shares), flush=True)

    print("| task | solver | chance |", *(f"{style}, {view} |" for style, view in COLUMNS))
    print("|---|---|" + "--:|" * (1 + len(COLUMNS)))
    rows = []
    for task in arguments.tasks:
        rows.append([TASKS[task].chance(), *scores(task, arguments.per_task)])
        report(task, SOLVERS[task].method, rows[-1])
    report("mean", "", np.mean(rows, axis=0).tolist())


if __name__ == "__main__":
    main()
