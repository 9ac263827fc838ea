"""Options that several verbs take. They carry the names of the Python arguments."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from vqa_harness.models.dispatch import DEFAULT_RETRIES
from vqa_harness.models.registry import SPECS

F = TypeVar("F", bound=Callable[..., Any])
Options = Callable[[Any], Any]

PATH = click.Path(path_type=Path)


def together(*options: Options) -> Callable[[F], F]:
    """Several options as one decorator, listed in this order."""

    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
skip_invalid_option = click.option(
    "--skip-invalid", is_flag=True, help="Go on without malformed rows; the result is incomplete."
)

repo_options = together(
    click.option("--data-dir", type=PATH, help="A release, or a copy of the Hub repo."),
    click.option("--repo", help="Another Hub repo than the authors'."),
    click.option("--revision", help="Another revision than the pinned one."),
)

pace_options = together(
    click.option("--concurrency", type=int, help="Requests in flight at once."),
    click.option(
        "--retries", type=int, help=f"Retries of a request.  [default: {DEFAULT_RETRIES}]"
    ),
    click.option("--timeout", type=float, metavar="SECONDS", help="Time limit of a request."),
    click.option("--max-cost", type=float, metavar="DOLLARS", help="Stop once this is spent."),
    click.option("--price", metavar="IN,OUT", help="Dollars for a million input, output tokens."),
)

# All that `ModelOptions.parse` takes, except --model and --effort.
model_options = together(
    click.option("--base-url", help="The address of another server than the provider's."),
    click.option("--api-key-env", metavar="NAME", help="The variable that holds the key."),
    click.option("--temperature", help="A number, or none to leave it unset."),
    click.option("--max-tokens", type=int, help="The limit on a reply, reasoning included."),
    click.option("--extra-body", metavar="JSON", help="More fields for each request."),
    click.option("--max-images", type=int, help="How many images a request may hold."),
    click.option("--dtype", help="For hf: models, such as bfloat16."),
    click.option("--device", help="For hf: models, such as cuda:1."),
    click.option("--trust-remote-code", is_flag=True, help="Let an hf: model run its own code."),
    pace_options,
)

agent_options = together(
    click.option("--agent-command", metavar="CMD", help="For agent:custom. It prints its reply."),
    click.option("--no-sandbox", is_flag=True, help="Run an agent without a sandbox; recorded."),
)

MODEL_HELP = f"{SPECS}, baseline:random or baseline:constant."
