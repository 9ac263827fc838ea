"""Keeping a curriculum in the checkpoints of a transformers `Trainer`."""

from typing import Any

from transformers import TrainerCallback

from activevision.training.curriculum import Curriculum

KEY = "activevision.curriculum"


class CurriculumCallback(TrainerCallback):
    """The trainer's own state carries it, so it resumes from wherever a checkpoint was moved."""

    def __init__(self, curriculum: Curriculum) -> None:
        self.curriculum = curriculum

    def on_train_begin(self, args: Any, state: Any, control: Any, **rest: Any) -> None:
        if saved := state.stateful_callbacks.get(KEY):
            self.curriculum.load_state_dict(saved)

    def on_step_end(self, args: Any, state: Any, control: Any, **rest: Any) -> None:
        state.stateful_callbacks[KEY] = self.curriculum.state_dict()
