import click
from click.testing import CliRunner

from vqa_harness.cli.group import Command


def test_a_command_prints_what_its_output_cannot_encode_as_escapes():
    command = Command("say", callback=lambda: click.echo("ρ → é"), help="ρ")
    for arguments, printed in (([], "\\u03c1 \\u2192 é"), (["--help"], "\\u03c1")):
        result = CliRunner(charset="cp1252").invoke(command, arguments, catch_exceptions=False)
        assert printed in result.stdout
