"""The three APIs side by side, for tests that hold for each."""

from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType

from PIL import Image

from tests.support import anthropic_api, gemini_api, openai_api
from vqa_harness.core.request import Request
from vqa_harness.media.pictures import encode
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.registry import open_model

PICTURE = encode(Image.new("RGB", (64, 48), "red"), "png")
REQUEST = Request("Which colour is this?", (PICTURE,))


@dataclass(frozen=True)
class Provider:
    """`api` is its stand-in's module, with RATE_LIMIT, SPENT_QUOTA, BAD_KEY and UNKNOWN_MODEL."""

    spec: str
    api: ModuleType
    server: object
    key_variable: str
    key_header: str
    url_variable: str

    def __str__(self):
        return self.spec.partition(":")[0]


OPENAI = Provider(
    "openai:some-model",
    openai_api,
    openai_api.openai_server,
    "OPENAI_API_KEY",
    "authorization",
    "OPENAI_BASE_URL",
)
ANTHROPIC = Provider(
    "anthropic:claude-opus-4-8",
    anthropic_api,
    anthropic_api.anthropic_server,
    "ANTHROPIC_API_KEY",
    "authorization",
    "ANTHROPIC_BASE_URL",
)
GEMINI = Provider(
    "gemini:gemini-3.1-pro-preview",
    gemini_api,
    gemini_api.gemini_server,
    "GEMINI_API_KEY",
    "x-goog-api-key",
    "GOOGLE_GEMINI_BASE_URL",
)
PROVIDERS = (OPENAI, ANTHROPIC, GEMINI)


def opened(spec, **options):
    """A model from the fields of `ModelSettings` and `Connection` together."""
    connection = {name: options.pop(name) for name in vars(Connection()) if name in options}
    return open_model(ModelSettings(spec, **options), Connection(**connection))


@contextmanager
def started(spec, **options):
    model = opened(spec, **options)
    model.start()
    try:
        yield model
    finally:
        model.close()


def exchange(provider, reply, spec=None, request=REQUEST, **options):
    """Ask once through the real SDK. Returns the reply and the server."""
    with (
        provider.server(reply) as server,
        started(spec or provider.spec, base_url=server.url, **options) as model,
    ):
        return model.ask(request), server
