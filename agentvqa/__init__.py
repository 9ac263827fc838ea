"""AgentVQA: can a vision-language model read the visual state that an agent acts on?"""

from typing import TYPE_CHECKING

from vqa_harness import autoload
from vqa_harness.system.lazy import exports
from vqa_harness.version import VERSION as __version__

if TYPE_CHECKING:
    from agentvqa import tools
    from agentvqa.api import build_request, compare, load_dataset, run
    from agentvqa.scoring.actions import extract_action
    from agentvqa.scoring.letters import extract_letter
    from vqa_harness.media.frames import sample_frames

__all__ = [
    "__version__",
    "build_request",
    "compare",
    "extract_action",
    "extract_letter",
    "load_dataset",
    "run",
    "sample_frames",
    "tools",
]

__getattr__, __dir__ = exports(
    __name__,
    build_request="agentvqa.api",
    compare="agentvqa.api",
    extract_action="agentvqa.scoring.actions",
    extract_letter="agentvqa.scoring.letters",
    load_dataset="agentvqa.api",
    run="agentvqa.api",
    sample_frames="vqa_harness.media.frames",
    tools="agentvqa.tools",
)
autoload.install()
