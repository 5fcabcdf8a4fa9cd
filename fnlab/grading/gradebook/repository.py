"""Reading and writing one unit's submissions in nbgrader's gradebook, by student id."""

import warnings
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.api import (
    Assignment,
    BaseCell,
    Gradebook,
    Notebook,
    SubmittedAssignment,
    SubmittedNotebook,
)
from sqlalchemy import select, update
from sqlalchemy.exc import SAWarning

from fnlab.courseware.execution.result_collection import collect_result
from fnlab.courseware.notebook.cells import get_grade_id, is_solution_cell
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.courseware.paths import write_atomically
from fnlab.courseware.results import GradingResult
from fnlab.grading.course import Course, Step
from fnlab.grading.gradebook.answer_fingerprints import (
    Fingerprint,
    compute_fingerprints,
    group_exercise_cells,
    hash_written_answers,
    is_unchanged_stub,
)
from fnlab.grading.gradebook.schema import GRADING_RECORDS, replace_row
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.attempt import Attempt
from fnlab.grading.submissions.storage import AttemptStore, hash_bytes


@dataclass
class GradingRecord:
    """The state of one submission that nbgrader has no column for. Field names are stored."""

    student_name: str  # as in grades.csv
    attempt_id: int | None = None  # of the selected attempt
    error_status: SubmissionStatus | None = SubmissionStatus.NOT_AUTOGRADED  # why it has no score
    error_note: str = ""  # for the instructor

    # From the last execution
    input_hash: str = ""  # of everything that the automatic scores depend on
    notebook_hash: str = ""  # of the autograded notebook's file
    messages: dict[str, str] = field(default_factory=dict)  # by grade id
    notes: list[str] = field(default_factory=list)
    has_solution_markers: bool = False
    written_answer_hashes: dict[str, str] = field(default_factory=dict)
    fingerprints: dict[str, Fingerprint] = field(default_factory=dict)
    stale_grade_ids: list[str] = field(default_factory=list)  # until `needs_manual_grade` is unset
    graded_fingerprints: dict[str, Fingerprint] = field(default_factory=dict)  # of stale grades


