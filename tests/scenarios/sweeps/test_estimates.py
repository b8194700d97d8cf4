import numpy as np
import pytest
from scipy import stats

from exgate.scenarios.sweeps.results import estimates


def test_a_paired_difference_has_the_interval_of_the_paired_t_test():
    random = np.random.default_rng(0)
    for count in (2, 3, 4, 10, 300):
        one = random.normal(5, 3, count)
        other = one + random.normal(1, 0.5, count)
        gap = estimates.gap(estimates.mean(one), estimates.mean(other))
        low, high = stats.ttest_rel(one, other).confidence_interval()
        assert (gap["low"], gap["high"]) == pytest.approx((low, high), abs=0.002 * (high - low))


@pytest.mark.parametrize("passed", [0, 3, 20])
def test_a_share_of_runs_has_wilsons_interval(passed):
    interval = estimates.rate(1.0 * (np.arange(20) < passed), np.ones(20)).interval()
    assert interval == pytest.approx(stats.binomtest(passed, 20).proportion_ci(method="wilson"))


def test_d_prime_is_the_gap_between_two_z_scores():
    found = estimates.d_prime(*np.array([[4.0, 4], [5, 4], [1, 0], [20, 19]]))
    assert found.value == pytest.approx(stats.norm.ppf(8.5 / 10) - stats.norm.ppf(1.5 / 40))


def test_intervals_cover_the_truth_when_the_events_of_a_run_go_together():
    random, covered = np.random.default_rng(1), []
    targets, lures = np.full(150, 4.0), np.full(150, 30.0)
    for _ in range(500):
        ease = random.beta(1.5, 1, 150)  # of each world, with a mean of 0.6
        hits, fewer = (random.binomial(4, ease * skill) * 1.0 for skill in (1, 0.5))
        alarms = random.binomial(30, random.beta(0.5, 9.5, 150)) * 1.0
        one, other = estimates.rate(hits, targets), estimates.rate(fewer, targets)
        truths = [
            (estimates.as_json(one), 0.6),
            (estimates.gap(one, other), 0.3),
            (estimates.quotient(one, other), 2),
            (
                estimates.as_json(estimates.d_prime(hits, targets, alarms, lures)),
                np.diff(stats.norm.ppf([0.05, 0.6]))[0],
            ),
        ]
        covered.append([result["low"] <= truth <= result["high"] for result, truth in truths])
    assert np.mean(covered, 0) == pytest.approx([0.95] * 4, abs=0.025)
