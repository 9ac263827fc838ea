"""ActiveVision as the harness sees it."""

from activevision.analyses import ANALYSES
from activevision.benchmark.prompter import ActiveVisionPrompter
from activevision.benchmark.scorer import BREAKDOWNS, ActiveVisionScorer
from activevision.data.dataset import ActiveVisionDataset
from activevision.tasks import FAMILIES, FAMILY_OF
from vqa_harness.core.benchmark import PromptOptions
from vqa_harness.report.analyses import ReportedBenchmark

ACTIVEVISION = ReportedBenchmark(
    name="activevision",
    title="ActiveVision",
    breakdowns=BREAKDOWNS,
    options=PromptOptions,
    dataset=ActiveVisionDataset(),
    prompter=ActiveVisionPrompter(),
    scorer=ActiveVisionScorer(),
    analyses=ANALYSES,
    level="difficulty",
    group_order=(*FAMILIES, *FAMILY_OF),
)
