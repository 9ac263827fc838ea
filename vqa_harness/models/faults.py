"""What an API's failure means for a run: try again, give up on the item, or stop."""

import json
import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from vqa_harness.core.errors import (
    BlockedError,
    FatalError,
    ModelError,
    RequestError,
    TransientError,
)
from vqa_harness.core.usage import Usage
from vqa_harness.models.endpoint import Endpoint, public_url
from vqa_harness.models.options import paths
from vqa_harness.system.secrets import scrub

MAX_MESSAGE_CHARS = 400
MAX_TOKEN_COUNT = 10**12
# How servers say that the limit on a reply's tokens is too high.
LIMIT_TOO_HIGH = r"max_(?:completion_|new_|output_)?tokens|(?:in|for) the completion|output tokens"
_TRANSIENT_STATUSES = (408, 409, 425, 429, 499)

# Gemini words a rate limit as OpenAI words a spent quota, so "quota" alone decides nothing.
_SPENT = re.compile(
    r"insufficient[_ ](?:quota|balance|credits)|billing_(?:hard_limit|not_active|error)"
    r"|credit[_ ]balance|spend(?:ing)?[_ ](?:limit|cap)|api usage limits|credits are depleted"
    r"|file_?storage|per ?day|limit: 0\b"
)
_BAD_KEY = re.compile(r"api[_ ]key[_ ](?:invalid|not valid|expired)|(?:invalid|incorrect).api.key")
_NO_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown|unexpected) model|not a valid model|pinned to"
    r"|\bmodel\b.{0,120}(?:not found|does not exist|not exist)"
)
_BLIND = re.compile(
    r"not (?:a )?multimodal|only supported by certain models|not support (?:image|vision|multi)"
    r"|image input (?:modality )?is not (?:supported|enabled)"
)
_DECLINED = re.compile(
    r"content_policy_violation|content_filter|content filtering policy|invalid_prompt"
    r"|data_?inspection_?failed|requires moderation|bio_policy"
)
_TOO_LONG = re.compile(
    r"context[_ ](?:length|window|size|limit)|prompt is too long|maximum model length"
    r"|input token count|request too large|input (?:is )?too long|range of input length"
    r"|model token limit|too many input tokens|max_model_len|maximum (?:prompt|sequence) length"
)
_TOO_MANY_IMAGES = re.compile(r"(?:at most|too many|maximum of|up to) (?:\d+ )?image")
_PARAMETER = re.compile(
    r"(?:unknown|unsupported|unrecognized|unexpected) (?:parameter|value|field|name|request arg)"
    r"|extra inputs are not permitted|failed_precondition"
)


@dataclass(frozen=True)
class Failure:
    """An error as a server sent it. The body is its JSON, or its text."""

    status: int
    body: object
    headers: Mapping[str, str]

    @property
    def text(self) -> str:
        """All of the body in lower case, to look for codes and phrases."""
        return (self.body if isinstance(self.body, str) else json.dumps(self.body)).lower()

    @property
    def message(self) -> str:
        found = self.body
        while isinstance(found, dict) and (
            inner := found.get("error") or found.get("message") or found.get("detail")
        ):
            found = inner
        return str(found or "no message")

    @property
    def is_refusal(self) -> bool:
        """Whether a content filter turned the request away."""
        return self.status in (400, 403) and bool(_DECLINED.search(self.text))


def error_for(failure: Failure, endpoint: Endpoint, parameters: Mapping[str, Any]) -> ModelError:
    """`parameters` are the settings that were sent: a complaint about one holds for every item."""
    status, text = failure.status, failure.text
    said = f"HTTP {status} from {public_url(endpoint.url)}: {brief(failure.message, endpoint)}"
    if failure.is_refusal:
        return BlockedError(said)
    if status == 402 or (status < 500 and _SPENT.search(text)):
        return FatalError(f"{said}\nThe quota is spent. Add credit or wait, then run this again.")
    if status == 429 and "request too large" in text:
        return RequestError(f"{said}\nLower --max-tokens or --frames, or raise the rate limit.")
    if status != 429 and _limit_fills_context(parameters, text):
        return FatalError(f"{said}\nNo request fits beside this --max-tokens. Lower it.")
    # Servers give this under any status, and another try would not make it shorter.
    if status == 413 or (status != 429 and _TOO_LONG.search(text)):
        return RequestError(f"{said}\nThe request is too large. Lower --frames or --max-tokens.")
    if status in _TRANSIENT_STATUSES or (status >= 500 and status != 501):
        return TransientError(said, retry_after_s(failure))
    if status in (401, 403) or _BAD_KEY.search(text):
        return FatalError(f"{said}\n{_key_advice(endpoint)}")
    if status == 400 and "/v1/responses" in text:
        return FatalError(f"{said}\nStart a run with --api responses.")
    if status not in (400, 415, 422) or _NO_MODEL.search(text):
        where = "" if endpoint.official else ", and the server's address"
        return FatalError(f"{said}\nCheck the model's name{where}.")
    if _BLIND.search(text):
        return FatalError(f"{said}\nChoose a model that takes images.")
    if _TOO_MANY_IMAGES.search(text):
        return RequestError(f"{said}\nSet --max-images to what the server allows.")
    if _PARAMETER.search(text) or _names_one_of(parameters, text):
        return FatalError(f"{said}\nThe server refuses a setting. Change it or leave it out.")
    return RequestError(said)


