"""Writing upload.csv, the file that Canvas or Moodle imports grades from.

It has one grade column, and only the rows that get a grade: both systems treat a blank cell as a
deletion, and leave omitted rows and columns unchanged.
"""

import csv
import io
import re

from fnlab.grading.lms.roster import Roster, RosterRow
from fnlab.grading.lms.submitter import Layout

# The position before a cell that a spreadsheet would evaluate. A negative number or "-" is exempt.
FORMULA_START = re.compile(r"^(?=[=+\-@])(?!-[\d.]*$)")


def format_score(score: float) -> str:
    """Return `score` rounded to two decimals, without trailing zeros."""
    return f"{score:.2f}".rstrip("0").rstrip(".")


def parse_score(cell: str) -> float | None:
    """Return the number in `cell`, or None. A comma is read as the decimal separator."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def build_grade_sheet(roster: Roster, column: str, scores: list[tuple[RosterRow, float]]) -> bytes:
    """Return the CSV file. Both systems match rows by id, and accept "." in every locale."""
    if roster.system == Layout.CANVAS:
        records = [["Student", "ID", "Section", column]]
        for row, score in scores:
            records.append([row.label, row.id, "", format_score(score)])
    else:
        records = [[roster.identifier_column, "Name", column, roster.modified_column]]
        for row, score in scores:
            identifier = row.cells[roster.identifier_column]
            modified_at = row.cells[roster.modified_column]
            records.append([identifier, row.label, format_score(score), modified_at])

    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for record in records:
        writer.writerow([FORMULA_START.sub("'", cell) for cell in record])
    return buffer.getvalue().encode()
