"""A report as figures."""

from collections.abc import Callable, Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from exgate.perception.evaluation.answers import METHODS
from exgate.perception.evaluation.metrics import Estimate
from exgate.perception.evaluation.report import ConditionReport, Cued, Report

COLOURS = dict(zip(METHODS, ("#777777", "#0072b2", "#d55e00", "#cc79a7"), strict=True))
LINES = dict(zip(METHODS, ("-", "-", "--", ":"), strict=True))  # masked and gated often coincide
FEWEST_IN_BIN = 10  # trials; a smaller bin shows only chance
BARS: dict[str, Callable[[Cued], Estimate | None]] = {
    "Accuracy under the right cue": lambda cued: cued.right_cue.accuracy,
    "Seen under the right cue (hits)": lambda cued: cued.right_cue.seen,
    "Seen under a wrong cue (false alarms)": lambda cued: cued.wrong_cue.seen,
    "Unknown objects rejected": lambda cued: cued.unknown_rejected,
}


def rates(report: Report) -> Figure:
    """At the model's own thresholds, with 95% intervals."""
    titles = list(BARS)[: None if report.unknown_pictures else -1]
    figure = Figure((4.2 * len(titles), 4))
    for axes, title in zip(figure.subplots(1, len(titles), sharey=True), titles, strict=True):
        for place, condition in enumerate(report.conditions.values()):
            for offset, (method, cued) in enumerate(condition.methods.items()):
                if share := BARS[title](cued):
                    errors = [[share.value - share.low], [share.high - share.value]]
                    left = place + 0.2 * offset - 0.3
                    axes.bar(left, share.value, 0.2, yerr=errors, color=COLOURS[method], label=method)
        axes.set(title=title, ylim=(0, 1), xticks=range(len(report.conditions)), xticklabels=list(report.conditions))
        axes.set_xlim(-0.5, len(report.conditions) - 0.5)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _finished(figure)


def detection(report: Report) -> Figure:
    """Hits against false alarms over all thresholds. A dot marks the model's own."""
    figure = Figure()
    for axes, condition in _panels(figure, report, "False alarms", "Hits"):
        for method, cued in condition.methods.items():
            if cued.detection and cued.wrong_cue.seen and cued.right_cue.seen:
                curve = cued.detection.curve
                axes.plot(*zip(*curve, strict=True), LINES[method], color=COLOURS[method], label=method)
                own = max(cued.wrong_cue.seen.value, curve[0][0]), cued.right_cue.seen.value
                axes.plot(*own, "o", color=COLOURS[method], clip_on=False)
        axes.set(xscale="log", xlim=(0.001, 1), xticks=[0.001, 0.01, 0.1, 1], xticklabels=["0.1%", "1%", "10%", "100%"])
    figure.suptitle("Detection of the cued category. Dots mark the model's own thresholds.")
    return _finished(figure)


def calibration(report: Report) -> Figure:
    figure = Figure()
    for axes, condition in _panels(figure, report, "Confidence", "Answers that are right"):
        axes.plot([0, 1], [0, 1], color="black", linewidth=0.6)
        for method, cued in condition.methods.items():
            bins = [one for one in cued.calibration.bins if one[2] >= FEWEST_IN_BIN]
            confidence, right = [one[0] for one in bins], [one[1] for one in bins]
            axes.plot(confidence, right, LINES[method], marker=".", color=COLOURS[method], label=method)
        axes.set_xlim(0, 1.02)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.suptitle(f"Calibration under right and wrong cues, in bins of at least {FEWEST_IN_BIN} trials")
    return _finished(figure)


def _panels(figure: Figure, report: Report, across: str, up: str) -> Iterator[tuple[Axes, ConditionReport]]:
    figure.set_size_inches(max(6.5, 3.4 * len(report.conditions)), 4.2)
    for place, (name, condition) in enumerate(report.conditions.items(), start=1):
        axes = figure.add_subplot(1, len(report.conditions), place, title=name, xlabel=across, ylim=(0, 1.02))
        axes.set_ylabel(up if place == 1 else "")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        yield axes, condition


def _finished(figure: Figure) -> Figure:
    """Adds the legend, and tells an empty panel from one of zeros."""
    for axes in figure.axes:
        if not axes.has_data():
            axes.text(0.5, 0.5, "no such trials in this data", ha="center", transform=axes.transAxes)
    drawn = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    if handles := {label.replace("_", " "): handle for pairs in drawn for handle, label in pairs}:
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=len(handles), frameon=False)
    return figure


PLOTS = {"rates.png": rates, "detection.png": detection, "calibration.png": calibration}
