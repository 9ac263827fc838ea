"""How far blind guessing, and a linear probe on three picture statistics, get on fresh items.

    python benchmarks/guessing.py --difficulty 3 --style scaffold --per-task 300 --workers 4

Both are fitted on the items of one seed and scored on those of another. The constant is each
task's commonest answer. The probe sees ink (the share of pixels far from the median brightness),
edge density and PNG size: for a count it is a regression, rounded, and for any other answer a
linear classifier. The gain is the probe's score less the constant's, with its standard error.
"""

import argparse
import io
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from activevision import TASKS, generate
from activevision.styles import DEFAULT_STYLE, STYLES
from activevision.task import LEVELS, PUBLISHED_DIFFICULTY

FIT_SEED, SCORE_SEED = 1, 2
# In grey levels of 255: from the median to count as ink, and between neighbours as an edge.
INK_CONTRAST = 48
EDGE_CONTRAST = 32
MIN_PER_TASK = 10


@dataclass(frozen=True)
class Sample:
    """The items of one task and seed: a row of statistics and an answer for each."""

    features: NDArray[np.float64]
    answers: NDArray[np.str_]


def measure(
    task: str, seed: int, difficulty: int, style: str, index: int
) -> tuple[list[float], str]:
    item = generate(task, seed, index, difficulty)
    picture, file = item.render(style), io.BytesIO()
    picture.save(file, "PNG")
    grey = np.asarray(picture.convert("L"), dtype=np.int16)
    ink = np.mean(np.abs(grey - np.median(grey[::4, ::4])) > INK_CONTRAST)
    edges = np.mean([np.mean(np.abs(np.diff(grey, axis=a)) > EDGE_CONTRAST) for a in (0, 1)])
    return [float(ink), float(edges), file.tell()], item.answer


def constant(fit: Sample) -> str:
    return str(Counter(fit.answers.tolist()).most_common(1)[0][0])


def standardised(
    fit: Sample, features: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The fitted and the new features, both on the scale of the fitted ones."""
    mean, spread = fit.features.mean(axis=0), fit.features.std(axis=0)
    spread[spread == 0] = 1
    return (fit.features - mean) / spread, (features - mean) / spread


def regress(fit: Sample, features: NDArray[np.float64]) -> NDArray[np.str_]:
    """Least squares, rounded to the nearest count within those seen."""
    known, new = standardised(fit, features)
    counts = fit.answers.astype(int)
    weights = np.linalg.lstsq(known, counts - counts.mean(), rcond=None)[0]
    guesses = np.clip(np.rint(new @ weights + counts.mean()), counts.min(), counts.max())
    return np.asarray(guesses.astype(int).astype(str))


def classify(fit: Sample, features: NDArray[np.float64]) -> NDArray[np.str_]:
    """Linear discriminant analysis: unlike least squares, it can pick a class between others."""
    known, new = standardised(fit, features)
    answers, classes, sizes = np.unique(fit.answers, return_inverse=True, return_counts=True)
    means = np.array([known[classes == index].mean(axis=0) for index in range(len(answers))])
    # The ridge keeps the covariance invertible where nearly every answer is seen only once.
    scatter = (known - means[classes]).T @ (known - means[classes]) + np.eye(known.shape[1])
    weights = np.linalg.solve(scatter / (len(known) - len(answers) + 1), means.T)
    scores = new @ weights - 0.5 * np.sum(means.T * weights, axis=0) + np.log(sizes)
    return np.asarray(answers[scores.argmax(axis=1)])


def row(name: str, chance: float, guessed: NDArray[np.bool_], probed: NDArray[np.bool_]) -> str:
    gains = 100 * (probed.astype(float) - guessed)
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    shares = " | ".join(f"{share:.1%}" for share in (chance, guessed.mean(), probed.mean()))
    return f"| {name} | {shares} | {gains.mean():+.1f} ± {error:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--difficulty", type=int, choices=LEVELS, default=PUBLISHED_DIFFICULTY)
    parser.add_argument("--style", choices=list(STYLES), default=DEFAULT_STYLE)
    parser.add_argument("--per-task", type=int, default=300, help="items of each seed")
    parser.add_argument("--workers", type=int, default=os.cpu_count() or 1)
    parser.add_argument(
        "--tasks", nargs="+", choices=list(TASKS), default=list(TASKS), metavar="TASK"
    )
    options = parser.parse_args()
    if options.per_task < MIN_PER_TASK or options.workers < 1:
        parser.error(f"--per-task must be at least {MIN_PER_TASK}, and --workers at least 1.")

    def sample(task: str, seed: int) -> Sample:
        work = partial(measure, task, seed, options.difficulty, options.style)
        done = pool.map(work, range(options.per_task))
        bar = tqdm(done, f"{task}, seed {seed}", options.per_task, leave=False, disable=None)
        features, answers = zip(*bar, strict=True)
        return Sample(np.array(features), np.array(answers))

    print(
        f"Difficulty {options.difficulty}, {options.style} pictures, {options.per_task} items a "
        f"task: fitted on seed {FIT_SEED}, scored on seed {SCORE_SEED}.\n\n"
        "| task | chance | constant | probe | gain in points |\n|---|--:|--:|--:|--:|"
    )
    chances, guessed, probed = [], [], []
    with ProcessPoolExecutor(options.workers) as pool:
        for task in options.tasks:
            fit, scored = sample(task, FIT_SEED), sample(task, SCORE_SEED)
            probe = regress if TASKS[task].answer_type == "integer" else classify
            chances.append(TASKS[task].chance(options.difficulty))
            guessed.append(scored.answers == constant(fit))
            probed.append(scored.answers == probe(fit, scored.features))
            print(row(f"`{task}`", chances[-1], guessed[-1], probed[-1]), flush=True)
    print(row("overall", float(np.mean(chances)), np.concatenate(guessed), np.concatenate(probed)))


if __name__ == "__main__":
    main()
