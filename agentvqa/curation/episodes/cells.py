"""The fields of an episode file, which are JSON values or a spreadsheet's text."""

import ast
import json
import re
import reprlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from agentvqa.scoring.actions import read_action
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.core.views import POINT
from vqa_harness.data.tables import is_missing, parse_json
from vqa_harness.media import pictures
from vqa_harness.media.pictures import Size
from vqa_harness.system.files import inside

_STRUCTURE = re.compile(r"""\{\s*["']|\[\s*["'\[{\]]""")
_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_FOUR_NUMBERS = re.compile(r"[\[(]?" + r"[,;\s]".join([_NUMBER] * 4) + r"[\])]?")
_VOID_LABEL, _VOID_COLOUR = 255, (224, 224, 192)
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def text(value: object) -> str:
    """Text as it is, a number as text, and a pair of numbers as a point."""
    if isinstance(value, str):
        return re.sub(r"\r\n?", "\n", value).strip()
    if is_missing(value):
        return ""
    if isinstance(value, int | float):
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if isinstance(value, list) and are_numbers(value, 2):
        return f"[{text(value[0])}, {text(value[1])}]"
    raise InputError(f"{reprlib.repr(value)} is not text")


def action_text(value: object) -> str:
    """An action may also be a tool call's object."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else text(value)


def answer_text(value: object) -> str:
    written = action_text(value)
    if isinstance(value, dict) and not (read_action(written) or POINT.search(written)):
        raise InputError(f"{reprlib.repr(value)} is not text or a whole action")
    return written


def whole_number(value: object, least: int = 0) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:\.0)?", text(value))) or int(found[1]) < least:
        raise InputError(f"{reprlib.repr(value)} is not a whole number of at least {least}")
    return int(found[1])


def flag(value: object) -> bool:
    if (word := text(value).lower().removesuffix(".0")) not in _FLAGS:
        raise InputError(f"{reprlib.repr(value)} is neither true nor false")
    return _FLAGS[word]


def are_numbers(value: object, count: int) -> bool:
    return (
        isinstance(value, list)
        and len(value) == count
        and all(type(part) in (int, float) and abs(part) < 2**31 for part in value)
    )


def unpacked(value: object) -> object:
    """A list or an object that was written into a cell, as JSON or as Python prints it."""
    if not isinstance(value, str) or not (cell := value.strip()).startswith(("[", "{")):
        return value
    try:
        return parse_json(cell)
    except InputError as error:
        try:
            literal = ast.literal_eval(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            literal = None
        if isinstance(literal, list | dict):
            return literal
        if _STRUCTURE.match(cell):
            raise InputError(f"{reprlib.repr(cell)}: {error}") from None
        return value


def entries(value: object, is_cell: bool = True) -> list[object]:
    """A list. Text holds one as JSON, or as entries between `|` or, in a cell, line breaks.

    Outside a cell a bar with spaces around it is text, as in "ls | wc -l".
    """
    value = unpacked(value)
    if isinstance(value, str):
        parts = re.split(r"[|\r\n]" if is_cell else r"(?<![\s|])\|(?![\s|])", value)
        return [part.strip() for part in parts if part.strip()]
    return value if isinstance(value, list) else [] if is_missing(value) else [value]


def file_in(folder: Path, value: object) -> Path:
    path = inside(folder, text(value))
    if not path.is_file():
        raise InputError(f"there is no file {text(value)!r} in {folder.resolve()}")
    return path


def box_numbers(value: object) -> list[float] | None:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = ",".join(value)
    if isinstance(value, str) and (found := _FOUR_NUMBERS.fullmatch(value.strip())):
        value = [float(part) for part in found.groups()]
    return value if isinstance(value, list) and are_numbers(value, 4) else None


def region(value: object, size: Size) -> Target | None:
    """A box, cut to the picture, or a box with runs. None if it lies outside the picture."""
    value = unpacked(value)
    if isinstance(value, dict) and "box" in value:
        if value.get("runs") is not None:
            return _with_runs(value["box"], value["runs"], size)
        value = value["box"]
    if not (box := box_numbers(value)):
        raise InputError(f"{reprlib.repr(value)} is not a box [left, top, right, bottom]")
    if max(box) <= 1 and any(side % 1 for side in box):
        raise InputError(f"{box} looks like fractions of the picture. Give the box in pixels")
    left, top, right, bottom = map(round, box)
    if left >= right or top >= bottom:
        raise InputError(
            f"{[left, top, right, bottom]} is not a box [left, top, right, bottom]. "
            "If it ends with a width and a height, add left and top to them"
        )
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, size[0]), min(bottom, size[1])
    return Target((left, top, right, bottom)) if left < right and top < bottom else None


def _with_runs(box: object, runs: object, size: Size) -> Target:
    inner = region(box, size)
    if not inner or list(inner.box) != box:
        raise InputError("a box with runs must be in whole pixels, and inside the picture")
    if not isinstance(runs, list) or not runs or any(type(run) is not int for run in runs):
        raise InputError("runs must be a list of whole numbers")
    if not any(runs[1::2]):
        raise InputError("the mask is empty")
    return Target(inner.box, tuple(runs))


def mask(path: Path, size: Size) -> Target:
    """The light pixels of a picture, or the opaque ones if it has transparent parts."""
    data = path.read_bytes()
    if (found := pictures.decode(data).size) != size:
        raise InputError(
            f"the mask is {found[0]}×{found[1]} and the picture {size[0]}×{size[1]}. "
            "Give them one size"
        )
    image = pictures.peek(data)
    ImageOps.exif_transpose(image, in_place=True)
    if (labelled := _labelled_object(image)) is not None:
        return Target.from_mask(labelled)
    if image.has_transparency_data or image.mode not in ("1", "L", "I", "I;16", "F"):
        pixels = np.asarray(image.convert("RGBA"))
        levels = pixels[..., 3] if pixels[..., 3].min() == 0 else pixels[..., :3].max(axis=-1)
    else:
        levels = np.asarray(image)
    # Half the highest level, so that 0 and 1 work as well as 0 and 255.
    on = levels > levels.max() / 2
    if on.all():
        raise InputError("the mask covers the whole picture. Make the target white on black")
    return Target.from_mask(on)


def _labelled_object(image: Image.Image) -> NDArray[np.bool_] | None:
    """The object in a Pascal VOC mask, without its void border. None for any other mask."""
    if image.mode == "L":
        labels = np.asarray(image)
        void, rest = labels == _VOID_LABEL, (labels > 0) & (labels < _VOID_LABEL)
        # Grey at a white shape's edge lies around the white, and a label inside it.
        around, both = (Image.fromarray(part).getbbox() for part in (void, void | rest))
        return rest if around == both and len(np.unique(labels[rest])) == 1 else None
    if image.mode not in ("P", "RGB", "RGBA"):
        return None
    colours = np.asarray(image.convert("RGB"))
    void = (colours == _VOID_COLOUR).all(axis=-1)
    rest = colours.any(axis=-1) & ~void
    if not void.any() or not rest.any():
        return _labelled_object(Image.fromarray(np.asarray(image))) if image.mode == "P" else None
    if (colours[rest] != colours[rest][0]).any():
        raise InputError("the mask labels several objects. Keep only the target")
    return np.asarray(rest)
