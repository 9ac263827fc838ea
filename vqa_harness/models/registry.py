"""From a model spec to a model."""

from collections.abc import Callable

from vqa_harness.agents.agent import AgentModel
from vqa_harness.core.errors import InputError
from vqa_harness.models.base import Connection, Model, ModelSettings
from vqa_harness.models.endpoint import public_url
from vqa_harness.models.options import check_options
from vqa_harness.models.providers.anthropic import AnthropicModel
from vqa_harness.models.providers.gemini.model import GeminiModel
from vqa_harness.models.providers.hf.model import LocalModel
from vqa_harness.models.providers.openai.chat import OpenAIModel

__all__ = ["open_model", "public_url"]

_PROVIDERS: dict[str, Callable[[ModelSettings, Connection], Model]] = {
    "openai": OpenAIModel,
    "anthropic": AnthropicModel,
    "gemini": GeminiModel,
    "hf": LocalModel,
    "agent": AgentModel,
}


def open_model(settings: ModelSettings, connection: Connection) -> Model:
    """Check the settings and make the model. Nothing is called, read or loaded until `start`."""
    name = settings.name
    if settings.provider not in _PROVIDERS or not name or name != name.strip():
        specs = ", ".join(f"{provider}:NAME" for provider in _PROVIDERS)
        raise InputError(
            f"Unknown model {settings.spec!r}. Use {specs}, baseline:random or baseline:constant."
        )
    check_options(settings, connection)
    return _PROVIDERS[settings.provider](settings, connection)
