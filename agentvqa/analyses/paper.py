"""The scores that AgentVQA's authors published."""

from collections import Counter
from statistics import fmean

from agentvqa.data.sources import DOMAINS, SOURCES
from vqa_harness.report.analyses import Paper, Result
from vqa_harness.report.runs import Run

# Percent right in web, egocentric, games, robotics and spatial. Their mean is the overall score.
_PERCENTS = {
    "Gemini 3.7 Flash": (40.5, 67.0, 70.0, 52.5, 62.5),
    "Gemini 3.1 Pro": (34.5, 64.0, 68.0, 51.0, 61.0),
    "GPT-5.6-sol (thinking-high)": (47.0, 69.0, 62.5, 45.5, 51.0),
    "Qwen3.7 Flash": (43.0, 72.5, 61.0, 43.5, 55.0),
    "Qwen3.8 27B": (30.0, 69.0, 61.5, 42.5, 51.5),
    "Qwen3.7 Plus": (32.5, 60.0, 61.5, 39.0, 50.0),
    "Kimi K3": (22.0, 64.0, 63.5, 39.0, 53.0),
    "GPT-5.6-luna (thinking-high)": (34.5, 65.0, 61.0, 35.5, 43.5),
    "Qwen3.5 35B-A3B": (34.5, 62.0, 55.5, 42.0, 45.5),
    "Qwen3.5 397B-A17B": (25.0, 65.0, 57.5, 40.0, 51.5),
    "Qwen3.5 27B": (32.5, 57.0, 49.5, 43.0, 51.5),
    "Qwen3.5 122B-A10B": (26.0, 60.0, 53.0, 41.0, 50.0),
    "Claude Opus 4.8": (35.5, 60.0, 50.5, 33.0, 41.0),
    "Claude Sonnet 5": (38.0, 47.0, 53.0, 36.5, 42.5),
    "GLM-4.5V": (25.0, 65.0, 46.5, 37.0, 41.0),
    "GLM-4.6V": (25.5, 54.0, 47.5, 42.5, 39.5),
    "GPT-5.6-sol (thinking-none)": (16.0, 59.0, 44.5, 30.5, 41.0),
    "GLM-4.1V-9B-Base": (20.5, 46.0, 37.5, 33.0, 44.5),
    "GLM-4.1V-9B-Thinking": (19.0, 53.0, 41.0, 25.5, 38.5),
    "GPT-5.6-luna (thinking-none)": (19.5, 46.0, 37.5, 29.0, 32.0),
    "GPT-4o": (21.5, 40.0, 29.0, 31.5, 35.0),
    "Llama 4 Maverick": (18.5, 49.0, 23.0, 19.5, 30.0),
}
_SIZES = Counter(source.domain for source in SOURCES.values() for _ in range(source.rows))

_WITH_VIDEO = {"marioqa", *(name for name, each in SOURCES.items() if each.domain == "egocentric")}


def _videos(run: Run) -> list[str]:
    settings = run.info.settings
    sources = {tally.groups.get("source") for tally in run.tallies.values()}
    if sources.isdisjoint(_WITH_VIDEO) or settings.get("image") is False:
        return []
    if settings.get("video") == "whole":
        framed = sum(count for note, count in run.notes.items() if "sent as frames" in note)
        ours = "Its videos went whole" + f", but {framed:,} as frames" * bool(framed)
    elif settings.get("video") == "frames":
        ours = f"Its videos went as up to {settings.get('frames')} frames"
    else:
        ours = "It is not known whether its videos went whole or as frames"
    return [f"{ours}; the authors send whole videos to models that take them, and else 32 frames."]


PAPER = Paper(
    credit=(
        "Published figures: Gupta, Konan, Yin, Sarch and Liu, “AgentVQA: A Unified Benchmark for "
        "Agentic Visual Understanding”, arXiv:2610.31494."
    ),
    caveat=(
        "The prompt's wording differs from the authors', and they divide by the replies that they "
        "could read, so a run's place among their figures is approximate."
    ),
    results=[
        Result(
            name,
            "model",
            round(fmean(percents) / 100, 4),
            {domain: percent / 100 for domain, percent in zip(DOMAINS, percents, strict=True)},
        )
        for name, percents in _PERCENTS.items()
    ],
    items=_SIZES.total(),
    group_items=_SIZES,
    divides_by_readable=True,
    remarks=_videos,
)
