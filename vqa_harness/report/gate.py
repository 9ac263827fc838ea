"""`compare`: whether a new run is worse than a base run, overall or on any task or source."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, some
from vqa_harness.report.content import Interval, counted, listed, p_value, span, written
from vqa_harness.report.pairing import grouped, paired_on
from vqa_harness.report.pooling import asked_differently, pooled
from vqa_harness.report.runs import Run, folders_at, labelled, open_run, shared_digests
from vqa_harness.runs.store.records import FORMAT_VERSION
from vqa_harness.runs.store.summary import is_finished
from vqa_harness.runs.summary_text import ORIGIN_WORDS
from vqa_harness.stats.gate import corrected, outcome_of
from vqa_harness.stats.paired import Paired
from vqa_harness.system.console import printable

_OF_THE_MODEL = ("model", "name", "base_url")
_WORDS = {"better": "clearly better", "worse": "clearly worse", "cannot_tell": "no clear change"}


def open_side(benchmark: Benchmark[Any], path: Path) -> Run:
    """A run, or a folder of runs that pool into one."""
    folders = folders_at([path], benchmark.name)
    first, *others = pooled(benchmark, [open_run(benchmark, folder) for folder in folders])
    if others:
        differing = asked_differently(first, others[0])
        why = f"differ in {listed(differing)}" if differing else "answer the same items"
        raise InputError(
            f"{path} holds runs that {why}: {some(r.label for r in labelled([first, *others]))}.\n"
            f"Name the folder of one of them, such as {first.folder.path}."
        )
    return first


def check_comparable(base: Run, origin: str, settings: Mapping[str, Any]) -> None:
    if base.origin != origin:
        raise InputError(f"The base run has {base.origin} items, and the new one {origin} items.")
    if base.is_acting != (settings.get("answer_mode") == "action"):
        raise InputError("One run acts and the other picks. `report` shows them side by side.")


@dataclass(frozen=True)
class _Sides:
    base: Run
    new: Run

    def figures(self, digests: Sequence[str], result: Paired, p: float) -> dict[str, Any]:
        return {
            "verdict": outcome_of(result, p),
            "base_score": self.base.scored_on(digests)["score"],
            "new_score": self.new.scored_on(digests)["score"],
            "difference": result.difference,
            "ci_low": result.ci_low,
            "ci_high": result.ci_high,
            "p": p,
            "n": result.n,
        }

    def changed(self, digests: Sequence[str], sign: int) -> list[str]:
        """The new run's ids of the items whose score moved this way."""
        ids = {item.digest: item.id for item in self.new.folder.items()}
        pairs = ((ids[d], self.new.tallies[d], self.base.tallies[d]) for d in digests)
        return sorted(i for i, a, b in pairs if sign * (a.right * b.tried - b.right * a.tried) > 0)


def compare(benchmark: Benchmark[Any], base_path: Path, new_path: Path) -> dict[str, Any]:
    """What `compare --json` prints. Its schema is `comparison`."""
    base, new = open_side(benchmark, base_path), open_side(benchmark, new_path)
    check_comparable(base, new.origin, new.info.settings)
    sides, digests, key = _Sides(base, new), shared_digests([new, base]), benchmark.breakdowns[1]
    if not digests and (new.tallies or new.summary["complete"]):
        raise InputError(
            f"{base_path} and {new_path} scored no item in common.\n"
            "Run both on the same items: each run.json has them under data."
        )
    result = paired_on(new, base, digests) if digests else Paired(0, 0.0, -1.0, 1.0, 1.0, 0, 0, 0)
    overall = sides.figures(digests, result, result.p)
    groups = grouped(new, key, digests)
    tests = {name: paired_on(new, base, groups[name]) for name in benchmark.in_order(groups)}
    parts = {n: sides.figures(groups[n], tests[n], p) for n, p in corrected(tests).items()}
    worse_on, better_on = (
        [name for name, part in parts.items() if part["verdict"] == verdict]
        for verdict in ("worse", "better")
    )
    verdict = "worse" if worse_on else overall["verdict"]
    # An early stop against another base, or by chance, has not settled this comparison.
    is_enough = new.summary["complete"] or (
        all(is_finished(part.summary) for part in new.parts) and overall["verdict"] != "cannot_tell"
    )
    return {
        "format_version": FORMAT_VERSION,
        "benchmark": benchmark.name,
        "origin": new.origin,
        "base": {"folder": str(base_path), "model": base.label},
        "new": {"folder": str(new_path), "model": new.label},
        "passed": is_enough and verdict != "worse",
        "incomplete": not is_enough,
        "stopped_early": new.stopped_early or base.stopped_early,
        **overall,
        "verdict": verdict,
        "overall_verdict": overall["verdict"],
        "worse_on": worse_on,
        "better_on": better_on,
        f"by_{key}": parts,
        "lost": sides.changed(digests, -1),
        "gained": sides.changed(digests, 1),
        "warnings": list(_warnings(base, new, len(digests), key)),
    }


