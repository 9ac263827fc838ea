"""Each MiniGrid answer is worked out again from the stored picture alone."""

import re
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.ndimage import binary_dilation

from agentvqa.cli import collect as commands_collect
from agentvqa.curation.construct.drafts import construct
from agentvqa.curation.episodes.episode import read_episodes
from agentvqa.curation.work import read_drafts
from benchmarks.blind_guessing import edges

pytestmark = pytest.mark.slow

CELLS = 11
# From MiniGrid's constants.
PAINTS = {
    "floor": (0, 0, 0),
    "wall": (100, 100, 100),
    "lava": (255, 128, 0),
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "purple": (112, 39, 195),
    "yellow": (255, 255, 0),
}
WAYS = {"right": 1, "down": 1j, "left": -1, "up": -1j}


class Board:
    """Squares are complex numbers, x + yj, so a right turn multiplies a direction by j."""

    def __init__(self, episode):
        pixels = np.asarray(Image.open(episode.images[0]).convert("RGB")).astype(int)
        self.side = side = len(pixels) // CELLS
        self.things = {}
        for y, x in np.ndindex(CELLS, CELLS):
            tile = pixels[y * side + 2 : (y + 1) * side, x * side + 2 : (x + 1) * side]
            near = {name: abs(tile - rgb).max(axis=-1) < 45 for name, rgb in PAINTS.items()}
            paint = max(PAINTS, key=lambda name: 60 if name == "floor" else near[name].sum())
            self.things[complex(x, y)] = paint
            rows, columns = near[paint].nonzero()
            if paint == "red":
                # A triangle's weight lies behind the middle of its box.
                lean = complex(*((a.min() + a.max()) / 2 - a.mean() for a in (columns, rows)))
                self.agent = complex(x, y)
                self.facing = min(WAYS.values(), key=lambda way: abs(way - lean))
            elif paint in ("blue", "purple", "yellow"):
                width = np.ptp(columns) / side
                shape = "key" if width < 0.5 else "ball" if width < 0.68 else "box"
                self.things[complex(x, y)] += " door" if width > 0.85 else f" {shape}"

    def find(self, name):
        return [square for square, thing in self.things.items() if thing == name]

    def square_of(self, target):
        return complex(target.box[0] / self.side, target.box[1] / self.side)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("minigrid")
    arguments = ["minigrid", str(work), "--count", "500"]
    CliRunner().invoke(commands_collect.collect, arguments, catch_exceptions=False)
    return work


@pytest.fixture(scope="module")
def boards(work):
    episodes = read_episodes(work / "episodes/minigrid.jsonl")[:200]

    def of_kind(kind):
        chosen = [(episode, Board(episode)) for episode in episodes if episode.kind == kind]
        assert len(chosen) == 40
        return chosen

    return of_kind


def test_every_shortest_first_step_is_the_answer_or_acceptable(boards):
    ties = 0
    for episode, board in boards("first_step"):
        grid = np.array(list(board.things.values())).reshape(CELLS, CELLS)
        reached, best = grid == "green", set()
        while not best:
            reached = binary_dilation(reached, mask=grid == "floor")
            ahead = {name: board.agent + way for name, way in WAYS.items()}
            best = {f"Step {n}" for n, at in ahead.items() if reached[int(at.imag), int(at.real)]}
        assert {episode.answer, *(action.text for action in episode.acceptable)} == best
        assert not best & set(episode.wrong_answers)
        ties += len(best) > 1
    assert ties > 0


def test_a_plan_ends_on_the_target(boards):
    for episode, board in boards("plan_outcome"):
        at, facing = board.agent, board.facing
        for move in re.search(r"plays: (.*?)\.", episode.question)[1].split(", "):
            facing *= {"turn left": -1j, "turn right": 1j, "forward": 1}[move]
            if move == "forward" and board.things[at + facing] != "wall":
                at += facing
        assert board.square_of(episode.target) == at


def test_the_target_is_the_one_key_of_the_door_s_colour(boards):
    for episode, board in boards("door_key"):
        [door] = [thing for thing in board.things.values() if thing.endswith("door")]
        assert board.find(door.replace("door", "key")) == [board.square_of(episode.target)]


def test_bearings_are_from_the_agent_s_point_of_view(boards):
    for episode, board in boards("bearing"):
        [thing] = board.find(re.search(r"where is the (.*)\?", episode.question)[1])
        seen = (thing - board.agent) / board.facing
        assert episode.answer.startswith("Ahead" if seen.real > 0 else "Behind")
        assert episode.answer.endswith("right" if seen.imag > 0 else "left")


def test_counts_are_those_in_the_picture_and_come_evenly(boards):
    chosen = boards("count")
    for episode, board in chosen:
        name = re.search(r"How many (.*)s are", episode.question)[1]
        assert int(episode.answer) == len(board.find(name))
    assert set(Counter(episode.answer for episode, _ in chosen).values()) == {10}


def test_on_500_items_blind_strategies_stay_within_five_points_of_chance(work):
    assert construct(work).added == 500
    drafts = read_drafts(work)
    for part in (drafts, [draft for draft in drafts if draft.has_points]):
        assert not {name: edge for name, (edge, _) in edges(part).items() if abs(edge) > 5}
