"""Checks on settings that several providers share. Nothing is ever dropped without a word."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vqa_harness.core.errors import InputError
from vqa_harness.models.base import Connection, ModelSettings

# A provider says which of these it can honour. Every provider takes the other settings.
_OPTIONAL = (
    *("base_url", "api", "api_key_env", "temperature", "max_tokens"),
    *("dtype", "device", "trust_remote_code", "agent_command", "no_sandbox"),
)


def check_options(settings: ModelSettings, connection: Connection, takes: Sequence[str]) -> None:
    """Refuse a setting that belongs to another provider, or a value that suits none."""
    given = {**vars(settings), **vars(connection)}
    for name in _OPTIONAL:
        if name not in takes and given[name] is not None and given[name] is not False:
            raise InputError(f"{_flag(name)} is not for {settings.provider}: models. Leave it out.")
    for name in ("max_tokens", "max_images"):
        if given[name] is not None and (type(given[name]) is not int or given[name] < 1):
            raise InputError(f"{_flag(name)} must be a whole number above 0, not {given[name]!r}.")
    if settings.temperature is not None and not 0 <= settings.temperature < math.inf:
        raise InputError(f"--temperature must be 0 or more, not {settings.temperature}.")
    if connection.timeout is not None and not 0 < connection.timeout < math.inf:
        raise InputError(f"--timeout must be above 0 seconds, not {connection.timeout}.")
    if settings.extra_body is not None and not _is_json_object(settings.extra_body):
        raise InputError("""--extra-body must be a JSON object, such as '{"top_p": 0.9}'.""")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _is_json_object(value: object) -> bool:
    try:
        return isinstance(value, Mapping) and bool(json.dumps(dict(value), allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        return False


def check_effort(settings: ModelSettings, efforts: Sequence[str]) -> None:
    if settings.effort is not None and settings.effort not in efforts:
        remedy = f"Use {', '.join(efforts)}." if efforts else "It has no such setting."
        raise InputError(f"{settings.spec} cannot honour --effort {settings.effort}. {remedy}")


def check_temperature(settings: ModelSettings, highest: float) -> None:
    if settings.temperature is not None and settings.temperature > highest:
        raise InputError(f"{settings.spec} takes a --temperature from 0 to {highest:g}.")


def check_extra_body(
    settings: ModelSettings, reserved: Mapping[str, str | None], by_effort: Sequence[str]
) -> None:
    """Refuse keys that would override our own: dotted paths, each with its flag if it has one."""
    flags = {_plain(path): flag for path, flag in reserved.items()}
    flags |= {_plain(path): "--effort" for path in by_effort if settings.effort}
    for path in paths(settings.extra_body or {}):
        if _plain(path) in flags:
            flag = flags[_plain(path)]
            remedy = f"Use {flag} alone." if flag else "The run sets it, so leave it out."
            raise InputError(f"--extra-body must not set {path}. {remedy}")


def _plain(path: str) -> str:
    # Gemini reads snake case and camel case alike.
    return path.replace("_", "").lower()


def paths(body: Mapping[str, Any]) -> Iterator[str]:
    """The dotted path of every key in a JSON object."""
    for key, value in body.items():
        yield str(key)
        if isinstance(value, Mapping):
            yield from (f"{key}.{path}" for path in paths(value))


def merged(base: Mapping[str, Any], extra: Mapping[str, Any] | None) -> dict[str, Any]:
    """Two JSON objects as one, joined at every depth."""
    result = dict(base)
    for key, value in (extra or {}).items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result
