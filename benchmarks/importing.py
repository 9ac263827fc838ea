"""The peak memory of importing 10,000 logged steps, beside 1,000.

python -m benchmarks.importing
"""

import json
import sys
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.runner import peak_megabytes

STEPS_EACH = 10


def peak(steps: int) -> float:
    """Of an AgentNet log whose steps each have a picture of their own."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "log.jsonl").open("w") as log:
            for first in range(0, steps, STEPS_EACH):
                numbers = range(first, first + STEPS_EACH)
                for n in numbers:
                    Image.new("RGB", (320, 200), n).save(folder / f"{n}.png", compress_level=1)
                click = {"code": "pyautogui.click(x=0.4, y=0.3)"}
                taken = [{"image": f"{n}.png", "value": click} for n in numbers]
                print(json.dumps({"task_id": first, "instruction": "Go", "traj": taken}), file=log)
        command = [sys.executable, "-m", "agentvqa", "build", "collect", "trajectories"]
        return peak_megabytes(
            [*command, f"{name}/work", f"{name}/log.jsonl", "--format=agentnet", "--radius=9"]
        )


if __name__ == "__main__":
    few, many = peak(1000), peak(10_000)
    print(f"1,000 steps: {few:.0f} MB. 10,000 steps: {many:.0f} MB, {many / few:.2f} times as much")
