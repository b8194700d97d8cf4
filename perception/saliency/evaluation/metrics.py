"""The seven saliency metrics, for one picture. A map is (height, width), and not negative."""

import numpy as np
from numpy.typing import NDArray

from exgate.perception.saliency.density import Map, Pixels

EPSILON = 2.2204e-16  # the MIT benchmark's


def auc_judd(saliency: Map, fixated: Pixels) -> float:
    """Fixations against all pixels that nobody fixated, with a threshold at each fixation's value."""
    unfixated = np.ones(saliency.shape, bool)
    unfixated[fixated] = False
    positives, negatives = np.sort(saliency[fixated]), np.sort(saliency[unfixated])
    thresholds = np.concatenate([[np.inf], positives[::-1], [-np.inf]])
    return float(np.trapezoid(_share_reaching(positives, thresholds), _share_reaching(negatives, thresholds)))


def shuffled_auc(saliency: Map, fixated: Pixels, elsewhere: Pixels) -> float:
    """Fixations against those made on other pictures, so that a centre bias earns nothing."""
    positives, negatives = saliency[fixated], np.sort(saliency[elsewhere])
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def nss(saliency: Map, fixated: Pixels) -> float:
    """Normalised scanpath saliency: the mean at the fixations, in standard deviations of the map."""
    return float(_standard(saliency)[fixated].mean())


def cc(saliency: Map, truth: Map) -> float:
    """Pearson's correlation with the blurred fixations."""
    return float((_standard(saliency) * _standard(truth)).mean())


def kl(saliency: Map, truth: Map) -> float:
    """The divergence of the map from the blurred fixations, in nats. Lower is better."""
    predicted, actual = _density(saliency), _density(truth)
    return float((actual * np.log(EPSILON + actual / (predicted + EPSILON))).sum())


def similarity(saliency: Map, truth: Map) -> float:
    """The mass that the map shares with the blurred fixations."""
    return float(np.minimum(_density(saliency), _density(truth)).sum())


def information_gain(saliency: Map, fixated: Pixels, baseline: Map) -> float:
    """The bits for each fixation by which the map predicts better than the baseline."""
    return float(np.log2((_density(saliency)[fixated] + EPSILON) / (_density(baseline)[fixated] + EPSILON)).mean())


def _share_reaching(ordered: NDArray[np.float64], thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 - np.searchsorted(ordered, thresholds) / max(1, len(ordered))


def _standard(values: Map) -> Map:
    if values.min() == values.max():
        return np.zeros_like(values)
    return (values - float(values.mean())) / float(values.std())


def _density(values: Map) -> Map:
    return values / total if (total := float(values.sum())) else np.full_like(values, 1 / values.size)
