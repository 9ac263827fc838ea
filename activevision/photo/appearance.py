"""Learning, from one photograph alone, what its ground and its things look like.

Most of a repainted picture is right, so its own scene labels it well enough to train a small
classifier. The classifier is too small to learn the few places where the labels are wrong.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

Field = NDArray[np.float32]

HIDDEN_UNITS = 32
BATCH_PIXELS = 512
LEARNING_RATE = 0.02
WEIGHT_DECAY = 0.002
# A picture is mostly ground, and a false alarm anywhere in it costs a repainting.
GROUND_WEIGHT = 2.0
DOUBT = 0.5


def describe(photo: Image.Image) -> Field:
    """Colour, contrast and texture around each pixel, in terms that uneven light changes little."""
    red, green, blue = np.log(np.asarray(photo, dtype=np.float32) + 8).transpose(2, 0, 1)
    light = (red + green + blue) / 3
    features = []
    for channel in (light, red - green, blue - green):
        fine, middle, coarse = (_blurred(channel, sigma) for sigma in (0.7, 1.6, 4.0))
        features += [fine, channel - fine, fine - middle, middle - coarse]
        features.append(coarse - _blurred(channel, 14.0))
    grain = np.abs(features[1]) + np.abs(features[2])
    features += [np.log(_blurred(grain, sigma) + 0.005) for sigma in (1.2, 3.0, 8.0)]
    down, across = np.gradient(_blurred(light, 1.3))
    (yy, yx), xx = np.gradient(down), np.gradient(across, axis=1)
    features += [down, across, np.hypot((xx - yy) / 2, yx)]
    stacked = np.stack(features, axis=-1)
    sampled = stacked[::4, ::4]
    return np.asarray((stacked - sampled.mean((0, 1))) / (sampled.std((0, 1)) + 1e-6), np.float32)


def _blurred(values: Field, sigma: float) -> Field:
    if sigma < 3:
        return np.asarray(ndimage.gaussian_filter(values, sigma, truncate=2.5))
    width = int(2.45 * sigma) | 1
    return np.asarray(ndimage.uniform_filter(ndimage.uniform_filter(values, width), width))


class Classifier:
    """One hidden layer, trained by Adam. It is seeded, so a picture always gets one verdict."""

    def __init__(self, features: Field, classes: int) -> None:
        self._shape, self._classes = features.shape[:2], classes
        self._pixels = features.reshape(-1, features.shape[2])
        self._rng = np.random.default_rng(0)
        sizes = [(features.shape[2], HIDDEN_UNITS), (HIDDEN_UNITS, classes)]
        self._weights = [self._rng.normal(0, size[0] ** -0.5, size).astype("f") for size in sizes]
        self._weights += [np.zeros(size[1], "f") for size in sizes]

    def train(self, labels: NDArray[np.int8], steps: int) -> None:
        """`labels` are each pixel's class, where 0 is the ground, or -1 if it is uncertain."""
        flat = labels.ravel()
        places = [np.flatnonzero(flat == label) for label in range(self._classes)]
        shares = np.array([float(len(found) > 0) for found in places])
        shares[0] *= GROUND_WEIGHT
        counts = (BATCH_PIXELS * shares / shares.sum()).astype(int)
        drawn = [self._rng.choice(p, (steps, n)) for p, n in zip(places, counts, strict=True) if n]
        means, squares = ([np.zeros_like(w) for w in self._weights] for _ in range(2))
        for step, batch in enumerate(np.concatenate(drawn, axis=1)):
            rate = LEARNING_RATE * (1 - step / steps)
            gradients = self._gradients(self._pixels[batch], flat[batch])
            for weight, gradient, mean, square in zip(
                self._weights, gradients, means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += (gradient**2 - square) * max(0.01, 1 / (step + 1))
                weight -= rate * (mean / (np.sqrt(square) + 1e-8) + WEIGHT_DECAY * weight)

    def predict(self) -> Field:
        """Each class's probability at each pixel, with the classes first."""
        return self._forward(self._pixels)[1].T.reshape(self._classes, *self._shape)

    def _forward(self, pixels: Field) -> tuple[Field, Field]:
        first, second, first_bias, second_bias = self._weights
        hidden = np.maximum(pixels @ first + first_bias, 0)
        odds = np.exp(np.clip(hidden @ second + second_bias, -30, 30))
        return hidden, odds / (odds @ np.ones((self._classes, 1), "f"))

    def _gradients(self, pixels: Field, labels: NDArray[np.int8]) -> list[Field]:
        hidden, error = self._forward(pixels)
        belief = error[np.arange(len(labels)), labels]
        error[np.arange(len(labels)), labels] -= 1
        # A thing that looks just like ground may be missing, and must not be learnt by heart.
        error *= np.where(labels > 0, belief**DOUBT, 1)[:, None]
        back = (error @ self._weights[1].T) * (hidden > 0)
        return [pixels.T @ back, hidden.T @ error, back.sum(0), error.sum(0)]
