"""The `list` verb."""

from typing import Any

import click

from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import echo_json
from vqa_harness.cli.options import json_option
from vqa_harness.core.itemset import configs_of


def command(cli: BenchmarkCli) -> click.Command:
    @click.command("list")
    @cli.options_for("list")
    @json_option
    def list_configs(as_json: bool, **selection: Any) -> None:
        """Show the configs with their sizes."""
        from vqa_harness.runs.summary_text import ORIGIN_WORDS

        benchmark = cli.load()
        held = benchmark.dataset.parts(**selection)
        origin = "published"
        if any(value is not None and value is not False for value in selection.values()):
            origin = benchmark.dataset.open(",".join(held), **selection).origin
        configs = configs_of({name: group for name, (group, _) in held.items()})
        sizes = {name: sum(held[part][1] for part in parts) for name, parts in configs.items()}
        added = cli.added(**selection) if cli.added else {}
        if as_json:
            echo_json(
                [{"config": name, "items": n, "origin": origin} for name, n in sizes.items()]
                + [{"config": name, "items": n, "origin": "generated"} for name, n in added.items()]
            )
            return
        click.echo(f"{benchmark.title}: {ORIGIN_WORDS[origin]}")
        rows = [("all", 0)]
        for group in dict.fromkeys(group for group, _ in held.values()):
            rows += [(group, 1), *((part, 2) for part in configs[group] if part != group)]
        width = max(map(len, sizes)) + 4
        for name, depth in rows:
            click.echo(f"{'  ' * depth + name:<{width}} {sizes[name]:>6}")
        if added:
            click.echo("Added tasks, asked for by name and with --seed:")
        for name, size in added.items():
            click.echo(f"{'  ' + name:<{width}} {size:>6}")

    return list_configs
