"""The APIs side by side, for tests that hold for each."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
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
    options: dict = field(default_factory=dict)

    def __str__(self):
        return "-".join([self.spec.partition(":")[0], *self.options.values()])

    def started(self, server, spec=None, **options):
        return started(spec or self.spec, **{"base_url": server.url, **self.options, **options})

    def turn_by_turn(self, *steps):
        """A reply function that takes a conversation's nth step after its nth turn of the model.

        Unlike `script`, it serves many conversations at once, and ones that are resumed.
        """

        def reply(body):
            taken = sum(turn.role == "assistant" for turn in self.api.turns_of(body))
            return steps[min(taken, len(steps) - 1)]

        return reply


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
RESPONSES = replace(OPENAI, spec="openai:gpt-5.6-sol", options={"api": "responses"})
PROVIDERS = (OPENAI, ANTHROPIC, GEMINI)
APIS = (*PROVIDERS, RESPONSES)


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
    with provider.server(reply) as server, provider.started(server, spec, **options) as model:
        return model.ask(request), server
