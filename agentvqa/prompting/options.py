"""AgentVQA's own ways of asking."""

from dataclasses import dataclass

from vqa_harness.core.benchmark import PromptOptions
from vqa_harness.core.limits import MAX_FRAMES
from vqa_harness.core.options import one_of, option, whole

DEFAULT_FRAMES = 32


@dataclass(frozen=True)
class AgentVQAOptions(PromptOptions):
    frames: int | None = option(
        None,
        f"Frames of a video. A list sweeps.  [default: {DEFAULT_FRAMES}]",
        "N",
        whole(1, MAX_FRAMES),
        sweeps=True,
    )
    video: str | None = option(
        None,
        "How a video is sent.  [default: whole to Gemini, unless --frames is given]",
        "whole|frames",
        one_of("whole", "frames"),
    )
    history: bool = option(True, "Leave out the action history.")
    rotate_options: bool = option(False, "Ask once with each option first.")
    answer_mode: str = option(
        "choice",
        "With action, the model sees no options, and gives the action or the point itself.",
        "choice|action",
        one_of("choice", "action"),
    )