class SubmissionRepository:
    """One unit's submissions. A method commits only if its docstring says so."""

    def __init__(self, course: Course, unit: str, gradebook: Gradebook) -> None:
        self.course = course
        self.unit = unit
        self.gradebook = gradebook
        self.store = AttemptStore(course, unit, gradebook)
        self._submission_ids: dict[str, str] = {}
        self._records: dict[str, GradingRecord] = {}
        query = (
            select(SubmittedAssignment.student_id, SubmittedAssignment.id, GRADING_RECORDS.c.fields)
            .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
            .outerjoin(GRADING_RECORDS, GRADING_RECORDS.c.submission_id == SubmittedAssignment.id)
            .where(Assignment.name == unit)
        )
        for student_id, submission_id, fields in gradebook.db.execute(query):
            self._submission_ids[student_id] = submission_id
            self._records[student_id] = _deserialize_record(fields or {"student_name": student_id})

    @property
    def student_ids(self) -> list[str]:
        """The students who have a submission, in sorted order."""
        return sorted(self._submission_ids)

    def has_submission(self, student_id: str) -> bool:
        """Return True if the student has a submission for this unit."""
        return student_id in self._submission_ids

    def get_submission_id(self, student_id: str) -> str:
        """Return the id of the student's `SubmittedAssignment`."""
        return self._submission_ids[student_id]

    def get_attempts(self, student_id: str) -> list[Attempt]:
        """Return the student's attempts, in the order of import."""
        if not self.has_submission(student_id):
            return []
        return self.store.get_attempts(self._submission_ids[student_id])

    def get_selected_attempt(self, student_id: str) -> Attempt | None:
        """Return the attempt that was last selected, or None if attempts conflict."""
        attempt_id = self._records[student_id].attempt_id
        return next((item for item in self.get_attempts(student_id) if item.id == attempt_id), None)

    def get_record(self, student_id: str) -> GradingRecord:
        """Return the student's record. After changing it, call `save_record`."""
        return self._records[student_id]

    def get_autograded_path(self, student_id: str) -> Path:
        """Return the path of the executed notebook that formgrader shows."""
        directory = self.course.get_student_directory(Step.AUTOGRADED, student_id, self.unit)
        return directory / f"{self.unit}.ipynb"

    def find_notebook_entry(self, student_id: str) -> SubmittedNotebook:
        """Return nbgrader's entry that has the student's grades and comments."""
        query = (
            select(SubmittedNotebook)
            .join(Notebook, Notebook.id == SubmittedNotebook.notebook_id)
            .where(SubmittedNotebook.assignment_id == self._submission_ids[student_id])
            .where(Notebook.name == self.unit)
        )
        return self.gradebook.db.scalars(query).one()

    def read_cell_rows(self, *columns: Any) -> dict[str, dict[str, Any]]:
        """Return columns of `Grade` or of `Comment` for the whole class, in one query.

        The result maps a student id and then a grade id to the row.
        """
        model = columns[0].class_
        query = (
            select(SubmittedAssignment.student_id, BaseCell.name, *columns)
            .select_from(model)
            .join(BaseCell, BaseCell.id == model.cell_id)
            .join(SubmittedNotebook, SubmittedNotebook.id == model.notebook_id)
            .join(SubmittedAssignment, SubmittedAssignment.id == SubmittedNotebook.assignment_id)
            .join(Notebook, Notebook.id == SubmittedNotebook.notebook_id)
            .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
            .where(Assignment.name == self.unit, Notebook.name == self.unit)
        )
        rows: dict[str, dict[str, Any]] = defaultdict(dict)
        for row in self.gradebook.db.execute(query):
            rows[row.student_id][row.name] = row
        return rows

    def read_submission_rows(self) -> dict[str, Any]:
        """Return each submission's `timestamp`, `extension` and `duedate`, by student id."""
        query = (
            select(
                SubmittedAssignment.student_id,
                SubmittedAssignment.timestamp,
                SubmittedAssignment.extension,
                Assignment.duedate,
            )
            .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
            .where(Assignment.name == self.unit)
        )
        return {row.student_id: row for row in self.gradebook.db.execute(query)}

    def ensure_submission(self, student_id: str, student_name: str) -> str:
        """Return the id of the submission, which is created and committed if necessary."""
        if not self.has_submission(student_id):
            with warnings.catch_warnings(action="ignore", category=SAWarning):  # nbgrader's own
                submission = self.gradebook.add_submission(self.unit, student_id)
            self._submission_ids[student_id] = submission.id
            self._records[student_id] = GradingRecord(student_name)
            self.set_student_name(student_id, student_name)
        return self._submission_ids[student_id]

    def set_student_name(self, student_id: str, name: str) -> None:
        """Set the name in the reports. If another student has it, the id is appended."""
        other_records = [record for key, record in self._records.items() if key != student_id]
        if any(record.student_name == name for record in other_records):
            name = f"{name} ({student_id})"
        self._records[student_id].student_name = name
        self.save_record(student_id)

    def remove_submission(self, student_id: str) -> None:
        """Remove the student's grades for this unit, and commit."""
        self.gradebook.remove_submission(self.unit, student_id)
        del self._submission_ids[student_id]
        del self._records[student_id]

    def update_submission(self, student_id: str, **values: Any) -> None:
        """Set columns of the student's `SubmittedAssignment`."""
        is_submission = SubmittedAssignment.id == self._submission_ids[student_id]
        self.gradebook.db.execute(update(SubmittedAssignment).where(is_submission).values(values))

    def save_record(self, student_id: str) -> None:
        """Write the student's record in the current transaction."""
        replace_row(
            self.gradebook,
            GRADING_RECORDS,
            submission_id=self._submission_ids[student_id],
            fields=asdict(self._records[student_id]),
        )

    def commit(self) -> None:
        """Commit the current transaction."""
        self.gradebook.db.commit()

    def save_execution(self, student_id: str, attempt: Attempt, notebook: NotebookNode) -> None:
        """Store an executed notebook for formgrader, and commit its automatic scores.

        Manual grades and comments are kept. Those whose answer has changed are flagged as stale.
        """
        content = nbformat.v4.writes(notebook).encode()
        result = collect_result(notebook)
        fingerprints = compute_fingerprints(notebook, attempt.id)
        record = self._records[student_id]
        entry = self.find_notebook_entry(student_id)
        _update_stale_grades(record, entry, notebook, fingerprints)
        _set_automatic_scores(entry, notebook, result, record.stale_grade_ids)

        metadata = get_fnlab_metadata(notebook)
        write_atomically(self.get_autograded_path(student_id), content)
        record.error_status = None
        record.error_note = ""
        record.input_hash = metadata["digest"]
        record.notebook_hash = hash_bytes(content)
        record.messages = {cell.grade_id: cell.message for cell in result.cells}
        record.notes = list(result.notes)
        record.has_solution_markers = metadata["has_markers"]
        record.written_answer_hashes = hash_written_answers(notebook)
        self.save_record(student_id)
        self.commit()

    def save_error(self, student_id: str, status: SubmissionStatus, note: str = "") -> None:
        """Commit why the submission has no score, and clear its earlier automatic scores."""
        for grade in self.find_notebook_entry(student_id).grades:
            grade.auto_score = None
            if grade.manual_score is None:
                grade.needs_manual_grade = True
        record = self._records[student_id]
        record.error_status = status
        record.error_note = note
        self.save_record(student_id)
        self.commit()


