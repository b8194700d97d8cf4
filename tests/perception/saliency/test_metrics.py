"""The metrics against pysaliency, the code of the MIT/Tuebingen benchmark."""

import sys
import warnings
from importlib import import_module
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from exgate.perception.saliency.density import blurred, counted
from exgate.perception.saliency.evaluation import metrics


@pytest.fixture(scope="module")
def pysaliency():
    """It calls `np.trapz`, which NumPy 2.4 knows only by its new name, and imports `pkg_resources` for downloads."""
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling takes longer than these small maps do
        patch.setattr(np, "trapz", np.trapezoid, raising=False)
        patch.setitem(sys.modules, "pkg_resources", Mock())
        yield import_module("pysaliency")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    seed=st.integers(0, 2**32),
    size=st.tuples(st.integers(6, 30), st.integers(6, 30)),
    count=st.integers(1, 30),
    levels=st.sampled_from([1, 2, 5, 10**9]),
)
def test_all_seven_agree_with_pysaliency(pysaliency, seed, size, count, levels):
    random = np.random.default_rng(seed)
    saliency = 1.0 + random.integers(levels, size=size)  # few levels make ties, and one a flat map
    baseline = random.uniform(0.1, 1, size)
    fixated, elsewhere = (tuple(random.integers(size, size=(many, 2)).T) for many in (count, 40))
    truth = blurred(fixated, size, 0.1)

    class Maps(pysaliency.SaliencyMapModel):
        def _saliency_map(self, stimulus):
            return saliency

    class Density(pysaliency.Model):
        def __init__(self, values):
            super().__init__()
            self.values = values

        def _log_density(self, stimulus):
            return np.log(self.values / self.values.sum())

    stimuli = pysaliency.Stimuli([np.zeros(size), np.ones(size)])
    ys, xs = np.concatenate([fixated, elsewhere], 1).astype(float)
    fixations = pysaliency.Fixations.create_without_history(xs, ys, np.repeat([0, 1], [count, 40]))
    judd = Maps().AUC_per_image(stimuli, fixations, nonfixations="unfixated", thresholds="fixations")
    shuffled = Maps().AUC_per_image(stimuli, fixations, nonfixations="shuffled")
    gains = Density(saliency).information_gains(stimuli, fixations, Density(baseline))

    assert metrics.auc_judd(saliency, fixated) == pytest.approx(judd[0])
    assert metrics.shuffled_auc(saliency, fixated, elsewhere) == pytest.approx(shuffled[0])
    assert metrics.nss(saliency, fixated) == pytest.approx(Maps().NSSs(stimuli, fixations)[:count].mean())
    assert metrics.information_gain(saliency, fixated, baseline) == pytest.approx(gains[:count].mean())
    assert metrics.cc(saliency, truth) == pytest.approx(pysaliency.metrics.CC(saliency, truth))
    assert metrics.kl(saliency, truth) == pytest.approx(pysaliency.metrics.MIT_KLDiv(saliency, truth))
    assert metrics.similarity(saliency, truth) == pytest.approx(pysaliency.metrics.SIM(saliency, truth))


def test_blurred_fixations_are_scipys():
    fixated = np.array([0, 10, 10, 29]), np.array([3, 20, 20, 39])
    expected = gaussian_filter(counted(fixated, (30, 40)), 4, mode="constant", truncate=12)
    assert blurred(fixated, (30, 40), 0.1) == pytest.approx(expected / expected.sum())
