"""Work folders with drafts written out by the test, and decisions on them."""

import io

from PIL import Image, ImageDraw

from agentvqa.curation.decisions import Decision, DecisionLog, Repair, read_states
from agentvqa.curation.draft import Draft
from agentvqa.curation.work import DRAFTS, EPISODES
from vqa_harness.core.target import Target
from vqa_harness.system.files import append_line

SIZE = (400, 300)
POINTING = {
    "options": ("Tap [300, 50]", "Tap [120, 220]", "Tap [40, 40]"),
    "answer": "B",
    "has_points": True,
    "target": Target((100, 200, 141, 243)),
}


def scene(number):
    """A picture that is like no other number's, with a red box where `POINTING` has its target."""
    image = Image.new("RGB", SIZE, "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((number % 8 * 50, number // 8 * 50, number % 8 * 50 + 49, 190), "navy")
    draw.rectangle((100, 200, 140, 242), "red")
    return image


def add_draft(work, name, picture=None, **fields):
    """The draft `name`, whose question names it. The right answer is B, "right", unless given."""
    (work / EPISODES / "media").mkdir(parents=True, exist_ok=True)
    log = work / EPISODES / "own.jsonl"
    number = len(log.read_text().splitlines()) if log.exists() else 0
    append_line(log, {"id": name})
    if "images" not in fields and "video" not in fields:
        buffer = io.BytesIO()
        (picture or scene(number)).save(buffer, "PNG")
        fields["images"] = (f"{EPISODES}/media/file{number}.png",)
        (work / fields["images"][0]).write_bytes(buffer.getvalue())
    usual = {
        "id": f"episode-{name}",
        "source": "shop",
        "domain": "web",
        "question": f"What is {name}?",
        "options": ("first", "right", "third"),
        "answer": "B",
        "width": SIZE[0],
        "height": SIZE[1],
    }
    append_line(work / DRAFTS, Draft(**usual | fields).to_json())


def work_of(folder, *names):
    for name in names:
        add_draft(folder / "work", name)
    return folder / "work"


def decide(work, name, action, by="first", **fields):
    """For a repair, `fields` are the parts that change."""
    state = read_states(work)[f"episode-{name}"]
    if action == "repair":
        parts = {part: getattr(state.draft, part) for part in Repair.__annotations__}
        fields = {"repair": Repair(**parts | fields)}
    DecisionLog(work).record(Decision(state.draft.id, state.content, action, by, **fields))


def statuses(work):
    return {key.removeprefix("episode-"): s.status for key, s in read_states(work).items()}
