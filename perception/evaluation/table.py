"""A report as text: a block for each condition, with the methods side by side."""

from collections.abc import Sequence

from exgate.perception.evaluation.metrics import Estimate
from exgate.perception.evaluation.report import ConditionReport, Cued, NoCue, Report, Separation

TITLE_WIDTH = 36
CELL_WIDTH = 20


def format_report(report: Report) -> str:
    unknown = f" and {report.unknown_pictures:,} of unknown objects" if report.unknown_pictures else ""
    lines = [f"{report.pictures:,} pictures{unknown}, seed {report.seed}. Percentages but for d', with 95% intervals."]
    for name, condition in report.conditions.items():
        lines += ["", *_block(name, condition)]
    return "\n".join(lines)


def _block(name: str, condition: ConditionReport) -> list[str]:
    columns = [_cued_cells(cued) for cued in condition.methods.values()]
    rows = {title: [column[title] for column in columns] for title in columns[0]}
    rows["right cue: accuracy over masked"] = ["", "", _cell(condition.gated_over_masked, "+.1f")]
    rows |= {title: [cell] for title, cell in _no_cue_cells(condition.no_cue).items()}
    heading = _line(name.upper(), [method.replace("_", " ") for method in condition.methods])
    return [heading, *(_line(title, cells) for title, cells in rows.items() if any(cells))]


def _cued_cells(cued: Cued) -> dict[str, str]:
    return {
        "right cue: accuracy": _cell(cued.right_cue.accuracy),
        "right cue: accuracy over masked": "",
        "right cue: isolation": _cell(cued.right_cue.isolation),
        "right cue: seen (hits)": _cell(cued.right_cue.seen),
        "wrong cue: accuracy": _cell(cued.wrong_cue.accuracy),
        "wrong cue: isolation": _cell(cued.wrong_cue.isolation),
        "wrong cue: seen (false alarms)": _cell(cued.wrong_cue.seen),
        "hits at 2% false alarms": _hits(cued.detection, "0.02"),
        "hits at 5% false alarms": _hits(cued.detection, "0.05"),
        "d'": _cell(cued.d_prime, ".2f", scale=1),
        "calibration error": _cell(cued.calibration.error),
        "unknown objects rejected": _cell(cued.unknown_rejected),
    }


def _no_cue_cells(no_cue: NoCue) -> dict[str, str]:
    return {
        "no cue: accuracy": _cell(no_cue.naming.accuracy),
        "no cue: isolation": _cell(no_cue.naming.isolation),
        "no cue: seen": _cell(no_cue.naming.seen),
        "no cue: calibration error": _cell(no_cue.calibration.error),
        "no cue: unknown objects rejected": _cell(no_cue.unknown_rejected),
        "no cue: known kept at 5% unknown": _hits(no_cue.known_kept, "0.05"),
    }


def _hits(separation: Separation | None, rate: str) -> str:
    return _cell(separation.hits_at[rate]) if separation else ""


def _cell(estimate: Estimate | None, form: str = ".1f", scale: int = 100) -> str:
    if estimate is None:
        return ""
    value, low, high = (format(scale * number, form) for number in (estimate.value, estimate.low, estimate.high))
    return f"{value:>5} ({low}, {high})"


def _line(title: str, cells: Sequence[str]) -> str:
    return (f"{title:{TITLE_WIDTH}}" + " ".join(f"{cell:{CELL_WIDTH}}" for cell in cells)).rstrip()
