"""AgentVQA: can a vision-language model read the visual state that an agent acts on?"""

from typing import TYPE_CHECKING

from vqa_harness import autoload
from vqa_harness.lazy import exports
from vqa_harness.version import VERSION as __version__

if TYPE_CHECKING:
    from agentvqa.api import build_request, load_dataset, run
    from agentvqa.frames import sample_frames
    from agentvqa.letters import extract_letter

__all__ = ["__version__", "build_request", "extract_letter", "load_dataset", "run", "sample_frames"]

__getattr__, __dir__ = exports(
    __name__,
    build_request="api",
    extract_letter="letters",
    load_dataset="api",
    run="api",
    sample_frames="frames",
)
autoload.install()
