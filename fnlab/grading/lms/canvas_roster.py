"""Parser for Canvas's gradebook export."""

import re

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.roster_model import Roster, RosterRow
from fnlab.grading.lms.submitter import Layout, normalize_name, split_name
from fnlab.grading.lms.tables import Table, normalize_cell, select_column

ASSIGNMENT_HEADING = re.compile(r"(?P<title>.*) \((?P<id>\d+)\)", re.S)
HANDLE_HEADINGS = ("sis user id", "sis login id", "integration id")


def is_canvas_header(row: list[str]) -> bool:
    """Return True if `row` has the ID column and a name column of a gradebook export."""
    headings = set(map(normalize_cell, row))
    return "id" in headings and not headings.isdisjoint({"student", "lastname"})


def parse_canvas_roster(table: Table, column: str | None) -> Roster:
    """Return the roster. `column` is an assignment's heading, title or id."""
    normalized_header = [normalize_cell(heading) for heading in table.header]
    rows = []
    points_possible: dict[str, str] = {}
    for row_number, values in table.rows.items():
        cells = dict(zip(table.header, values, strict=True))
        fields = dict(zip(normalized_header, values, strict=True))
        if fields["id"].isdecimal():
            rows.append(_build_row(fields, cells))
        elif "points possible" in map(normalize_cell, values):
            points_possible = cells
        elif fields["id"] or normalize_name(_get_label(fields)):  # "Manual Posting" has neither
            raise UserError(
                f"Row {row_number} of {table.file_name} has the ID {fields['id']!r}, which is not "
                "a Canvas user id. Remove the row, or export the gradebook again."
            )

    aliases = {}
    for heading, points in points_possible.items():
        match = ASSIGNMENT_HEADING.fullmatch(heading)
        if match and "read only" not in points:
            aliases[heading] = (heading, match["title"], match["id"])
    if not aliases:
        raise UserError(
            f"{table.file_name} has no assignment with Points Possible. Publish the assignment in "
            "Canvas, and export the gradebook again."
        )
    if column is not None:
        column = select_column(table.file_name, column, aliases)
    max_scores = {heading: points_possible[heading] for heading in aliases}
    return Roster(Layout.CANVAS, table.file_name, rows, max_scores, column)


def _build_row(fields: dict[str, str], cells: dict[str, str]) -> RosterRow:
    label = _get_label(fields)
    first_name, last_name = split_name(label)
    handles = tuple(fields[heading] for heading in HANDLE_HEADINGS if fields.get(heading))
    email = next((handle for handle in handles if "@" in handle), "")
    return RosterRow(fields["id"], label, first_name, last_name, email, handles, cells)


def _get_label(fields: dict[str, str]) -> str:
    if "student" in fields:
        return fields["student"]
    return f"{fields['lastname']}, {fields.get('firstname', '')}"
