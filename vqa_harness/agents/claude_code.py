"""`agent:claude-code`: Claude Code in print mode, read from its stream of JSON lines."""

import math
import os
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from vqa_harness.agents import presets
from vqa_harness.agents.program import Access, Program, Report, events, installed
from vqa_harness.core.usage import Usage
from vqa_harness.models import keys
from vqa_harness.models.base import Reply
from vqa_harness.models.faults import usable
from vqa_harness.models.prices import cost_of
from vqa_harness.models.providers.anthropic import EFFORTS, read_usage

TOOLS = "Bash,Read,Write,Edit,Glob,Grep"
_OPTIONS = (
    *("--print", "--verbose", "--output-format", "stream-json", "--no-session-persistence"),
    # Allowing each tool works for root too, which skipping all permissions does not.
    *("--permission-mode", "dontAsk", "--tools", TOOLS, "--allowedTools", TOOLS),
    *("--disallowedTools", "WebSearch,WebFetch", "--strict-mcp-config"),
)
_TOKEN_VARIABLES = ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN")
_LOGIN_FILE = ".credentials.json"


class ClaudeCode(presets.Preset):
    provider = "anthropic"
    efforts = EFFORTS

    def program(self) -> Program:
        claude = installed("claude", "@anthropic-ai/claude-code")
        effort = ["--effort", self.settings.effort] if self.settings.effort else []
        return replace(claude, command=(*claude.command, *_OPTIONS, *self._model_option, *effort))

    def access(self) -> Access:
        variables = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        if self._endpoint.base_url:
            variables["ANTHROPIC_BASE_URL"] = self._endpoint.base_url
        if key := self._key():
            return Access({**variables, "ANTHROPIC_API_KEY": key}, secrets=self._endpoint.secrets)
        for variable in _TOKEN_VARIABLES:
            if token := keys.read_key([variable]):
                return Access({**variables, variable: token}, secrets=(token,))
        folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        if login := presets.borrowed_login(folder / _LOGIN_FILE, ["claudeAiOauth"]):
            return Access(variables, {f".claude/{_LOGIN_FILE}": login[0]}, login[1])
        return Access(variables)

    def read(self, stdout: Path) -> Report:
        said, result, retry = "", None, None
        billed: dict[tuple[str, str], Usage] = {}
        for event in events(stdout):
            if event.get("type") == "result":
                result = event
            elif event.get("subtype") == "api_retry":
                retry = event
            # The tool words its own errors as messages of the assistant.
            elif event.get("type") == "assistant" and not event.get("error"):
                message, blocks = event["message"], event["message"]["content"]
                # Each block of one message comes as an event, with that message's usage.
                if usage := usable(read_usage, message.get("usage")):
                    billed[message.get("model"), message.get("id")] = usage
                said = "".join(each["text"] for each in blocks if each["type"] == "text") or said
                retry = None
        unfinished = Report(Reply(said), finished=False, so_far=self._total(billed))
        report = unfinished if result is None else _report(result, said)
        if retry is None or report.finished or report.status is not None:
            return report
        problem = f"its API does not answer ({retry.get('error')})"
        return replace(report, problem=problem, status=retry.get("error_status"), is_faulty=True)

    def _total(self, billed: dict[tuple[str, str], Usage]) -> Reply | None:
        """The tokens and the cost of these messages, each by its model and its id."""
        if not billed:
            return None
        costs = [
            cost_of(replace(self._model, spec=f"anthropic:{model}"), usage, None)
            for (model, _), usage in billed.items()
        ]
        total = Usage(*map(sum, zip(*map(astuple, billed.values()), strict=True)))
        return Reply("", usage=total, cost=None if None in costs else sum(filter(None, costs)))


def _report(result: dict[str, Any], said: str) -> Report:
    cost: Any = result.get("total_cost_usd")
    cost = float(cost) if type(cost) in (int, float) and 0 <= cost < math.inf else None
    reply = Reply(said, usage=usable(read_usage, result.get("usage")), cost=cost)
    subtype = str(result.get("subtype"))
    if result.get("stop_reason") == "refusal":
        return Report(replace(reply, status="refused"), finished=True)
    if subtype.startswith("error_max_") or result.get("stop_reason") == "max_tokens":
        return Report(replace(reply, status="truncated"), finished=True)
    if result.get("is_error") or subtype != "success":
        problem = result.get("result") or "; ".join(result.get("errors", ())) or subtype
        return Report(reply, False, str(problem), result.get("api_error_status"))
    return Report(replace(reply, text=str(result["result"] or "")), finished=True)
