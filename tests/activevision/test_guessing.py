"""The probe in benchmarks/guessing.py must find a leak, or its finding none would mean nothing."""

import numpy as np
import pytest

from benchmarks.guessing import Sample, classify, constant, regress


def sample(seed, names, leak):
    """One feature follows the answer by `leak`, one is noise on a large scale, and one is fixed."""
    rng = np.random.default_rng(seed)
    drawn = rng.integers(len(names), size=1000)
    leaky = 0.01 * (leak * drawn + rng.normal(0, 0.1, 1000))
    features = np.column_stack([leaky, rng.normal(2e5, 1e4, 1000), np.ones(1000)])
    return Sample(features, np.array(names)[drawn])


@pytest.mark.parametrize(
    ("probe", "names"), [(regress, ["8", "9", "10", "11", "12"]), (classify, list("CAEBD"))]
)
@pytest.mark.parametrize(("leak", "accuracy"), [(1, 1), (0, 1 / 5)])
def test_a_probe_finds_a_planted_leak_and_invents_none(probe, names, leak, accuracy):
    fit, scored = sample(1, names, leak), sample(2, names, leak)
    right = probe(fit, scored.features) == scored.answers
    assert right.mean() == pytest.approx(accuracy, abs=0.04)


def test_the_classifier_copes_with_answers_that_never_repeat():
    fit = Sample(np.arange(12.0).reshape(4, 3), np.array(["A, B", "B, A", "A, C", "C, A"]))
    assert classify(fit, fit.features).tolist() == fit.answers.tolist()


def test_the_constant_is_the_commonest_answer():
    assert constant(Sample(np.zeros((4, 3)), np.array(["3", "none", "none", "1, 2"]))) == "none"
