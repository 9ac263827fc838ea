"""The providers, and the way from a model spec to a model. A provider is imported when used."""

from importlib import import_module

from vqa_harness.core.errors import InputError
from vqa_harness.models.base import Connection, Model, ModelSettings, Provider

# The prefix of a spec, and the module that holds its `PROVIDER`.
PROVIDERS = {
    "openai": "vqa_harness.models.providers.openai.model",
    "anthropic": "vqa_harness.models.providers.anthropic",
    "gemini": "vqa_harness.models.providers.gemini.model",
    "hf": "vqa_harness.models.providers.hf.model",
    "agent": "vqa_harness.agents.agent",
}
SPECS = ", ".join(f"{prefix}:NAME" for prefix in PROVIDERS)


def provider_of(prefix: str) -> Provider:
    provider: Provider = import_module(PROVIDERS[prefix]).PROVIDER
    return provider


def open_model(settings: ModelSettings, connection: Connection) -> Model:
    """Check the settings and make the model. Nothing is called, read or loaded until `start`."""
    name = settings.name
    if settings.provider not in PROVIDERS or not name or name != name.strip():
        raise InputError(
            f"Unknown model {settings.spec!r}. Use {SPECS}, baseline:random or baseline:constant."
        )
    return provider_of(settings.provider).open(settings, connection)
