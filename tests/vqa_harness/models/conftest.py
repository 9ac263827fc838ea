import os

import pytest

from tests.support.providers import PROVIDERS


@pytest.fixture(autouse=True)
def no_real_accounts(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "CLAUDE_", "CODEX_")):
            monkeypatch.delenv(name)


@pytest.fixture(params=PROVIDERS, ids=str)
def provider(request):
    return request.param
