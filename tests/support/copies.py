"""Folders in the layouts of the authors' two Hub repos, with stand-in media."""

import hashlib
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from PIL import Image

from tests.support.published import published_rows
from tests.support.videos import make_video

AGENTVQA_REPO = "AgentVQA/AgentVQA"
AGENTVQA_COMMIT = "71b71013c61e67198609f2d724f1068b77a11277"
ACTIVEVISION_REPO = "activevisionai/ActiveVision"
ACTIVEVISION_COMMIT = "22aeed3" + "5" * 33


def png(size=(200, 400), colour="teal"):
    buffer = io.BytesIO()
    Image.new("RGB", tuple(size), colour).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def image_cell(size=(200, 400), colour="teal"):
    return {"bytes": png(size, colour), "path": None}


def video_cell(folder, config, commit=AGENTVQA_COMMIT, **clip):
    made = make_video(folder / "media" / config / "new.mp4", **clip)
    path = f"media/{config}/{hashlib.sha256(made.read_bytes()).hexdigest()}.mp4"
    made.rename(folder / path)
    return {"bytes": None, "path": f"hf://datasets/{AGENTVQA_REPO}@{commit}/{path}"}


def agentvqa_row(number=0, **cells):
    row = {
        "Question": f"Which is number {number}?",
        "Options": ["w", "x", "y", "z"],
        "Answer": number % 4,
    }
    return row | ({} if cells.keys() & {"Images", "Video"} else {"Image": image_cell()}) | cells


def write_agentvqa(folder, sources):
    """`sources` maps Hub configs to their rows."""
    configs = []
    for name, rows in sources.items():
        (folder / "tables" / name[::-1]).mkdir(parents=True, exist_ok=True)
        # A path that only the card can tell.
        path = folder / "tables" / name[::-1] / "train-00000-of-00001.parquet"
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=7)
        files = [{"split": "train", "path": f"tables/{name[::-1]}/train-*"}]
        configs.append({"config_name": name, "data_files": files})
    (folder / "README.md").write_text(f"---\n{yaml.safe_dump({'configs': configs})}---\n")
    return folder


def write_real_agentvqa(folder, at_their_rows=False):
    """The 23 real rows, one a source, with media of their real sizes."""
    examples, sources = published_rows("agentvqa_examples.jsonl"), {}
    for example in examples:
        media, name = example["media"], example["source"]
        row = {
            "Question": example["question"],
            "Options": example["options"],
            "Answer": example["answer"],
        }
        for column, key in (("Episode Goal", "episode_goal"), ("Action History", "action_history")):
            row |= {column: example[key]} if example[key] else {}
        if media["kind"] == "video":
            times = [round(media["duration"] * 25 * frame) for frame in range(40)]
            row["Video"] = video_cell(folder, name, times_ms=times)
        elif media["count"] == 1:
            row["Image"] = image_cell(media["sizes"][0])
        else:
            row["Images"] = [image_cell(size) for size in media["sizes"]]
        sources[name] = [row] * (example["row"] + 1 if at_their_rows else 1)
    write_agentvqa(folder, sources)
    return examples


def write_activevision(folder, items, pictures=True):
    (folder / "data").mkdir(parents=True, exist_ok=True)
    (folder / "data/metadata.jsonl").write_text("".join(json.dumps(i) + "\n" for i in items))
    for number, item in enumerate(items if pictures else ()):
        (folder / "data" / f"{item['id']}.png").write_bytes(png((96, 64), (number, 90, 90)))
    return folder


def activevision_items(task="region_counting", category="distributed_scanning", count=5):
    return [
        {
            "id": f"{task[:3].upper()}-{number}",
            "file_name": f"{task[:3].upper()}-{number}.png",
            "task": task,
            "category": category,
            "question": f"How many are there in picture {number}? Use <answer> tags.",
            "answer": str(10 + number),
        }
        for number in range(count)
    ]
