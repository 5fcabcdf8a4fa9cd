"""Selecting the grades and feedback to upload to Canvas or Moodle, and logging the exceptions."""

import logging
import math
import re
from collections import Counter
from dataclasses import dataclass

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.feedback_archive import (
    FeedbackFile,
    build_canvas_feedback,
    build_feedback_archive,
    build_moodle_feedback,
)
from fnlab.grading.lms.grade_sheet import build_grade_sheet, format_score, parse_score
from fnlab.grading.lms.roster_model import LockState, Roster, RosterRow
from fnlab.grading.lms.submitter import Layout, Submitter, normalize_name

logger = logging.getLogger(__name__)

CANVAS_TEST_STUDENT = "Student, Test"
CANVAS_UNGRADABLE_VALUES = ("EX", "N/A")  # excused; not assigned, or still anonymous


@dataclass(frozen=True)
class ExportEntry:
    """One student's or group's result.

    Attributes:
        rows: The matching roster rows. A row belongs to at most one entry.
        submitter: That of the latest LMS upload, if there is one.
        score: None excludes the entry, for `exclusion_reason`.
        feedback_html: A self-contained HTML page.
        is_late: Whether Canvas flagged the submission LATE.
    """

    name: str
    rows: list[RosterRow]
    submitter: Submitter | None
    score: float | None
    max_score: float
    feedback_html: str
    exclusion_reason: str = ""
    is_late: bool = False


def find_grade_column(roster: Roster, unit: str, max_score: float) -> str:
    """Return the heading of the grade column for `unit`, whose maximum must be `max_score`."""
    column = roster.grade_column or _find_column_by_title(roster, unit)
    _check_max_score(roster, column, unit, max_score)
    return column


def get_assignment_key(roster: Roster, column: str, row: RosterRow) -> str:
    """Return a key for the LMS assignment that the row's grade in `column` would go to.

    For Canvas it has the assignment id. Moodle's worksheet has none, so the key has the participant
    number: the primary key of assign_user_mapping, unique to one user in one assignment of a site.
    """
    if roster.system == Layout.MOODLE:
        return f"{roster.system}:{row.id}"
    assignment_id = column.rpartition("(")[2].removesuffix(")")
    return f"{roster.system}:{assignment_id}"


def build_upload_files(roster: Roster, column: str, entries: list[ExportEntry]) -> dict[str, bytes]:
    """Return upload.csv and feedback.zip by file name, and log what they omit or change.

    `entries` must include the excluded and unmatched ones, since Canvas groups are detected by the
    attachments that entries share.
    """
    attachment_counts = Counter(
        attachment_id for entry in entries for attachment_id in _get_attachment_ids(entry)
    )
    scores: list[tuple[RosterRow, float]] = []
    feedback_files = []
    for entry in entries:
        if entry.score is None:
            reason = entry.exclusion_reason or "the score is not final"
            _log(f"Not exported: {entry.name}: {reason.rstrip('.')}.")
            continue
        _check_max_score(roster, column, entry.name, entry.max_score)
        rows = _select_rows(roster, column, entry, entry.score)
        scores.extend((row, entry.score) for row in rows)
        is_anonymous_on_canvas = roster.system == Layout.CANVAS and _is_anonymous(entry)
        if rows or (is_anonymous_on_canvas and not entry.rows):
            feedback_file = _build_feedback_file(roster, entry, rows, attachment_counts)
            if feedback_file:
                feedback_files.append(feedback_file)

    _log_rows_without_entry(roster, entries)
    if roster.system == Layout.MOODLE and any(
        row.cells[roster.modified_column] != "-" for row, _ in scores
    ):
        _log(
            "If Moodle's preview skips a grade as modified more recently, and you mean to replace "
            "it, upload again with the option to update such records."
        )
    student_count = sum(row.label != CANVAS_TEST_STUDENT for row in roster.rows)
    _log(f"upload.csv has {len(scores)} of {student_count} grades for {column!r}.")
    return {
        "upload.csv": build_grade_sheet(roster, column, scores),
        "feedback.zip": build_feedback_archive(feedback_files),
    }


def _find_column_by_title(roster: Roster, unit: str) -> str:
    """Return the column whose title ends in the unit's, or a sole column with the unit's number."""
    unit_number, _, unit_title = unit.lstrip("0").partition("_")
    columns = []
    for column in roster.max_scores:
        title = column.rpartition(" (")[0]
        numbers = re.findall(r"[1-9]\d*", title)
        has_unit_title = unit_title and normalize_name(title).endswith(normalize_name(unit_title))
        matches_title = has_unit_title and numbers in ([], [unit_number])
        matches_number = len(roster.max_scores) == 1 and numbers == [unit_number]
        if matches_title or matches_number:
            columns.append(column)
    if len(columns) != 1:
        choices = ", ".join(map(repr, roster.max_scores))
        raise UserError(
            f"The column of {roster.file_name} for {unit} is ambiguous. Pass --column with one of "
            f"{choices}."
        )
    return columns[0]


def _check_max_score(roster: Roster, column: str, subject: str, max_score: float) -> None:
    lms_max_score = parse_score(roster.max_scores[column])
    if lms_max_score is None or not math.isclose(lms_max_score, max_score, abs_tol=0.005):
        raise UserError(
            f"{subject} is out of {max_score:g}, but {column!r} in {roster.file_name} is out of "
            f"{roster.max_scores[column]!r}. Give the assignment {max_score:g} points in "
            f"{roster.system.title()} and export the roster again, or pass another --column."
        )


