"""Closed outlines."""

import numpy as np
from numpy.random import Generator

from activevision.scene import Point, Points


def circle(centre: Point | Points, radius: float, count: int = 48) -> Points:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.asarray(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def fourier_outline(
    rng: Generator, radius: float, roughness: float = 0.2, harmonics: int = 5, count: int = 72
) -> Points:
    """A blob around the origin with the area of a circle of `radius`.

    The logarithm of its radius is a sum of random harmonics, with a deviation of `roughness`.
    """
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    orders = np.arange(2, harmonics + 2)
    amplitudes = rng.uniform(0.3, 1, harmonics) / np.sqrt(orders)
    waves = np.cos(np.outer(angles, orders) + rng.uniform(0, 2 * np.pi, harmonics)) @ amplitudes
    radii = np.exp(roughness * waves / waves.std())
    radii *= radius / np.sqrt(np.mean(radii**2))
    return np.asarray(radii[:, None] * circle((0, 0), 1, count))
