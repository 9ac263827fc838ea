from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import chisquare

from activevision import generate
from activevision.scene import Area, Disc, Label, Line, Role
from tests.activevision.items import pinned_item
from tests.activevision.tasks.traversal import EVERY_LEVEL, assert_ranges_widely, items_of

TASK = "arrow_chain_following"
STEPS = {1: (3, 3), 2: (5, 6), 3: (8, 10), 4: (13, 16), 5: (20, 24)}
STEPS |= {0: (2, 2), 6: (28, 32), 7: (48, 54), 8: (54, 62), 9: (96, 110)}


class Board:
    """The picture as a solver sees it."""

    def __init__(self, scene):
        discs = scene.select(Disc)
        self.centres = np.array([disc.centre for disc in discs])
        self.radii = np.array([disc.radius for disc in discs])
        self.letters = {self.disc_at(label.centre): label.text for label in scene.select(Label)}
        (ring,) = scene.select(Line, Role.MARKER)
        self.start = self.disc_at(ring.points.mean(axis=0))
        self.headings = {}
        for arrow in scene.select(Area):
            disc = self.disc_at(arrow.points.mean(axis=0))
            corners = arrow.points - self.centres[disc]
            assert np.hypot(*corners.T).max() < self.radii[disc]
            dx, dy = max(corners, key=np.linalg.norm)
            self.headings[disc] = np.arctan2(dy, dx)

    def disc_at(self, point):
        return int(cdist([point], self.centres).argmin())

    def first_hit(self, disc, error_deg=0.0, growth_px=0.0):
        """Solve for where the ray enters each circle."""
        angle = self.headings[disc] + np.radians(error_deg)
        offsets = self.centres - self.centres[disc]
        along = offsets @ (np.cos(angle), np.sin(angle))
        discriminant = (self.radii + growth_px) ** 2 - (offsets**2).sum(axis=1) + along**2
        entries = np.where(
            (discriminant > 0) & (along > 0), along - np.abs(discriminant) ** 0.5, np.inf
        )
        assert np.isfinite(entries.min())
        return int(entries.argmin())

    def walk(self, disc):
        visited = [disc]
        while visited[-1] not in self.letters:
            visited.append(self.first_hit(visited[-1]))
            assert len(visited) <= len(self.centres)
        return visited


@pytest.mark.parametrize(("difficulty", "seeds"), EVERY_LEVEL)
def test_casting_rays_gives_the_answer_even_with_a_poor_aim(difficulty, seeds):
    for item in items_of(TASK, difficulty, seeds):
        board = Board(item.scene)
        walk = board.walk(board.start)
        assert board.letters[walk[-1]] == item.answer
        assert STEPS[difficulty][0] <= len(walk) - 1 <= STEPS[difficulty][1]
        assert sum(isinstance(mark, Label) for mark in item.evidence.marks) == len(walk) - 1
        if difficulty >= 6:
            assert_ranges_widely(board.centres[walk], item.scene)

        assert len(board.headings) + len(board.letters) == len(board.centres)
        for disc in board.headings:
            aims = [(error, growth) for error in (-3.9, 0, 3.9) for growth in (0, 3)]
            assert len({board.first_hit(disc, *aim) for aim in aims}) == 1

        gaps = cdist(board.centres, board.centres) - board.radii - board.radii[:, None]
        assert gaps[np.triu_indices_from(gaps, 1)].min() >= 8
        assert np.delete(gaps[board.start], board.start).min() >= 15


def test_arrows_point_off_centre_and_hop_any_length_at_the_high_levels():
    board = Board(pinned_item(TASK, 7).scene)
    places = board.centres @ (1, 1j)
    hops = np.array(
        [
            (places[board.first_hit(disc)] - places[disc]) * np.exp(-1j * heading)
            for disc, heading in board.headings.items()
        ]
    )
    assert np.mean(abs(hops.imag) > 3) > 0.5
    shares = np.histogram(abs(hops), [60, 110, 160, 210, 280])[0] / len(hops)
    assert shares.min() > 0.1


@pytest.mark.parametrize("difficulty", [0, 3, 7])
def test_every_arrow_leads_to_a_letter_and_every_letter_is_led_to(difficulty):
    board = Board(generate(TASK, 0, difficulty=difficulty).scene)
    assert {board.walk(disc)[-1] for disc in board.headings} == set(board.letters)


@pytest.mark.slow
@pytest.mark.parametrize("difficulty", [1, 3])
def test_the_goal_is_no_nearer_to_the_start_than_other_letters(difficulty):
    ranks = Counter()
    for index in range(300):
        item = generate(TASK, 0, index, difficulty)
        board = Board(item.scene)
        distances = cdist([board.centres[board.start]], board.centres)[0]
        by_distance = sorted(board.letters, key=distances.__getitem__)
        ranks[[board.letters[disc] for disc in by_distance].index(item.answer)] += 1
    assert chisquare([ranks[rank] for rank in range(len(board.letters))]).pvalue > 0.001
