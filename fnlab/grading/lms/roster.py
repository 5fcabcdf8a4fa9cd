"""Reading and validating a roster: Canvas's gradebook export or Moodle's grading worksheet."""

import re
from collections import Counter
from pathlib import Path

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.canvas_roster import is_canvas_header, parse_canvas_roster
from fnlab.grading.lms.moodle_roster import is_moodle_header, parse_moodle_roster
from fnlab.grading.lms.roster_model import Roster, RosterRow
from fnlab.grading.lms.tables import build_table, read_grids

__all__ = ["Roster", "RosterRow", "read_roster"]

# Excel's plain CSV format writes "?" for each character outside the system's code page.
REPLACED_WORD = re.compile(r"(?<!\w)\?+(?!\w)")


def read_roster(path: str | Path, column: str | None = None) -> Roster:
    """Read the roster at `path`. `column` is the grade column's heading, or its Canvas id."""
    roster = _parse_roster(Path(path), column)
    _check_ids(roster)
    _check_names(roster)
    return roster


def _parse_roster(path: Path, column: str | None) -> Roster:
    for grid in read_grids(path):
        for index, row in enumerate(grid):
            if is_canvas_header(row):
                return parse_canvas_roster(build_table(path.name, grid, index), column)
            if is_moodle_header(row, grid[index + 1 :]):
                return parse_moodle_roster(build_table(path.name, grid, index), column)
    raise UserError(
        f"{path.name} is neither Canvas's gradebook (Grades > Export) nor Moodle's grading "
        "worksheet (the assignment's Download grading worksheet). Pass one as it was exported."
    )


def _check_ids(roster: Roster) -> None:
    if not roster.rows:
        raise UserError(f"{roster.file_name} lists no students. Export it again.")
    [(row_id, row_count)] = Counter(row.id for row in roster.rows).most_common(1)
    if row_count > 1:
        raise UserError(
            f"{roster.file_name} has the id {row_id} in {row_count} rows. Export it again."
        )


def _check_names(roster: Roster) -> None:
    """Raise a UserError if a spreadsheet program has corrupted a name, which matching relies on."""
    for row in roster.rows:
        if REPLACED_WORD.search(row.label) or _is_double_encoded(row.label):
            raise UserError(
                f"{roster.file_name} has the name {row.label!r} for the id {row.id}, so it was "
                "opened or saved in another encoding than UTF-8. Pass the file as it was "
                "exported, or correct the name."
            )


def _is_double_encoded(text: str) -> bool:
    """Return True if `text` is UTF-8 that was decoded as cp1252, as "BrÃ¼le" is."""
    try:
        return text.encode("cp1252").decode("utf-8") != text
    except UnicodeError:
        return False