def brief(message: str, endpoint: Endpoint) -> str:
    """A server's words as one short line without a key."""
    # Scrubbed before it is cut, or half a key could survive.
    line = " ".join(scrub(message, endpoint.secrets).split())
    line = "".join(filter(str.isprintable, line[: MAX_MESSAGE_CHARS + 1]))
    return line if len(line) <= MAX_MESSAGE_CHARS else line[:MAX_MESSAGE_CHARS] + "…"


def _key_advice(endpoint: Endpoint) -> str:
    if endpoint.key_variables:
        names = " or ".join(endpoint.key_variables)
        return f"Check the key in {names} and what it may use, or name another with --api-key-env."
    return "No key was sent. Name the variable that holds this server's key with --api-key-env."


def _limit_fills_context(parameters: Mapping[str, Any], text: str) -> bool:
    context = re.search(r"context length (?:is|of) (?:only )?(\d{1,9})", text)
    limit = parameters.get("max_tokens") or parameters.get("max_completion_tokens") or 0
    return bool(context and limit >= int(context[1]) and re.search(LIMIT_TOO_HIGH, text))


def _names_one_of(parameters: Mapping[str, Any], text: str) -> bool:
    # These words turn up in errors of every kind.
    names = {path.rpartition(".")[2] for path in paths(parameters)} - {"type", "mode", "include"}
    words = (re.findall(r"[A-Z]?[a-z0-9]+", name) for name in names)
    patterns = ("[_ ]?".join(parts).lower() for parts in words if parts)
    return any(re.search(rf"(?<![a-z]){pattern}(?![a-z])", text) for pattern in patterns)


def retry_after_s(failure: Failure) -> float | None:
    """The wait that a server asks for: in a header, or in the body as Gemini's RetryInfo."""
    headers = {name.lower(): value for name, value in failure.headers.items()}
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    if (seconds := _number(value)) is not None:
        return seconds
    if (moment := _moment(value)) is not None:
        # The server's own clock, if it gives it, so that a wrong clock here does no harm.
        return max(0.0, moment - (_moment(headers.get("date", "")) or time.time()))
    delay = re.search(r'"retrydelay": "([\d.]+)s"', failure.text)
    return _number(delay[1]) if delay else None


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if 0 <= value < math.inf else None


def _moment(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def no_answer(error: BaseException, endpoint: Endpoint) -> TransientError:
    """The error for a time-out or a broken connection."""
    server = public_url(endpoint.url)
    cause = error.__cause__ or error
    if "Timeout" in type(error).__name__ and "Connect" not in type(cause).__name__:
        return TransientError(f"{server} timed out after {endpoint.timeout_s:g} s (--timeout).")
    detail = brief(str(cause) or type(cause).__name__, endpoint)
    return TransientError(f"The connection to {server} failed: {detail}")


@contextmanager
def reading_reply(endpoint: Endpoint) -> Iterator[None]:
    """Inside, a body of the wrong shape is a fault of the server, never an empty reply."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        detail = brief(f"{type(error).__name__}: {error}", endpoint)
        raise TransientError(
            f"{public_url(endpoint.url)} sent something other than a reply ({detail})."
        ) from None


def usable(read: Callable[[Any], Usage | None], block: object) -> Usage | None:
    """What `read` makes of a usage block. One that makes no sense leaves the cost unknown."""
    try:
        return read(block)
    except (ValueError, TypeError, LookupError, AttributeError):
        return None


def token_count(value: Any) -> int:
    """A count from a usage block, where null stands for none."""
    if value is not None and not (type(value) in (int, float) and 0 <= value < MAX_TOKEN_COUNT):
        raise ValueError(f"{value!r} is not a count of tokens")
    return int(value or 0)
