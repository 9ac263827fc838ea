"""The scores that ActiveVision's authors published."""

from vqa_harness.report.analyses import Paper, Result

_ITEMS = 85
_RIGHT = {
    "model": {
        "GPT-5.5": 9,
        "Gemini 3.5 Flash": 7,
        "Gemini 3.1 Pro": 5,
        "Claude Opus 4.7": 4,
        "Claude Fable 5": 3,
        "Claude Opus 4.8": 2,
    },
    "agent": {"Fable 5 as an agent": 43, "Codex": 32, "Opus 4.8 as an agent": 21},
}

PAPER = Paper(
    credit=(
        "Published figures: Zhang, Tao, Wang, Liu, Ma and Neiswanger, “An Exam for Active "
        "Observers”, arXiv:2607.16165. Their agents took 12 to 15 minutes and $2.74 to $7.63 an "
        "item, and their people 34 seconds. With no image, a model scored 2.4%."
    ),
    caveat=(
        "The questions are the authors', but replies are read by another rule than theirs. These "
        "are the paper's figures, not a current ranking."
    ),
    results=[
        Result("Three people", "people", 0.961),
        *(
            Result(name, kind, right / _ITEMS)
            for kind, entries in _RIGHT.items()
            for name, right in entries.items()
        ),
    ],
    items=_ITEMS,
)
