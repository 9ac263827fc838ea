"""Checking values against the JSON Schemas that ship with the package."""

from collections.abc import Iterator
from functools import cache

from jsonschema import Draft202012Validator

from vqa_harness.core.errors import InputError
from vqa_harness.system.files import read_json
from vqa_harness.system.package_data import data_folder

MAX_MESSAGE_CHARS = 200


@cache
def _validator(name: str) -> Draft202012Validator:
    return Draft202012Validator(read_json(data_folder("schemas") / f"{name}.schema.json"))


def schema_faults(name: str, value: object) -> Iterator[str]:
    """Each way in which a JSON value breaks a schema, with the field."""
    for error in _validator(name).iter_errors(value):
        message = error.message
        if len(message) > MAX_MESSAGE_CHARS:
            message = f"{message[: MAX_MESSAGE_CHARS // 2]} … {message[-MAX_MESSAGE_CHARS // 2 :]}"
        path = ".".join(map(str, error.absolute_path))
        yield f"field {path}: {message}" if path else message


def check_stored(name: str, value: object, place: object, format_version: int) -> None:
    """Refuse a stored file that a later version wrote, or that breaks its schema."""
    version = value.get("format_version") if isinstance(value, dict) else None
    if isinstance(version, int) and version > format_version:
        raise InputError(f"{place} has format version {version}. Upgrade agentvqa to open it.")
    if faults := list(schema_faults(name, value)):
        raise InputError(f"{place} is damaged: {'; '.join(faults)}.")
