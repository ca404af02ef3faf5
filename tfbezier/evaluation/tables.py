"""Reports as Markdown tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfbezier.evaluation.scores import Report, Score

_SCORE_NAMES = ("fid", "recognised", "precision", "recall", "variance", "nearness")


def format_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    """Return a Markdown table with aligned columns, and one line for each row."""
    cells = [
        [" ".join(str(cell).splitlines()).replace("|", r"\|") for cell in row]
        for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def format_reports(reports: Sequence[Report]) -> str:
    """Return tables of the scores, each followed by that of real drawings in parentheses."""
    names = [name for name in _SCORE_NAMES if any(name in report.scores for report in reports)]
    header = ["samples (real)", "n", *(name.replace("fid", "FID") for name in names)]
    rows = [[r.category, r.n, *(_format_score(r.scores.get(n)) for n in names)] for r in reports]
    tables = [format_table(header, rows)]
    if lengths := sorted({length for report in reports for length in report.fid_by_length}):
        rows = [
            [report.category, *(_format_score(report.fid_by_length.get(n)) for n in lengths)]
            for report in reports
        ]
        tables.append(format_table(["FID by length", *(f"{n} ± 20" for n in lengths)], rows))
    return "\n\n".join(tables)


def _format_score(score: Score | None) -> str:
    return "" if score is None else f"{score.value:.2f} ({score.floor:.2f})"
