"""The paper's five result figures, its Figures 2 to 6."""

import math

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from exgate.perception.gates import Gate
from exgate.perception.paper.experiment import Experiment
from exgate.perception.paper.network import SIDE

MOST_LABELLED = 50  # classes on the axis of a confusion matrix
GATE_IMAGE_WIDTH = 16


def samples(experiment: Experiment) -> Figure:
    """One training picture of each class, as the network gets it."""
    data = experiment.data
    columns = min(len(data.classes), max(5, math.ceil(math.sqrt(len(data.classes)))))
    rows = math.ceil(len(data.classes) / columns)
    figure = Figure((1.7 * columns, 2.1 * rows))
    random = np.random.default_rng(0)
    for place, label in enumerate(data.category_of.argsort(stable=True).tolist(), start=1):
        pixels = data.train.pixels[random.choice(np.flatnonzero(data.train.labels == label))]
        axes = figure.add_subplot(rows, columns, place, frame_on=False)
        axes.imshow(pixels.reshape(SIDE, SIDE).numpy(), cmap="gray")
        axes.set(title=data.classes[label], xlabel=data.categories[data.category_of[label]], xticks=[], yticks=[])
    return figure


def loss_curves(experiment: Experiment) -> Figure:
    figure = Figure((9, 4.5))
    axes = figure.add_subplot(xlabel="Validation number", ylabel="Negative log-likelihood")
    for index, curve in enumerate(experiment.curves):
        steps = range(1, len(curve.train) + 1)
        axes.plot(steps, curve.train, "--", color=f"C{index}", label=f"{curve.stage}, train")
        axes.plot(steps, curve.validation, color=f"C{index}", label=f"{curve.stage}, validation")
    axes.set_title("Loss in each stage of training")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right upper", frameon=False, fontsize="small", ncols=1 + len(experiment.curves) // 12)
    return figure


def confusion(experiment: Experiment, *, cued: bool) -> NDArray[np.float64]:
    """(true class, answered class): each row's share of that class's test pictures."""
    test, count = experiment.data.test, len(experiment.data.classes)
    with torch.no_grad():
        answers = experiment.network(test.pixels, test.cues if cued else None).argmax(dim=1)
    counts = np.bincount(test.labels * count + answers, minlength=count * count).reshape(count, count)
    shares: NDArray[np.float64] = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    return shares


def confusion_matrices(experiment: Experiment) -> Figure:
    """Classes are grouped by category, so that answers in the wrong category lie outside the diagonal blocks."""
    data = experiment.data
    order = data.category_of.argsort(stable=True).numpy()
    names = [data.classes[label] for label in order] if len(order) <= MOST_LABELLED else []
    side = max(5, 0.17 * len(names))
    figure = Figure((2 * side + 1.5, side + 0.4))
    for place, (title, cued) in enumerate({"Ungated": False, "Gated": True}.items(), start=1):
        axes = figure.add_subplot(1, 2, place, title=title, xlabel="Answer", ylabel="True class")
        shares = confusion(experiment, cued=cued)[np.ix_(order, order)]
        image = axes.imshow(shares, vmin=0, vmax=1)
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize="small")
        axes.set_yticks(range(len(names)), names, fontsize="small")
        for edge in np.flatnonzero(np.diff(data.category_of.numpy()[order])) + 0.5:
            axes.axhline(edge, color="white", linewidth=0.8)
            axes.axvline(edge, color="white", linewidth=0.8)
        if len(order) <= 12:
            for (row, column), share in np.ndenumerate(shares):
                colour = "black" if share > 0.55 else "white"
                axes.text(column, row, f"{share:.2f}", ha="center", va="center", color=colour, fontsize="x-small")
    figure.colorbar(image, ax=figure.axes, label="Share of the true class", shrink=0.8)
    return figure


def gate_images(experiment: Experiment) -> Figure:
    """Each layer's biases under each cue and the gap between cues, all scaled by that layer's range."""
    categories = experiment.data.categories
    titles = [*categories, "absolute difference" if len(categories) == 2 else "largest difference"]
    figure = Figure((2.6 * len(titles) + 1, 4.6))
    layers = _biases(experiment)
    grid = figure.subplots(len(layers), len(titles), height_ratios=[biases.shape[1] for biases in layers])
    for number, (biases, row) in enumerate(zip(layers, grid, strict=True), start=1):
        scaled = (biases - biases.min()) / (np.ptp(biases) or 1)
        for axes, title, values in zip(row, titles, [*scaled, np.ptp(scaled, axis=0)], strict=True):
            image = axes.imshow(values.reshape(-1, GATE_IMAGE_WIDTH), vmin=0, vmax=1)
            axes.set(title=title if number == 1 else "", xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(f"Layer {number}\nbias {biases.min():.1f} to {biases.max():.1f}")
    figure.colorbar(image, ax=grid, label="Share of the layer's range")
    return figure


def gate_histograms(experiment: Experiment) -> Figure:
    categories, layers = experiment.data.categories, _biases(experiment)
    figure = Figure((3.6 * len(categories), 5))
    grid = figure.subplots(len(layers), len(categories), sharex=True, sharey="row")
    bins = np.histogram_bin_edges(np.hstack(layers), bins=40)
    for number, (biases, row) in enumerate(zip(layers, grid, strict=True), start=1):
        for index, (axes, category) in enumerate(zip(row, categories, strict=True)):
            axes.hist(biases[index], bins=bins, color=f"C{index + 1}")
            axes.axvline(0, color="black", linewidth=0.8, linestyle=":")
            axes.set_title(f"Layer {number}, {category}")
    figure.supxlabel("Gate bias (0 passes half of the activation)")
    figure.supylabel("Gates")
    return figure


def _biases(experiment: Experiment) -> list[NDArray[np.float32]]:
    """For each layer, (categories, channels)."""
    return [gate.bias.detach().numpy() for gate in experiment.network.modules() if isinstance(gate, Gate)]


FIGURES = {
    "samples.png": samples,
    "loss-curves.png": loss_curves,
    "confusion-matrices.png": confusion_matrices,
    "gate-images.png": gate_images,
    "gate-histograms.png": gate_histograms,
}
