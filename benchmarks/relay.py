"""Relay each turn of a run through files, for a blind sitting by a model that has no API here.

    export RELAY=sitting
    activevision run --seed 1 --per-task 1 --difficulty 8 --tools all --concurrency 17 \\
        --model python:benchmarks.relay:ask

The sitter gets only the folder, which holds a copy of this file:

    python sitting/relay.py                         # the open items
    python sitting/relay.py ITEM                    # its last turn
    python sitting/relay.py ITEM TEXT zoom '{"box": [0, 0, 0.5, 0.5]}' ...   # any number of calls
    python sitting/relay.py ITEM '<answer>3</answer>'
"""

import hashlib
import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

# The question's picture is shrunk to this, as a provider would shrink it.
OVERVIEW_PX = 1536, 1024
POLL_S = 0.2


def ask(request: Any) -> Any:
    root = Path(os.environ["RELAY"]).resolve()
    folder = root / hashlib.sha256(request.pictures[0].data).hexdigest()[:6]
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(__file__, root / "relay.py")
    own = [n for n, message in enumerate(request.messages) if message.role == "assistant"]
    lines = [] if own else [f"Tool: {json.dumps(vars(tool))}" for tool in request.tools]
    for n, message in list(enumerate(request.messages))[own[-1] + 1 if own else 0 :]:
        lines.append(message.text)
        for image in message.images:
            if not own:
                image.thumbnail(OVERVIEW_PX)
            calls = sum(each.role == "tool" for each in request.messages[: n + 1])
            image.save(path := folder / f"{calls}.png", compress_level=1)
            lines.append(f"Picture: {path}")
    _write(folder / f"turn-{len(own):03}.txt", "\n".join(lines))
    return json.loads(_wait_for(folder / f"reply-{len(own):03}.json"))


def _write(path: Path, text: str) -> None:
    path.with_suffix(".part").write_text(text)
    path.with_suffix(".part").replace(path)


def _wait_for(path: Path) -> str:
    while not path.exists():
        time.sleep(POLL_S)
    return path.read_text()


def _open_turn(folder: Path) -> int | None:
    number = len(list(folder.glob("reply-*.json")))
    return number if (folder / f"turn-{number:03}.txt").exists() else None


def sit(item: str | None = None, text: str | None = None, *calls: str) -> str:
    root = Path(__file__).parent
    if item is None:
        return " ".join(
            each.name for each in sorted(root.iterdir()) if _open_turn(each) is not None
        )
    if (number := _open_turn(root / item)) is None:
        return "This item is not open."
    if text is not None:
        made = [{"name": n, "arguments": a} for n, a in zip(calls[::2], calls[1::2], strict=True)]
        last = (root / item / f"turn-{number:03}.txt").read_text()
        if made and ("No calls are left" in last or not (number or "Tool: " in last)):
            return "No calls can be made. Give your answer."
        _write(
            root / item / f"reply-{number:03}.json", json.dumps({"text": text, "tool_calls": made})
        )
        if not made:
            return "Your answer is in."
        number += 1
    return _wait_for(root / item / f"turn-{number:03}.txt")


if __name__ == "__main__":
    print(sit(*sys.argv[1:]))
