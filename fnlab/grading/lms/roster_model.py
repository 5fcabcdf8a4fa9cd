"""The parsed roster, and the matching of submitters to its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from fnlab.grading.lms.submitter import (
    Layout,
    Submitter,
    matches_name,
    normalize_full_names,
    normalize_name,
)


class LockState(Enum):
    """Whether Moodle refuses to change a row's grade."""

    UNLOCKED = auto()
    LOCKED = auto()
    POSSIBLY_LOCKED = auto()


@dataclass(frozen=True)
class RosterRow:
    """One student in the roster.

    Attributes:
        id: Canvas's user id, or Moodle's participant number.
        label: The name as the roster spells it, or the participant identifier if it is hidden.
        handles: Other ids, logins and the e-mail address.
        cells: The row's values by column heading.
        group: The Moodle group's name, in a group assignment.
    """

    id: str
    label: str
    first_name: str
    last_name: str
    email: str
    handles: tuple[str, ...]
    cells: Mapping[str, str] = field(hash=False)
    group: str = ""
    lock_state: LockState = LockState.UNLOCKED

    def has_full_name(self, name: str) -> bool:
        """Return True if `name` normalizes to this student's full name, in either order."""
        return normalize_name(name) in normalize_full_names(self.first_name, self.last_name)


@dataclass(frozen=True)
class Roster:
    """Canvas's gradebook export, or Moodle's grading worksheet.

    Attributes:
        system: `Layout.CANVAS` or `Layout.MOODLE`.
        max_scores: The unparsed maximum score of each grade column, by heading.
        grade_column: The heading that the worksheet or `--column` selects, if any.
        identifier_column: Moodle's localized heading for "Identifier".
        modified_column: Moodle's localized heading for "Last modified (grade)".
        lock_column: Moodle's localized heading for "Grade can be changed".
    """

    system: Layout
    file_name: str
    rows: list[RosterRow]
    max_scores: Mapping[str, str]
    grade_column: str | None
    identifier_column: str = ""
    modified_column: str = ""
    lock_column: str = ""

    def get_row(self, row_id: str) -> RosterRow | None:
        """Return the row whose id is `row_id`, if there is one."""
        return next((row for row in self.rows if row.id == row_id), None)

    def has_student(self, row_id: str, name: str) -> bool:
        """Return True if the row with `row_id` has the full name `name`."""
        row = self.get_row(row_id)
        return row is not None and row.has_full_name(name)

    def find_rows(self, submitter: Submitter) -> list[RosterRow]:
        """Return the submitter's row, or a Moodle group's rows, or [] if no match is unique."""
        if submitter.layout not in (Layout.CANVAS, Layout.CANVAS_ANONYMOUS, Layout.MOODLE):
            return self._find_rows_by_name(submitter)
        if submitter.layout != self.system:
            return []
        if any(row.group for row in self.rows):
            return self._find_group_rows(submitter.person)
        row = self.get_row(submitter.lms_id)
        if row is None:
            return []
        if self.system == Layout.MOODLE and not self._is_participant(row, submitter.person):
            return []
        return [row]

    def _find_rows_by_name(self, submitter: Submitter) -> list[RosterRow]:
        rows = [
            row
            for row in self.rows
            if any(
                matches_name(text, row.id, row.first_name, row.last_name, row.handles)
                for text in (submitter.login, submitter.person)
            )
        ]
        return rows if len(rows) == 1 else []

    def _find_group_rows(self, group_name: str) -> list[RosterRow]:
        """Match a Moodle group by name, since the worksheet has no group ids."""
        groups = {row.group for row in self.rows if row.group}
        matches = {group for group in groups if normalize_name(group) == normalize_name(group_name)}
        if len(matches) > 1:
            matches = {group for group in matches if group.replace("_", " ") == group_name}
        if len(matches) != 1:
            return []
        return [row for row in self.rows if row.group in matches]

    def _is_participant(self, row: RosterRow, person: str) -> bool:
        """Compare the names too, since a Moodle group id can equal a participant number."""
        if _split_words(person) & _split_words(row.label):
            return True
        anonymous_identifier = normalize_name(person + row.id)
        return anonymous_identifier == normalize_name(row.cells[self.identifier_column])


def _split_words(name: str) -> set[str]:
    return {normalize_name(word) for word in name.replace("_", " ").split()} - {""}
