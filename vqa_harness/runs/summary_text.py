"""A summary in plain words, for the terminal."""

from collections.abc import Mapping
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import some
from vqa_harness.runs.store.summary import is_finished
from vqa_harness.system.console import dollars, printable

ORIGIN_WORDS = {
    "published": "published items",
    "demo": "demo items (simulated, unreviewed by people, not the paper's items)",
    "generated": "generated items (not the paper's)",
    "custom": "custom items (not shown to be the published ones)",
}


def percent(share: float | None) -> str:
    return "none" if share is None else f"{100 * share:.1f}%"


def short_form(benchmark: Benchmark[Any], summary: Mapping[str, Any]) -> str:
    lines = [
        f"{summary['name'] or summary['model']} on {benchmark.title} {summary['config']}: "
        f"{ORIGIN_WORDS[summary['origin']]}",
        "No item was scored.",
    ]
    if summary["n"]:
        lines[1] = (
            f"Score {percent(summary['score'])} (95% interval {_interval(summary)}), "
            f"n = {summary['n']}. Guessing gets {percent(summary['chance'])}. "
            f"Cost: {dollars(summary['cost'])}."
        )
    lines += votes_lines(summary)
    breakdowns = [summary.get(f"by_{key}", {}) for key in benchmark.breakdowns]
    for groups in [by for by in breakdowns if len(by) > 1][:1]:
        width = max(map(len, groups))
        lines += [
            f"  {name:<{width}}  {percent(group['score']):>6}  ({_interval(group)})  "
            f"n = {group['n']}, guessing {percent(group['chance'])}"
            for name, group in groups.items()
        ]
    return printable("\n".join([*lines, *caveats(summary)]))


def votes_lines(summary: Mapping[str, Any]) -> list[str]:
    """What the repeats are worth together, if there are any."""
    if not (vote := summary.get("majority_vote")) or not vote["n"]:
        return []
    repeats, passing = [*summary["pass_at"].items()][-1]
    return [
        f"That is the mean of {repeats} repeats. Majority vote: {percent(vote['score'])} "
        f"({_interval(vote)}). pass@{repeats}: {percent(passing['score'])} ({_interval(passing)})"
        + f", both on the {vote['n']} items with every repeat" * (vote["n"] < summary["n"])
        + "."
    ]


def _interval(group: Mapping[str, Any]) -> str:
    return f"{percent(group['ci_low'])} to {percent(group['ci_high'])}"


def caveats(summary: Mapping[str, Any]) -> list[str]:
    """What a reader must know to trust the score, each with its remedy."""
    found = list(summary["warnings"])
    if summary["score_official"] not in (None, summary["score"]):
        found.append(f"By the authors' scoring rule: {percent(summary['score_official'])}.")
    of_all = f"of {summary['replies']}"
    if count := summary["unanswered"]:
        found.append(
            f"Replies with no readable answer, counted as wrong: {count} {of_all}. "
            f"Score on the others: {percent(summary['score_answered'])}."
        )
    if count := summary["truncated"]:
        limit = "--timeout" if summary["model"].startswith("agent:") else "--max-tokens"
        found.append(f"Replies cut off: {count} {of_all}. Run again with a higher {limit}.")
    if count := summary["refused"]:
        found.append(f"Refusals: {count} {of_all}. Read them; another --prompt may help.")
    if count := summary["blocked"]:
        found.append(f"Among the failed requests, blocked by a gateway's filter: {count}.")
    if count := summary["left_out"]:
        found.append(f"Items left out for having no target to act on: {count}.")
    gaps = {
        "failed requests": summary["failed"],
        "items without all their replies": summary["missing"],
        "malformed rows skipped": len(summary["skipped"]),
    }
    if summary["stopped_early"]:
        found.append(
            "STOPPED EARLY, once a comparison was settled. Such a stop exaggerates the gap, so do "
            "not quote this score. The same command without --against finishes the run."
        )
    if not is_finished(summary):
        listed = "; ".join(f"{what}: {count}" for what, count in gaps.items() if count)
        found.append(f"INCOMPLETE, and scored without these. {listed.capitalize() or 'No items'}.")
    if summary["skipped"]:
        found.append(f"Skipped: {some(summary['skipped'])}.")
    if summary["stopped"]:
        found.append(f"Stopped: {summary['stopped']}")
    return found
