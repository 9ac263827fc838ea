"""BabyAI's levels, drawn and played by MiniGrid itself."""

from typing import Any

import gymnasium
from minigrid.core.grid import Grid
from minigrid.envs.babyai.core import roomgrid_level
from PIL import Image

from agentvqa.live.environments.babyai_expert import MOVES, right_moves

# The episode's own limit ends it, never the level's.
NO_STEP_LIMIT = 10**9
SMALL_LEVEL_CELLS = 8
SMALL_LEVEL_CELL_PX, CELL_PX = 48, 32

# MiniGrid prints each layout that it rejects, which would land among a command's results.
roomgrid_level.print = lambda *_: None


class BabyAI:
    action_names = MOVES
    instructions = (
        "You are the red triangle, and face where its sharpest corner points. A turn is a quarter "
        "turn on the spot. The other actions apply to the square in front of you. To go to a "
        "thing, face it from the next square. You can carry one thing, which is shown in the top "
        "left corner. Toggle opens a door, and a locked one if you carry the key of its colour. "
        "It destroys a box."
    )

    def __init__(self, level: str) -> None:
        self.level: Any = gymnasium.make(f"BabyAI-{level}-v0", max_steps=NO_STEP_LIMIT).unwrapped

    def reset(self, *, seed: int) -> tuple[None, dict[str, Any]]:
        self.level.reset(seed=seed)
        return None, {"goal": self.level.mission}

    def step(self, action: int) -> tuple[None, float, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, info = self.level.step(action)
        return None, reward, terminated, truncated, info

    def render(self) -> Image.Image:
        level = self.level
        cell_px = SMALL_LEVEL_CELL_PX if level.width <= SMALL_LEVEL_CELLS else CELL_PX
        frame = level.grid.render(cell_px, level.agent_pos, level.agent_dir)
        if level.carrying:
            frame[:cell_px, :cell_px] = Grid.render_tile(level.carrying, tile_size=cell_px)
        return Image.fromarray(frame)

    def expert(self) -> list[str]:
        return right_moves(self.level)
