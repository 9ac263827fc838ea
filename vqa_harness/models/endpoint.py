"""Where an API's requests go, and which key may go with them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit, urlunsplit

from vqa_harness.core.errors import InputError
from vqa_harness.models import keys
from vqa_harness.models.base import Connection, ModelSettings, Service
from vqa_harness.models.registry import provider_of
from vqa_harness.system.secrets import secrets_in

# A reply that times out is paid for and lost, and a reasoning model can take many minutes.
DEFAULT_TIMEOUT_S = 1800.0
CONNECT_TIMEOUT_S = 20.0
# The SDKs insist on a key, even for a server that has none.
NO_KEY = "none"
_PUBLIC_QUERY = ("api-version",)


@dataclass(frozen=True)
class Endpoint:
    """`base_url` is None for the provider's default. `key_variables` may be sent to this server.

    A `trusted` server is the provider's, or the one that the SDK's own variable names.
    """

    base_url: str | None = field(repr=False)
    url: str = field(repr=False)
    official: bool
    trusted: bool
    key_variables: tuple[str, ...]
    needs_key: bool
    timeout_s: float
    body_secrets: tuple[str, ...] = field(repr=False)

    @property
    def root(self) -> str:
        """The address without its query, to which an SDK adds a path."""
        return urlunsplit(urlsplit(self.url)._replace(query="", fragment=""))

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query))

    def client_arguments(self, sdk: Any, variable: str, also: Iterable[str] = ()) -> dict[str, Any]:
        """For the client of OpenAI's or Anthropic's SDK, which are made alike.

        Another server gets neither the extra headers in the SDK's `variable` nor those in `also`.
        """
        lines = os.environ.get(variable, "").split("\n")
        names = [*(line.partition(":")[0].strip() for line in lines), *also]
        headers = {name: sdk.omit for name in names if name.lower() not in ("", "authorization")}
        key = self.read_key()
        return {
            "api_key": key,
            "base_url": self.root,
            "default_query": self.query,
            "default_headers": {} if self.trusted else headers | {"Authorization": f"Bearer {key}"},
            "timeout": sdk.Timeout(self.timeout_s, connect=CONNECT_TIMEOUT_S),
            "max_retries": 0,
        }

    def read_key(self) -> str:
        key = keys.read_key(self.key_variables)
        if key is None and self.needs_key:
            raise keys.missing_key(self.key_variables[-1])
        return key or NO_KEY

    @property
    def secrets(self) -> tuple[str, ...]:
        parts = urlsplit(self.url)
        pairs = (pair.partition("=") for pair in parts.query.split("&"))
        in_url = [parts.username or "", parts.password or ""]
        in_url += [value for name, _, value in pairs if name not in _PUBLIC_QUERY]
        in_variables = [os.environ.get(name, "").strip() for name in self.key_variables]
        return (*in_url, *map(unquote, in_url), *in_variables, *self.body_secrets)


def endpoint_of(settings: ModelSettings, connection: Connection) -> Endpoint:
    """The provider's key goes only there, to this machine, or where the SDK's variable points."""
    service = provider_of(settings.provider).service
    assert service is not None, f"{settings.provider}: has no API"
    from_variable = os.environ.get(service.url_variable, "").strip() or None
    base_url = from_variable if settings.base_url is None else settings.base_url.strip()
    if base_url == "":
        raise InputError(
            "--base-url is empty, as from an unset variable. Give the server's address."
        )
    url = base_url or service.url
    _check_url(url, service.url_variable if settings.base_url is None else "--base-url")
    official = _is_official(url, service)
    trusted = official or settings.base_url is None
    variables = service.key_variables if trusted or is_on_this_machine(url) else ()
    if connection.api_key_env is not None:
        keys.check_variable_name(connection.api_key_env)
        variables = (connection.api_key_env,)
    return Endpoint(
        base_url=base_url,
        url=url,
        official=official,
        trusted=trusted,
        key_variables=variables,
        needs_key=official or connection.api_key_env is not None,
        timeout_s=connection.timeout or DEFAULT_TIMEOUT_S,
        body_secrets=tuple(secrets_in(settings.extra_body)),
    )


def _is_official(url: str, service: Service) -> bool:
    """Whether requests go to the provider itself, at its main address or a regional one."""
    parts, own = urlsplit(url), urlsplit(service.url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(f".{own.hostname}")


def is_on_this_machine(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def _check_url(url: str, source: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise InputError(f"{source} must be an address such as http://localhost:8000/v1.")


def public_url(url: str) -> str:
    """An address without its credentials, and without a query that could hold some."""
    parts = urlsplit(url)
    query = [(name, value) for name, value in parse_qsl(parts.query) if name in _PUBLIC_QUERY]
    host = parts.netloc.rpartition("@")[2]
    return urlunsplit((parts.scheme, host, parts.path.rstrip("/"), urlencode(query), ""))