def _warnings(base: Run, new: Run, shared: int, key: str) -> Iterator[str]:
    if new.stopped_early or base.stopped_early:
        yield (
            "A run stopped early, so these are sequential tests on the items up to the stop. "
            f"They can miss a loss on one {key}: finish the run to look for that."
        )
    elif unshared := len(base.tallies) + len(new.tallies) - 2 * shared:
        yield f"Left out, since only one run scored them: {counted(unshared, 'item')}."
    if differing := [name for name in asked_differently(base, new) if name not in _OF_THE_MODEL]:
        yield f"The runs also differ in {listed(differing)}."
    for side, run in (("base", base), ("new", new)):
        if not all(is_finished(part.summary) for part in run.parts):
            yield f"The {side} run is incomplete. The command that began it finishes it."
        yield from (f"The {side} run: {warning}" for warning in run.summary["warnings"])


def comparison_text(benchmark: Benchmark[Any], found: Mapping[str, Any]) -> str:
    base, new = (f"{found[side]['model']} ({found[side]['folder']})" for side in ("base", "new"))
    key = benchmark.breakdowns[1]
    parts = found[f"by_{key}"]
    lines = [_headline(found), f"New:  {new}", f"Base: {base}"]
    if found["n"]:
        lines.append(
            f"Overall, on {found['n']:,} {ORIGIN_WORDS[found['origin']]}: "
            f"{_WORDS[found['overall_verdict']]}.\n  {_change(found)}"
        )
    if len(parts) > 1:
        lines += [
            f"{name}: {_WORDS[parts[name]['verdict']]}.\n  {_change(parts[name], 'corrected ')}"
            for name in (*found["worse_on"], *found["better_on"])
        ]
        level = sum(part["verdict"] == "cannot_tell" for part in parts.values())
        lines += [f"No clear change on {level} of {len(parts)} {key}s."] * bool(level)
    for name in ("lost", "gained"):
        if ids := found[name]:
            lines.append(f"Items {name} ({len(ids):,}): {some(ids)}")
    return printable("\n".join([*lines, *found["warnings"]]))


def _headline(found: Mapping[str, Any]) -> str:
    places = ["overall"] * (found["overall_verdict"] == "worse")
    places += [f"on {listed(found['worse_on'])}"] * bool(found["worse_on"])
    if found["verdict"] == "worse":
        return f"FAILED: the new run is clearly worse {', and '.join(places)}."
    if found["incomplete"]:
        return "FAILED: the new run is incomplete."
    if found["verdict"] == "better":
        return "Passed: the new run is clearly better overall, and nowhere clearly worse."
    # Not finding a loss is not finding that there is none.
    loss = written(-min(found["ci_low"], 0), "points").lstrip("+")
    return (
        "Passed: the new run is nowhere clearly worse. "
        f"These items do not rule out a loss of {loss} points overall."
    )


def _change(figures: Mapping[str, Any], kind: str = "") -> str:
    gap = Interval(figures["difference"], figures["ci_low"], figures["ci_high"])
    return (
        f"{written(figures['base_score'], 'share')} to {written(figures['new_score'], 'share')}: "
        f"{written(gap, 'points')} points (95% interval {span(gap, 'points')}, "
        f"{kind}{p_value(figures['p'])}, n = {figures['n']:,})"
    )
