"""The command that builds the demo set, which ships in agentvqa/demo."""

import tempfile
from pathlib import Path

import click

from vqa_harness.cli.options import PATH
from vqa_harness.core.errors import InputError
from vqa_harness.system.extras import require

SEED = 0
# Each is a multiple of its domain's kinds of question.
COUNTS = {"web": 16, "games": 15, "robotics": 12, "spatial": 12, "egocentric": 12}


@click.command()
@click.option("--out", type=PATH, required=True, help="The folder for the release.")
@click.option("--work", type=PATH, help="A work folder to keep and resume, not a temporary one.")
def demo(out: Path, work: Path | None) -> None:
    """Build the demo set: simulated, unreviewed by people, and not the paper's items."""
    require("browser,minigrid,mujoco", "playwright", "minigrid", "mujoco")
    with tempfile.TemporaryDirectory() as temporary:
        _build(work or Path(temporary), out)
    click.echo(f"{sum(COUNTS.values())} demo items are in {out}.")


def _build(work: Path, out: Path) -> None:
    from agentvqa.curation.collect.browser import browser_source
    from agentvqa.curation.collect.collector import collect
    from agentvqa.curation.collect.gridworld import MINIGRID
    from agentvqa.curation.collect.scene.egocentric import EGOCENTRIC
    from agentvqa.curation.collect.scene.robotics import ROBOTICS
    from agentvqa.curation.collect.scene.spatial import SPATIAL
    from agentvqa.curation.construct.drafts import construct
    from agentvqa.curation.release import write_release

    with browser_source([]) as pages:
        collect(work, pages, COUNTS[pages.domain], SEED)
    for source in (MINIGRID, ROBOTICS, SPATIAL, EGOCENTRIC):
        collect(work, source, COUNTS[source.domain], SEED)
    done = construct(work, seed=SEED)
    if (built := done.added + done.present) != sum(COUNTS.values()):
        raise InputError(
            f"{work} holds {built} items, and the demo set has {sum(COUNTS.values())}. "
            "Use a work folder that holds nothing else."
        )
    write_release(work, out, origin="demo")
