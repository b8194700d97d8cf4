"""A report as text: a row for each model, with the intervals under it."""

from exgate.perception.saliency.evaluation.evaluate import Report

TITLES = ("AUC-Judd", "sAUC", "NSS", "CC", "KL", "SIM", "IG")
CELL_WIDTH = 13


def format_report(report: Report) -> str:
    width = max(map(len, report.scores))

    def line(name: str, cells: list[str]) -> str:
        return f"{name:{width}} " + " ".join(f"{cell:>{CELL_WIDTH}}" for cell in cells)

    lines = [
        *report.notes,
        f"{report.pictures:,} pictures ({report.split}), {report.fixations:,} fixations. Means, with 95% intervals.",
        line("", list(TITLES)),
    ]
    for name, scores in report.scores.items():
        lines.append(line(name, [f"{score.value:.3f}" for score in scores.values()]))
        lines.append(line("", [f"{score.low:.3f}..{score.high:.3f}" for score in scores.values()]))
    return "\n".join(lines)
