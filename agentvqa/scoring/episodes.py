"""A live episode in a run folder. Its reply is how it ended, and its steps carry their faults."""

from vqa_harness.core.item import Verdict

ENDINGS = SUCCESS, FAILURE, OUT_OF_STEPS = "success", "failure", "out of steps"
# A step's fault begins with one of these. Only an expert can call an action wrong.
FAULTS = UNREADABLE, INVALID, WRONG = "unreadable", "invalid", "wrong"
# The runs on the expert's states lie in these folders of the live run, by their answer modes.
OFFLINE_RUNS = {"picking": "choice", "acting": "action"}


def judge_episode(reply: str | None) -> Verdict:
    return Verdict(
        reply if reply in ENDINGS else None, "the environment's verdict", reply == SUCCESS
    )


def state_id(episode_id: str, number: int, digest: str) -> str:
    """Names both a live step and the offline item on the same state. Steps count from 1."""
    return f"{episode_id}-{number}-{digest[:12]}"


def episode_of(state: str) -> str:
    return state.rsplit("-", 2)[0]
