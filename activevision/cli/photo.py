"""The options of `generate --style photo`, and what it prints."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.group import INCOMPLETE, echo_json
from vqa_harness.core.errors import InputError, some
from vqa_harness.system.console import dollars, printable

DEFAULT_IMAGE_MODEL = "gpt-image-2.5-sunburst"
DEFAULT_ATTEMPTS = 3
DEFAULT_CONCURRENCY = 4

photo_options = options.together(
    click.option(
        "--image-model", metavar="NAME", help=f"[default: the folder's, or {DEFAULT_IMAGE_MODEL}]"
    ),
    click.option("--quality", type=click.Choice(["low", "medium", "high"]), help="[default: high]"),
    click.option(
        "--attempts",
        type=click.IntRange(min=1),
        help=f"Pictures of an item before it is set aside.  [default: {DEFAULT_ATTEMPTS}]",
    ),
    click.option("--review", is_flag=True, help="Stop at the contact sheet, before sealing."),
    click.option("--reject", multiple=True, metavar="IDS", help="Keep these out of the release."),
    click.option("--restore", multiple=True, metavar="IDS", help="Take a rejection back."),
    click.option("--base-url", help="The address of another server than OpenAI's."),
    click.option("--api-key-env", metavar="NAME", help="The variable that holds the key."),
    options.pace_options,
    click.option("--dry-run", is_flag=True, help="Show the first prompt and estimate the cost."),
)


def generate_photos(
    config: str, recipe: Mapping[str, Any], out: Path, given: Mapping[str, Any], as_json: bool
) -> None:
    from activevision.data.selection import open_items
    from activevision.photo.job import Order, PhotoJob
    from activevision.photo.painter import Painter
    from vqa_harness.data.releases.claim import claim_on
    from vqa_harness.runs.options import ModelOptions

    name = given["image_model"] or (claim_on(out) or {}).get("image_model", DEFAULT_IMAGE_MODEL)
    name = name.removeprefix("openai:")
    model = ModelOptions.parse({**given, "model": f"openai:{name}"})
    reject, restore = (" ".join(given[n]).replace(",", " ").split() for n in ("reject", "restore"))
    attempts = given["attempts"] or DEFAULT_ATTEMPTS
    order = Order(name, given["quality"] or "high", attempts, given["review"], reject, restore)
    job = PhotoJob(open_items(config, **recipe, style="scaffold"), out, order)
    painter = Painter(name, order.quality, given["base_url"], model.connection, model.price)
    if model.limits.max_cost is not None and not painter.is_priced:
        raise InputError(
            f"The price of {name} is unknown, so --max-cost cannot be kept. "
            "Give --price IN,OUT in dollars a million tokens."
        )
    result = (
        job.estimate()
        if given["dry_run"]
        else job.run(painter, model.limits.or_usual(DEFAULT_CONCURRENCY))
    )
    if as_json:
        echo_json(result)
    else:
        click.echo(printable(_estimate(result) if given["dry_run"] else _outcome(result)))
    if not given["dry_run"] and (result["waiting"] or not result["passed"]):
        sys.exit(INCOMPLETE)


def _estimate(plan: Mapping[str, Any]) -> str:
    first = f"The first prompt:\n{plan['first_prompt']}\n\n" if plan["items"] else ""
    return (
        f"{first}Nothing was sent. {plan['items']} items need a picture. Rough cost: "
        f"{dollars(plan['cost_low'])} if each passes at once, and {dollars(plan['cost_high'])} if "
        "each needs every attempt."
    )


def _outcome(result: Mapping[str, Any]) -> str:
    lines = [f"Passed the check: {result['passed']}. Cost so far: {dollars(result['cost'])}."]
    if aside := [f"{item_id} ({state})" for item_id, state in result["set_aside"].items()]:
        lines.append(f"Set aside: {some(aside)}.")
    lines.append(f"Contact sheet: {result['sheet']}")
    if result["sealed"]:
        lines.append(f"{result['out']} holds {result['passed']} generated items (not the paper's).")
    elif result["waiting"]:
        reason = result["stopped"] or "Requests failed. The same command asks for them again."
        lines.append(f"Not sealed: {result['waiting']} items still need a picture. {reason}")
    elif result["passed"]:
        lines.append("Not sealed. Look through the sheet, then give the command without --review.")
    else:
        lines.append("Not sealed: no item passed. A higher --attempts tries again.")
    return "\n".join(lines)
