"""Turning what users hand a metric into plain Python values, one record an item."""

import math
from collections.abc import Collection, Iterable, Mapping, Set
from typing import Any

from vqa_harness.core.errors import InputError


def value_of(cell: Any) -> Any:
    """A Python value for a NumPy, pandas, Arrow or torch one, and None for any missing value."""
    if type(cell).__name__ in ("NAType", "NaTType"):
        return None
    for method in ("as_py", "tolist"):
        if hasattr(cell, method):
            cell = getattr(cell, method)()
            break
    if isinstance(cell, float) and math.isnan(cell):
        return None
    # pandas turns a column of integers with a gap into floats.
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def column(name: str, values: Any) -> Iterable[Any]:
    """`values` itself, if it holds one value an item in a fixed order."""
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise InputError(
            f"{name}= must be a list with one entry an item, not {type(values).__name__}."
        )
    if hasattr(values, "columns") or hasattr(values, "column_names"):
        raise InputError(f"{name}= is a whole table. Give one of its columns.")
    return values


def records(references: Any, fields: Collection[str]) -> list[dict[str, Any]]:
    """The `fields` that each reference has. One that is no row is an `answer`.

    Other columns are never touched, so a dataset's images are not decoded.
    """
    if getattr(references, "column_names", None) and hasattr(references, "select_columns"):
        kept = [name for name in references.column_names if name in fields]
        _require_answer(kept)
        references = list(references.select_columns(kept).with_format(None))
    elif hasattr(references, "to_pylist"):
        references = references.to_pylist()
    elif isinstance(references, Mapping) or hasattr(references, "columns"):
        _require_answer(references)
        columns = {name: column(name, references[name]) for name in fields if name in references}
        rows = zip(*columns.values(), strict=True)
        references = [dict(zip(columns, row, strict=True)) for row in rows]
    return [_record(reference, fields) for reference in column("references", references)]


def _record(reference: Any, fields: Collection[str]) -> dict[str, Any]:
    if not hasattr(reference, "keys"):
        return {"answer": value_of(reference)}
    _require_answer(reference)
    return {name: value_of(reference[name]) for name in fields if name in reference}


def _require_answer(names: Collection[str]) -> None:
    if "answer" not in names:
        raise InputError(
            "The references have no column 'answer'. Give answers, or rows of the loaded dataset."
        )


def text_field(record: Mapping[str, Any], name: str) -> str | None:
    value = record.get(name)
    if value is not None and not isinstance(value, str):
        raise InputError(f"The {name} must be text, not {type(value).__name__}.")
    return value
