"""Logs in each format, of screens that tell by their colour which picture they are."""

import io
import json
import zipfile

from PIL import Image, ImageDraw

from tests.support.commands import invoke, lines_of

SIZE = (400, 300)
BUTTONS = [(20 + 95 * column, 30 + 70 * row) for row in range(4) for column in range(4)]
GOAL = 'Look up "blue whales" in the Marine Atlas'


def screen(shade=0, size=SIZE, form="PNG"):
    """Sixteen buttons of 60×24, on a ground whose red is 200 + `shade`."""
    image = Image.new("RGB", SIZE, (200 + shade, 255, 255))
    for left, top in BUTTONS:
        ImageDraw.Draw(image).rectangle((left, top, left + 59, top + 23), "navy")
    buffer = io.BytesIO()
    image.resize(size).save(buffer, form)
    return buffer.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def agentnet(folder, *trajectories):
    """Each trajectory is a list of calls, or a record whose `traj` is one."""
    lines = []
    for number, given in enumerate(trajectories):
        record = given if isinstance(given, dict) else {"traj": given}
        values = [code if isinstance(code, dict) else {"code": code} for code in record["traj"]]
        steps = [{"image": f"{index}.png", "value": value} for index, value in enumerate(values)]
        for index in range(len(steps)):
            if not (picture := folder / "ubuntu_images" / f"{index}.png").exists():
                write(picture, screen(index))
        head = {"task_id": f"task{number}", "instruction": f"{GOAL}, volume {number}"}
        lines.append(json.dumps(head | record | {"traj": steps}))
    return write(folder / "agentnet.jsonl", "\n".join(lines))


def trace(path, events, pictures):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("trace.trace", "\n".join(map(json.dumps, events)))
        for name, data in pictures.items():
            archive.writestr(name, data)
    return path


def collect(work, path, name, *options):
    return invoke(
        "agentvqa", "build", "collect", "trajectories", work, path, "--format", name, *options
    )


def episodes(work, source):
    """The stored rows, each with the `shade` of its picture."""
    rows = lines_of(work / "episodes" / f"{source}.jsonl")
    for row in rows:
        with Image.open(work / "episodes" / row["images"][0]) as image:
            row["shade"] = image.getpixel((1, 1))[0] - 200
    return rows


def skipped(work, source):
    return {row["step"]: row["reason"] for row in lines_of(work / "skipped" / f"{source}.jsonl")}


def released(work):
    assert invoke("agentvqa", "build", "construct", work).exit_code == 0
    assert lines_of(work / "unbuilt.jsonl") == []
    assert invoke("agentvqa", "build", "release", work, "--out", work / "release").exit_code == 0
    assert invoke("agentvqa", "validate", work / "release").exit_code == 0
    return work / "release"
