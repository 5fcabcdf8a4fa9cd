"""Rendering results as grades.csv, a class summary, feedback pages and a terminal table."""

import csv
import io
import re
from collections import Counter, defaultdict
from statistics import mean, median

import jinja2

from fnlab.courseware.notebook.cells import get_short_title
from fnlab.grading.gradebook.results import SubmissionResult
from fnlab.grading.reports.markup import render_markdown

COLUMNS = ("student", "score", "max_score", "status", "notes", "late_penalty", "id")
TERMINAL_COLUMN_COUNT = 5
FORMULA_START = re.compile(r"^(?=\s*[=+\-@])")  # a spreadsheet would evaluate such a cell

_templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
_templates.filters["markdown"] = render_markdown


def render_feedback_page(title: str, result: SubmissionResult) -> str:
    """Return one student's self-contained HTML page."""
    return _templates.get_template("feedback.html").render(title=title, result=result)


def render_grades_csv(results: list[SubmissionResult]) -> bytes:
    """Return grades.csv, with the byte-order mark by which Excel recognizes UTF-8."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(COLUMNS)
    for result in results:
        writer.writerow(FORMULA_START.sub("'", value) for value in _format_row(result))
    return table.getvalue().encode("utf-8-sig")


def render_summary(title: str, results: list[SubmissionResult]) -> dict[str, bytes]:
    """Return summary.html, and summary.png if any exercise has scores."""
    files = {}
    percentages = _compute_mean_percentages(results)
    if percentages:
        from fnlab.plots import bars  # here, so that JupyterLab starts without matplotlib

        image = io.BytesIO()
        bars(percentages, "points earned by the class (%)").savefig(image)
        files["summary.png"] = image.getvalue()
    scores = [result.score for result in results if result.has_score]
    page = _templates.get_template("summary.html").render(
        title=title,
        status_counts=Counter(result.status for result in results),
        median_score=median(scores) if scores else None,
        percentages=percentages,
        rows=[(result.student_id, _format_row(result)[:-1]) for result in results],
    )
    return files | {"summary.html": page.encode()}


def format_table(results: list[SubmissionResult]) -> str:
    """Return the main columns of grades.csv, aligned for a terminal."""
    rows = [row[:TERMINAL_COLUMN_COUNT] for row in (COLUMNS, *map(_format_row, results))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _compute_mean_percentages(results: list[SubmissionResult]) -> dict[str, float]:
    """Return the class's mean percentage for each exercise, lowest first."""
    cells = [cell for result in results for cell in result.cells if cell.max_score]
    # Until a question is graded for everyone, only its blank answers have a score.
    ungraded_ids = {
        cell.grade_id for cell in cells if cell.score is None and not cell.is_autograded
    }
    percentages = defaultdict(list)
    for cell in cells:
        if cell.score is not None and cell.grade_id not in ungraded_ids:
            percentages[get_short_title(cell.title)].append(100 * cell.score / cell.max_score)
    means = {title: mean(values) for title, values in percentages.items()}
    return dict(sorted(means.items(), key=lambda item: item[1]))


def _format_row(result: SubmissionResult) -> list[str]:
    values = [
        result.student_name,
        f"{result.score:g}" if result.has_score else "",
        f"{result.max_score:g}",
        result.status.value,
        "; ".join(result.notes + result.instructor_notes),
        f"{result.late_penalty:g}" if result.late_penalty else "",
        result.student_id,
    ]
    return ["".join(char if char.isprintable() else " " for char in value) for value in values]
