"""Two small environments, and scripted players that read them from pixels."""

import re
from random import Random

import numpy as np

COLOURS = {"north": (255, 0, 0), "east": (0, 255, 0), "south": (0, 0, 255), "west": (255, 255, 0)}
MOVES = tuple(COLOURS)
LENGTH = 4
HARD_SHARE = 0.2


class Blind:
    """Four signals in a row, each the colour of its move. A wrong move makes no progress."""

    action_names = MOVES
    chance = 0.0

    def reset(self, *, seed=None, options=None):
        rng, self.seed, self.place = Random(seed), seed, 0
        self.signals = [(rng.choice(MOVES), rng.random() < HARD_SHARE) for _ in range(LENGTH)]
        return self.picture(), {"goal": f"Follow the signals of road {seed}."}

    def step(self, action):
        self.place += MOVES[action] == self.signals[self.place][0]
        won = self.place == LENGTH
        return None if won else self.picture(), float(won), won, False, {}

    def picture(self):
        move, is_hard = self.signals[self.place]
        picture = np.zeros((32, 64, 3), np.uint8)
        picture[:, :32], picture[:, 32:] = COLOURS[move], 255 * is_hard
        return picture


class Signals(Blind):
    def expert(self):
        return [self.signals[self.place][0]]


class Cliff(Signals):
    """A wrong move loses."""

    def step(self, action):
        if MOVES[action] in self.expert():
            return super().step(action)
        return None, 0.0, True, False, {}


class Form:
    """A screen: click the white square, and then type the word."""

    verbs = ("click", "type")

    def reset(self, *, seed=None, options=None):
        rng, self.clicked = Random(seed), False
        self.left, self.top = rng.randrange(160), rng.randrange(60)
        return {}, {"goal": 'Click the square, and type "Go".'}

    def render(self):
        picture = np.zeros((100, 200, 3), np.uint8)
        picture[self.top : self.top + 40, self.left : self.left + 40] = 255 * (not self.clicked)
        return picture

    def step(self, action):
        if action.verb == "type":
            return {}, 0.0, True, False, {"success": self.clicked and action.text == "Go"}
        x, y = action.point
        self.clicked |= 0 <= x - self.left < 40 and 0 <= y - self.top < 40
        return {}, 0.0, False, False, {}

    def expert(self):
        square = self.left, self.top, self.left + 40, self.top + 40
        return ['type "Go"'] if self.clicked else [("click", square)]


def player(errs=lambda is_hard: False):
    """It reads the signal, and gives another move where `errs` says so."""

    def play(request):
        pixels = np.asarray(request.images[0]).astype(int)
        seen = min(MOVES, key=lambda move: np.abs(pixels[16, 8] - COLOURS[move]).sum())
        move = MOVES[MOVES.index(seen) - bool(errs(pixels[16, 56, 0] > 128))]
        letter = re.search(rf"^([A-D])\. {move}$", request.text, re.MULTILINE)
        return {"text": letter[1] if letter else move, "cost": 0.01}

    return play


def careless(rate, seed=0):
    rng = Random(seed)
    return player(lambda is_hard: rng.random() < rate)


perfect = player()
tied_to_states = player(lambda is_hard: is_hard)
