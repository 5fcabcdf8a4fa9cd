"""Parser for Moodle's grading worksheet.

The headings are localized, so columns are located by their order in mod/assign/gradingtable.php,
where brackets denote optional columns:

    Identifier, [Full name, profile fields], Status, [three dates], [Group], [Marker], Grade,
    Maximum grade, [Workflow state], Grade can be changed,
    [Last modified (submission), submission text], Last modified (grade), [feedback]
"""

import re
from collections import Counter

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.roster_model import LockState, Roster, RosterRow
from fnlab.grading.lms.submitter import Layout, split_name
from fnlab.grading.lms.tables import Table, normalize_cell, select_column

MODIFIED_HEADING = re.compile(r".+[(（](?P<subject>\D+)[)）]")  # "Last modified (grade)"
GROUP_HEADING = re.compile(r"gr(ou|u|oe)p\w*")
PARTICIPANT_IDENTIFIER = re.compile(r"\D+(?P<number>\d+)")  # "Participant 812"
NEGATIVE_VALUES = frozenset({"no", "nein"})


def is_moodle_header(row: list[str], following_rows: list[list[str]]) -> bool:
    """Return True if `row` has a modification date column, and a participant follows it."""
    if not any(map(MODIFIED_HEADING.fullmatch, row[2:])):
        return False
    first_cells = (next(filter(None, cells), "") for cells in following_rows)
    return any(map(PARTICIPANT_IDENTIFIER.fullmatch, first_cells))


def parse_moodle_roster(table: Table, column: str | None) -> Roster:
    """Return the roster. `column` defaults to the word in parentheses in the last date heading."""
    header = table.header
    identifier_index = next(index for index, heading in enumerate(header) if heading)
    modified_heading = list(filter(None, map(MODIFIED_HEADING.fullmatch, header)))[-1]
    candidates = header[identifier_index + 1 : header.index(modified_heading[0])]
    aliases = {heading: (heading,) for heading in candidates}
    grade_column = select_column(table.file_name, column or modified_heading["subject"], aliases)
    grade_index = header.index(grade_column)
    status_index, group_column = _find_status_and_group(header, grade_index)
    lock_column = _find_lock_column(header, grade_index)

    records = {
        row_number: dict(zip(header, values, strict=True))
        for row_number, values in table.rows.items()
    }
    lock_states = _classify_lock_values(
        [cells[lock_column] for cells in records.values() if lock_column]
    )
    rows = []
    for row_number, cells in records.items():
        values = table.rows[row_number]
        identifier = values[identifier_index]
        participant = PARTICIPANT_IDENTIFIER.fullmatch(identifier)
        if not participant:
            raise UserError(
                f"Row {row_number} of {table.file_name} starts with {identifier!r}, which is not "
                "an identifier like 'Participant 812'. Remove the row, or download the "
                "assignment's grading worksheet again."
            )
        # Anonymous grading omits the name and the profile fields.
        name, *handles = values[identifier_index + 1 : status_index] or [""]
        first_name, last_name = split_name(name)
        row = RosterRow(
            id=participant["number"],
            label=name or identifier,
            first_name=first_name,
            last_name=last_name,
            email=next((handle for handle in handles if "@" in handle), ""),
            handles=tuple(filter(None, handles)),
            cells=cells,
            group=cells[group_column] if group_column else "",
            lock_state=lock_states[cells[lock_column]] if lock_column else LockState.UNLOCKED,
        )
        rows.append(row)

    first_values = next(iter(table.rows.values()))
    return Roster(
        system=Layout.MOODLE,
        file_name=table.file_name,
        rows=rows,
        max_scores={grade_column: first_values[grade_index + 1]},
        grade_column=grade_column,
        identifier_column=header[identifier_index],
        modified_column=modified_heading[0],
        lock_column=lock_column,
    )


def _find_status_and_group(header: list[str], grade_index: int) -> tuple[int, str]:
    """Return the index of the Status column, and the heading of the Group column or ""."""
    headings = [normalize_cell(heading) for heading in header]
    group_indices = [
        index for index in range(grade_index)[-2:] if GROUP_HEADING.fullmatch(headings[index])
    ]
    if "status" in headings:
        status_index = headings.index("status")
    else:
        status_index = min([grade_index, *group_indices]) - 1
    # A column before Status is a profile field, whatever its heading.
    group_columns = (header[index] for index in group_indices if index > status_index)
    return status_index, next(group_columns, "")


def _find_lock_column(header: list[str], grade_index: int) -> str:
    """Return the heading between the maximum grade and the first modification date, or ""."""
    for index in range(grade_index + 3, len(header)):
        if MODIFIED_HEADING.fullmatch(header[index - 1]):
            break
        if MODIFIED_HEADING.fullmatch(header[index]):
            return header[index - 1]
    return ""


def _classify_lock_values(values: list[str]) -> dict[str, LockState]:
    """Return the state that each value of "Grade can be changed" denotes.

    The values are the localized "Yes" and "No", and the worksheet does not say which is which.
    Unless one is in NEGATIVE_VALUES, a value without a majority is POSSIBLY_LOCKED.
    """
    counts = Counter(values)
    has_negative_value = any(normalize_cell(value) in NEGATIVE_VALUES for value in counts)
    states = {}
    for value, count in counts.items():
        if normalize_cell(value) in NEGATIVE_VALUES:
            states[value] = LockState.LOCKED
        elif has_negative_value or 2 * count > len(values):
            states[value] = LockState.UNLOCKED
        else:
            states[value] = LockState.POSSIBLY_LOCKED
    return states
