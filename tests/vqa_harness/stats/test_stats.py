from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from benchmarks.interval_coverage import DESIGNS, SIZES, TRUE_SCORES, coverage
from vqa_harness.stats.association import cohens_kappa, fit_line, mean_interval, spearman
from vqa_harness.stats.intervals import estimate
from vqa_harness.stats.paired import paired
from vqa_harness.stats.significance import holm

RIGHT, WRONG = (1, 1), (0, 1)
RESULTS = st.integers(1, 8).flatmap(lambda tried: st.tuples(st.integers(0, tried), st.just(tried)))


def table(both, first, second, neither):
    cells = product((RIGHT, WRONG), repeat=2)
    counts = both, first, second, neither
    return paired(cell for cell, count in zip(cells, counts, strict=True) for _ in range(count))


def test_9_of_85_is_5_7_to_18_9_percent():
    found = estimate([RIGHT] * 9 + [WRONG] * 76)
    assert (round(found.ci_low, 3), round(found.ci_high, 3)) == (0.057, 0.189)


@given(st.integers(0, 60), st.integers(1, 60), st.integers(1, 5))
def test_identical_repeats_give_scipys_wilson_interval_for_one_pass(right, wrong, repeats):
    found = estimate([(repeats, repeats)] * right + [(0, repeats)] * wrong)
    expected = stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert (found.ci_low, found.ci_high) == approx(tuple(expected))


@pytest.mark.parametrize("items", [40, 85])
def test_the_exact_coverage_without_repeats_is_93_to_97_percent(items):
    found = [estimate([RIGHT] * k + [WRONG] * (items - k)) for k in range(items + 1)]
    holds = np.array([[each.ci_low <= p <= each.ci_high for each in found] for p in TRUE_SCORES])
    chances = stats.binom.pmf(np.arange(items + 1), items, TRUE_SCORES[:, None])
    assert 0.93 <= (holds * chances).sum(axis=1).mean() <= 0.97


@pytest.mark.slow
@pytest.mark.parametrize("items", SIZES)
@pytest.mark.parametrize(("repeats", "correlation"), DESIGNS)
def test_simulated_coverage_is_93_to_97_percent(items, repeats, correlation):
    assert 0.93 <= coverage(items, repeats, correlation, trials=25 if items > 100 else 100) <= 0.97


def test_a_paired_table_gives_its_published_figures():
    # Cavo et al. (2012), as worked out by Fagerland, Lydersen and Laake's contingencytables.
    found = table(59, 6, 16, 80)
    assert (found.difference, found.ci_low, found.ci_high) == approx(
        (-0.0621, -0.1195, -0.0032), abs=5e-5
    )
    assert (round(found.p, 6), found.wins, found.losses, found.n) == (0.052479, 6, 16, 161)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (0, 6), (7, 7), (40, 22), (3000, 2800)])
def test_with_one_attempt_the_test_is_mcnemars(wins, losses):
    assert table(5, wins, losses, 9).p == approx(stats.binomtest(wins, wins + losses).pvalue)


@given(st.lists(st.tuples(RESULTS, RESULTS), min_size=1, max_size=7))
def test_with_repeats_p_counts_every_way_to_swap_the_sides(items):
    gaps = [Fraction(*first) - Fraction(*second) for first, second in items]
    sums = [abs(sum(swapped)) for swapped in product(*((gap, -gap) for gap in gaps))]
    found = paired(items)
    assert found.p == approx(sum(total >= abs(sum(gaps)) for total in sums) / len(sums))
    assert found.ci_low <= found.difference <= found.ci_high


def test_identical_repeats_add_no_evidence_to_a_comparison():
    assert paired([((5, 5), (0, 5))] * 4 + [((0, 5), (0, 5))] * 9) == table(0, 4, 0, 9)


