"""The region of an image that counts as a hit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vqa_harness.core.errors import InputError


@dataclass(frozen=True)
class Target:
    """A box in source pixels, and optionally a mask of the pixels in it that count.

    `box` is left, top, right, bottom, with the last two just outside. `runs` cover the box row by
    row: so many pixels off the target, so many on it, and so on.
    """

    box: tuple[int, int, int, int]
    runs: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if len(self.box) != 4 or self.box[0] >= self.box[2] or self.box[1] >= self.box[3]:
            raise InputError(f"{list(self.box)} is not a box [left, top, right, bottom]")
        left, top, right, bottom = self.box
        if self.runs is not None and (
            sum(self.runs) != (right - left) * (bottom - top) or min(self.runs) < 0
        ):
            raise InputError("the mask's runs do not cover its box")

    @classmethod
    def from_mask(cls, mask: NDArray[np.bool_]) -> Self:
        """From a mask as large as the image."""
        rows, columns = np.nonzero(mask)
        if not len(rows):
            raise InputError("the mask is empty")
        left, top = int(columns.min()), int(rows.min())
        right, bottom = int(columns.max()) + 1, int(rows.max()) + 1
        flat = mask[top:bottom, left:right].ravel()
        changes = np.flatnonzero(np.diff(flat, prepend=False))
        runs = np.diff([0, *changes, len(flat)])
        return cls((left, top, right, bottom), tuple(int(run) for run in runs))

    @classmethod
    def union(cls, targets: Sequence[Self]) -> Self:
        if len(targets) == 1:
            return targets[0]
        _, _, width, height = np.max([target.box for target in targets], axis=0)
        mask = np.zeros((height, width), dtype=bool)
        for target in targets:
            left, top, right, bottom = target.box
            mask[top:bottom, left:right] |= target.mask()
        return cls.from_mask(mask)

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        runs = value.get("runs")
        return cls(tuple(value["box"]), None if runs is None else tuple(runs))

    def to_json(self) -> dict[str, Any]:
        return {"box": list(self.box), "runs": None if self.runs is None else list(self.runs)}

    def mask(self) -> NDArray[np.bool_]:
        """The pixels of the box that count."""
        left, top, right, bottom = self.box
        if self.runs is None:
            return np.ones((bottom - top, right - left), dtype=bool)
        on = np.arange(len(self.runs)) % 2 == 1
        return np.repeat(on, self.runs).reshape(bottom - top, right - left)

    def contains(self, x: float, y: float) -> bool:
        left, top, right, bottom = self.box
        if not (left <= x < right and top <= y < bottom):
            return False
        return self.runs is None or bool(self.mask()[int(y - top), int(x - left)])
