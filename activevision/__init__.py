"""ActiveVision: can a vision-language model keep looking?"""

from typing import TYPE_CHECKING

from activevision.tasks import TASKS
from vqa_harness import autoload
from vqa_harness.system.lazy import exports
from vqa_harness.version import VERSION as __version__

if TYPE_CHECKING:
    from activevision import tools
    from activevision.api import build_request, compare, load_dataset, run
    from activevision.generation import generate
    from activevision.scoring.answers import extract_answer

__all__ = [
    "TASKS",
    "__version__",
    "build_request",
    "compare",
    "extract_answer",
    "generate",
    "load_dataset",
    "run",
    "tools",
]

__getattr__, __dir__ = exports(
    __name__,
    build_request="activevision.api",
    compare="activevision.api",
    extract_answer="activevision.scoring.answers",
    generate="activevision.generation",
    load_dataset="activevision.api",
    run="activevision.api",
    tools="activevision.tools",
)
autoload.install()
