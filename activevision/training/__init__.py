"""Training on the generators: rows, rewards, a curriculum and the looking tools."""

from typing import TYPE_CHECKING

from vqa_harness.system.lazy import exports

if TYPE_CHECKING:
    from activevision.training.curriculum import Curriculum
    from activevision.training.looking import environment
    from activevision.training.rewards import compute_score, reward
    from activevision.training.stream import dataset

__all__ = ["Curriculum", "compute_score", "dataset", "environment", "reward"]

__getattr__, __dir__ = exports(
    __name__,
    Curriculum="activevision.training.curriculum",
    compute_score="activevision.training.rewards",
    dataset="activevision.training.stream",
    environment="activevision.training.looking",
    reward="activevision.training.rewards",
)