def test_many_unlike_denominators_still_give_the_right_p():
    rng = np.random.default_rng(0)
    items = [
        ((int(rng.binomial(n, 0.51)), n), (int(rng.binomial(n, 0.5)), n))
        for n in [*range(2, 42)] * 25
    ]
    gaps = np.array([a / n - b / n for (a, n), (b, _) in items])
    assert paired(items).p == approx(
        2 * stats.norm.sf(abs(gaps.sum()) / np.hypot.reduce(gaps)), abs=0.01
    )


@pytest.mark.parametrize(("wins", "losses", "n"), [(9, 5, 85), (3, 0, 40), (12, 6, 40)])
def test_the_items_needed_show_the_gap_about_4_times_in_5(wins, losses, n):
    needed = table(0, wins, losses, n - wins - losses).items_needed()
    differing = np.arange(1, needed + 1)
    fewest = stats.binom.isf(0.025, differing, 0.5)
    power = stats.binom.pmf(differing, needed, (wins + losses) / n) @ stats.binom.sf(
        fewest, differing, wins / (wins + losses)
    )
    assert 0.79 <= power <= 0.95


def test_no_gap_names_no_number_of_items():
    assert table(3, 2, 2, 3).items_needed() is None


def test_holm_steps_down_and_never_falls():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_spearman_gives_the_papers_p_for_0_895_over_12_models():
    found = spearman(range(12), [3, 1, 2, 0, 6, 5, 4, 8, 7, 10, 9, 11])
    assert (round(found.rho, 3), f"{found.p:.0e}") == (0.895, "8e-05")


def test_a_few_models_get_scipys_permutation_p_with_ties():
    ours, theirs = [1, 2, 2, 4, 5], [2, 1, 4, 3, 9]
    exact = stats.permutation_test(
        (ours,),
        lambda x: abs(stats.spearmanr(x, theirs).statistic),
        permutation_type="pairings",
        alternative="greater",
    )
    found = spearman(ours, theirs)
    assert (found.rho, found.p) == approx((exact.statistic, exact.pvalue))


def test_four_models_in_one_order_prove_little():
    found = spearman([1, 2, 3, 4], [5, 6, 7, 8])
    assert (found.rho, found.p, found.ci_high) == approx((1, 2 / 24, 1))
    assert found.ci_low < 0
    assert spearman([1, 2, 3], [1, 2, 3]) is spearman([1, 1, 1, 1], [1, 2, 3, 4]) is None


def test_the_interval_of_rho_holds_the_truth_about_95_times_in_100():
    truth = 6 / np.pi * np.arcsin(0.7 / 2)
    samples = np.random.default_rng(1).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], (400, 12))
    found = [spearman(*sample.T) for sample in samples]
    assert 0.93 <= np.mean([each.ci_low <= truth <= each.ci_high for each in found]) <= 0.99


def test_a_line_and_a_mean_match_scipy():
    xs, ys = [5, 7, 8, 11, 14, 15], [4, 7, 6, 8, 13, 10]
    expected, found = stats.linregress(xs, ys), fit_line(xs, ys)
    half = stats.t.ppf(0.975, 4) * expected.stderr
    assert (found.intercept, found.ci_low, found.ci_high) == approx(
        (expected.intercept, expected.slope - half, expected.slope + half)
    )
    assert mean_interval(ys)[1:] == approx(tuple(stats.ttest_1samp(ys, 0).confidence_interval()))
    assert fit_line([3, 3, 3], [1, 2, 3]) is fit_line([], []) is None


def test_the_slope_within_groups_ignores_the_gap_between_them():
    xs, ys = [1, 2, 3, 11, 12, 13], [2, 2, 2, 12, 12, 12]
    assert (fit_line(xs, ys).slope > 0.9, fit_line(xs, ys, list("aaabbb")).slope) == (True, 0)


def test_kappa_is_agreement_beyond_chance():
    pairs = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    assert cohens_kappa(pairs) == approx((0.7 - 0.5) / (1 - 0.5))
    assert cohens_kappa([("y", "y")] * 3) is None
