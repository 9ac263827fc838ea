import json
from collections import Counter

import pytest
from click.testing import CliRunner

from agentvqa.cli import demo, main
from agentvqa.data.selection import DEMO_FOLDER

DOMAINS = {"web", "egocentric", "games", "robotics", "spatial"}


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_the_shipped_set_is_valid_small_and_says_what_it_is():
    run("validate", DEMO_FOLDER)
    assert sum(path.stat().st_size for path in DEMO_FOLDER.rglob("*") if path.is_file()) < 3e6
    card = (DEMO_FOLDER / "README.md").read_text("utf-8")
    assert "simulated, unreviewed by people, and not the paper's items" in card


def test_the_shipped_set_runs_and_has_twelve_items_in_each_domain(tmp_path):
    run("run", "--demo", "--model", "baseline:random", "--out", tmp_path)
    items = [json.loads(line) for line in (tmp_path / "items.jsonl").read_bytes().splitlines()]
    counts = Counter(item["groups"]["domain"] for item in items)
    assert {item["origin"] for item in items} == {"demo"}
    assert counts == demo.COUNTS
    assert counts.keys() == DOMAINS
    assert min(counts.values()) >= 12


@pytest.mark.slow
def test_one_command_builds_a_demo_release_of_all_five_domains(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "COUNTS", dict.fromkeys(DOMAINS, 1))
    run("build", "demo", "--out", tmp_path / "demo")
    listed = run("list", "--data-dir", tmp_path / "demo").stdout
    assert all(domain in listed for domain in DOMAINS)
    assert json.loads((tmp_path / "demo/release.json").read_bytes())["origin"] == "demo"