def _select_rows(roster: Roster, column: str, entry: ExportEntry, score: float) -> list[RosterRow]:
    """Return the rows of `entry` that accept `score`, and log the effect on each."""
    if not entry.rows:
        _log(f"Not exported: {entry.name} {_describe_mismatch(roster, entry)}")
    rows = []
    for row in entry.rows:
        reason = _describe_rejection(roster, column, row, score, entry.max_score)
        if reason:
            _log(f"Not exported: {row.label}, with {format_score(score)}, because {reason}.")
            continue
        rows.append(row)
        _log_grade_change(roster, column, row, score, entry.is_late)
        if row.lock_state is LockState.POSSIBLY_LOCKED:
            _log(
                f"Check: {row.label} has {row.cells[roster.lock_column]!r} under "
                f"{roster.lock_column!r}. If the grade is locked, Moodle skips it."
            )
        if _is_canvas_group(entry):
            _log(
                f"Check: {entry.name} is exported in the row of {row.label}. If it is a group's "
                "submission, Canvas gives the grade to every member, replacing their grades."
            )
    return rows


def _describe_mismatch(roster: Roster, entry: ExportEntry) -> str:
    if _is_anonymous(entry):
        return "is anonymous. Once Canvas shows the names, download and grade again."
    if entry.submitter and entry.submitter.layout in (Layout.CANVAS, Layout.MOODLE):
        return f"is unmatched in {roster.file_name}. Download it and the submissions again."
    return (
        f"is unmatched: not exactly one row of {roster.file_name} has that id, login, e-mail or "
        "name. Grade the file again with --student ID."
    )


def _describe_rejection(
    roster: Roster, column: str, row: RosterRow, score: float, max_score: float
) -> str:
    """Return why `score` must not be uploaded for `row`, or "" if it can be."""
    if roster.system == Layout.CANVAS:
        if row.cells[column].upper() in CANVAS_UNGRADABLE_VALUES:
            return f"the roster has {row.cells[column]!r}"
    elif row.lock_state is LockState.LOCKED:
        return "the grade is locked in Moodle"
    elif not 0 <= round(score, 2) <= round(max_score, 2):
        return f"Moodle accepts only 0 to {max_score:g}"
    return ""


def _log_grade_change(
    roster: Roster, column: str, row: RosterRow, score: float, is_late: bool
) -> None:
    """Log that the row's grade changes, or may change if the exported value is not the score."""
    cell = row.cells[column]
    previous_score = parse_score(cell)
    score_text = format_score(score)
    if not cell or previous_score == float(score_text):
        return
    is_canvas = roster.system == Layout.CANVAS
    if is_canvas and previous_score is None:
        _log(
            f"Check: {row.label} has the letter grade {cell!r}, which Canvas replaces by the one "
            f"for {score_text} points."
        )
    elif is_canvas and is_late and previous_score is not None and previous_score < score:
        _log(
            f"Check: {row.label} was late, and has {cell} in Canvas after any late penalty. "
            f"upload.csv has {score_text}, to which Canvas applies its late policy."
        )
    else:
        _log(f"Changed: {row.label}, from {cell} to {score_text}.")


def _build_feedback_file(
    roster: Roster, entry: ExportEntry, rows: list[RosterRow], attachment_counts: Counter[str]
) -> FeedbackFile | None:
    """Return the entry's member of feedback.zip, or log why it has none."""
    if any(attachment_counts[attachment_id] > 1 for attachment_id in _get_attachment_ids(entry)):
        reason = "Canvas would show it to every member of the group"
    elif rows and all(row.lock_state is LockState.POSSIBLY_LOCKED for row in rows):
        reason = "the grade may be locked"
    else:
        if roster.system == Layout.MOODLE:
            feedback_file = build_moodle_feedback(rows[0], entry.submitter, entry.feedback_html)
        else:
            feedback_file = build_canvas_feedback(entry.submitter, entry.feedback_html)
        if feedback_file:
            return feedback_file
        reason = f"{roster.system.title()} has no submission to attach it to"
    _log(f"Return manually: the feedback for {entry.name}, because {reason}.")
    return None


def _log_rows_without_entry(roster: Roster, entries: list[ExportEntry]) -> None:
    description = "No submission"
    if any(not entry.rows for entry in entries):
        description += ", or not exported above"
    if any(map(_is_canvas_group, entries)):
        description += ", or in a group whose grade Canvas gives to every member"
    matched_ids = {row.id for entry in entries for row in entry.rows}
    for row in roster.rows:
        if row.id not in matched_ids and row.label != CANVAS_TEST_STUDENT:
            _log(f"{description}: {row.label} ({row.id}).")


def _is_canvas_group(entry: ExportEntry) -> bool:
    """Return True if the files have a member's user id, but a name that is not that member's."""
    submitter = entry.submitter
    if submitter is None or submitter.layout != Layout.CANVAS:
        return False
    return any(not row.has_full_name(submitter.person) for row in entry.rows)


def _is_anonymous(entry: ExportEntry) -> bool:
    return entry.submitter is not None and entry.submitter.layout == Layout.CANVAS_ANONYMOUS


def _get_attachment_ids(entry: ExportEntry) -> list[str]:
    return list(entry.submitter.attachments) if entry.submitter else []


def _log(message: str) -> None:
    """Log `message` with control characters replaced, since it contains students' text."""
    logger.info("".join(character if character.isprintable() else " " for character in message))
