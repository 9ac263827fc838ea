"""AgentVQA as the harness sees it."""

from agentvqa.analyses import ANALYSES
from agentvqa.data.sources import DOMAINS, SOURCES
from agentvqa.dataset import AgentVQADataset
from agentvqa.prompting.options import AgentVQAOptions
from agentvqa.prompting.requests import AgentVQAPrompter
from agentvqa.scoring.scorer import BREAKDOWNS, AgentVQAScorer
from vqa_harness.report.analyses import ReportedBenchmark

AGENTVQA = ReportedBenchmark(
    name="agentvqa",
    title="AgentVQA",
    breakdowns=BREAKDOWNS,
    options=AgentVQAOptions,
    dataset=AgentVQADataset(),
    prompter=AgentVQAPrompter(),
    scorer=AgentVQAScorer(),
    analyses=ANALYSES,
    temperatures=(0.2, 0.8),
    group_order=(*DOMAINS, *SOURCES),
)
