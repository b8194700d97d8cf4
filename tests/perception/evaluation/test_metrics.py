import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score, roc_curve

from exgate.perception.evaluation import metrics

quick = settings(derandomize=True, max_examples=40, deadline=None)


def outcomes(true, count):
    return np.arange(count) < true


@quick
@given(st.integers(0, 300), st.integers(0, 300))
def test_a_proportion_has_wilsons_interval(true, false):
    share = metrics.proportion(outcomes(true, true + false))
    if true + false == 0:
        assert share is None
        return
    oracle = stats.binomtest(true, true + false)
    assert (share.value, share.low, share.high) == pytest.approx(
        (oracle.statistic, *oracle.proportion_ci(method="wilson")), abs=1e-9
    )


@quick
@given(st.integers(0, 999), st.sampled_from([0, 1, 9]))
def test_the_roc_agrees_with_scikit_learn_with_ties_and_weights(seed, decimals):
    random = np.random.default_rng(seed)
    present = np.arange(200) % 2 == 0
    scores = random.normal(present).round(decimals)
    weights = random.integers(0, 4, 200).astype(float)
    rates = np.array([0.01, 0.05, 0.3])
    false_alarms, hits, _ = roc_curve(present, scores, sample_weight=weights, drop_intermediate=False)
    expected = [roc_auc_score(present, scores, sample_weight=weights), *(hits[false_alarms <= r].max() for r in rates)]
    assert metrics.Roc(scores, present).summary(rates, weights) == pytest.approx(expected)


@quick
@given(st.integers(0, 999))
def test_reliability_agrees_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    confidence = np.append(random.random(97), [0, 0.5, 1])
    right = random.random(100) < confidence**2
    reliability = metrics.Reliability(confidence, right)
    means, shares, counts = zip(*reliability.bins(), strict=True)
    oracle_shares, oracle_means = calibration_curve(right, confidence, n_bins=metrics.BINS)
    assert (means, shares) == (pytest.approx(oracle_means), pytest.approx(oracle_shares))
    assert reliability.error(np.ones(100)) == pytest.approx(
        np.average(abs(oracle_means - oracle_shares), weights=counts)
    )


def test_d_prime_stays_finite_for_a_perfect_observer():
    assert metrics.d_prime(outcomes(20, 20), outcomes(0, 30)).value == pytest.approx(
        stats.norm.ppf(20.5 / 21) - stats.norm.ppf(0.5 / 31)
    )


def test_the_interval_of_d_prime_holds_the_truth_19_times_in_20():
    random = np.random.default_rng(0)
    found = [metrics.d_prime(random.normal(2, size=300) > 1.4, random.normal(0, size=300) > 1.4) for _ in range(1000)]
    assert 0.93 < np.mean([one.low < 2 < one.high for one in found]) < 0.97


def test_the_bootstrap_agrees_with_scipy_and_counts_a_repeated_picture_once():
    values = np.random.default_rng(0).exponential(size=200)
    oracle = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    [mean] = metrics.bootstrap(lambda weights: np.average(values.repeat(4), weights=weights), np.arange(200).repeat(4))
    assert mean.value == pytest.approx(values.mean())
    assert (mean.low, mean.high) == pytest.approx(oracle, abs=0.025)


def test_a_perfect_score_on_few_trials_is_not_certain():
    assert metrics.no_narrower_than_wilson(metrics.Estimate(1, 1, 1), 10).low == pytest.approx(0.7225, abs=1e-4)