def _update_stale_grades(
    record: GradingRecord,
    entry: SubmittedNotebook,
    notebook: NotebookNode,
    fingerprints: dict[str, Fingerprint],
) -> None:
    """Record the new fingerprints, and which manual grades were given to another answer."""
    grades = {grade.name: grade for grade in entry.grades}
    commented_ids = {comment.name for comment in entry.comments if comment.manual_comment}
    exercises = group_exercise_cells(notebook)
    # A withdrawn cell keeps its flag, in case the cell is restored.
    stale_grade_ids = [name for name in record.stale_grade_ids if name not in exercises]
    for grade_id, cells in exercises.items():
        grade = grades[grade_id]
        graded = record.graded_fingerprints.pop(grade_id, None)
        if not (grade_id in record.stale_grade_ids and grade.needs_manual_grade):
            graded = record.fingerprints.get(grade_id)
        has_comment = not commented_ids.isdisjoint(map(get_grade_id, cells))
        has_manual_input = grade.manual_score is not None or grade.extra_credit or has_comment
        if has_manual_input and (graded is None or fingerprints[grade_id].differs_from(graded)):
            stale_grade_ids.append(grade_id)
            if graded:  # the grade counts again if that answer is selected again
                record.graded_fingerprints[grade_id] = graded
    record.stale_grade_ids = stale_grade_ids
    record.fingerprints |= fingerprints


def _set_automatic_scores(
    entry: SubmittedNotebook,
    notebook: NotebookNode,
    result: GradingResult,
    stale_grade_ids: list[str],
) -> None:
    """Set the tests' scores, and as nbgrader does, 0 and a comment for an unanswered question."""
    unanswered_ids = {
        get_grade_id(cell)
        for cell in notebook.cells
        if is_solution_cell(cell) and is_unchanged_stub(cell)
    }
    grades = {grade.name: grade for grade in entry.grades}
    for cell in result.cells:
        grade = grades[cell.grade_id]
        grade.auto_score = 0 if cell.grade_id in unanswered_ids else cell.score
        has_score = grade.auto_score is not None or grade.manual_score is not None
        grade.needs_manual_grade = cell.grade_id in stale_grade_ids or not has_score
    for comment in entry.comments:
        comment.auto_comment = "No response." if comment.name in unanswered_ids else None


def _deserialize_record(fields: dict[str, Any]) -> GradingRecord:
    record = GradingRecord(**fields)
    if record.error_status:
        record.error_status = SubmissionStatus(record.error_status)
    for name in ("fingerprints", "graded_fingerprints"):
        stored = fields.get(name, {})
        setattr(record, name, {grade_id: Fingerprint(**stored[grade_id]) for grade_id in stored})
    return record
