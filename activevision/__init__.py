"""ActiveVision: can a vision-language model keep looking?"""

from activevision.generation import generate
from activevision.tasks import TASKS

__all__ = ["TASKS", "generate"]
