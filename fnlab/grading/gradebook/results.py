"""Each student's result, read from the gradebook. Every report and export is made from these."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import timedelta

from nbgrader.api import Comment, Grade, SubmittedNotebook
from sqlalchemy import select

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cells import (
    get_cell_titles,
    get_grade_id,
    get_max_score,
    get_short_title,
    is_test_cell,
)
from fnlab.courseware.results import CellResult, GradingResult
from fnlab.grading.gradebook.answer_fingerprints import group_exercise_cells, hash_written_answers
from fnlab.grading.gradebook.late_penalties import LatePolicy, compute_lateness, format_duration
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.attempt import Attempt

MAX_NAMES_IN_NOTE = 3


@dataclass(frozen=True, kw_only=True)
class SubmissionResult(GradingResult):
    """A grading result with its student and status."""

    student_id: str
    student_name: str
    max_score: float
    error_status: SubmissionStatus | None = None
    instructor_notes: tuple[str, ...] = ()  # never shown to the student

    @property
    def status(self) -> SubmissionStatus:
        """The status in grades.csv."""
        if self.error_status:
            return self.error_status
        if self.needs_manual_grade:
            return SubmissionStatus.NEEDS_MANUAL_GRADE
        return SubmissionStatus.GRADED

    @property
    def has_score(self) -> bool:
        """Whether `score` is meaningful. It is final only if the status is GRADED."""
        return self.error_status is None


def compute_results(repository: SubmissionRepository) -> list[SubmissionResult]:
    """Return the result of every submission, sorted by student name.

    A late penalty depends on the manual grades, so the penalties are recomputed here, and
    committed to nbgrader's `late_submission_penalty` column.
    """
    reader = _ResultReader(repository)
    results = [reader.read_result(student_id) for student_id in repository.student_ids]
    _save_late_penalties(repository, results)
    return sorted(results, key=lambda result: result.student_name.casefold())


def _save_late_penalties(repository: SubmissionRepository, results: list[SubmissionResult]) -> None:
    query = select(SubmittedNotebook.assignment_id, SubmittedNotebook.late_submission_penalty)
    query = query.where(SubmittedNotebook.late_submission_penalty != 0)
    stored_penalties = {row[0]: row[1] for row in repository.gradebook.db.execute(query)}
    for result in results:
        submission_id = repository.get_submission_id(result.student_id)
        if stored_penalties.get(submission_id, 0) != result.late_penalty:
            entry = repository.find_notebook_entry(result.student_id)
            entry.late_submission_penalty = result.late_penalty or None
    repository.commit()


class _ResultReader:
    """Reads the whole class's rows once, and assembles one result at a time."""

    def __init__(self, repository: SubmissionRepository) -> None:
        source = repository.course.read_source(repository.unit)
        self._repository = repository
        self._late_policy = LatePolicy(repository.course)
        self._exercises = group_exercise_cells(source)
        self._titles = get_cell_titles(source)
        self._max_score = get_max_score(source)
        self._submission_rows = repository.read_submission_rows()
        self._comments = repository.read_cell_rows(Comment.manual_comment)
        self._grades = repository.read_cell_rows(
            Grade.auto_score, Grade.manual_score, Grade.score, Grade.needs_manual_grade
        )
        # The authors of each written answer, by its grade id and hash.
        self._authors: dict[tuple[str, str], list[str]] = defaultdict(list)
        for answer in hash_written_answers(source).items():
            self._authors[answer].append("the model answer")
        for student_id in repository.student_ids:
            record = repository.get_record(student_id)
            for answer in record.written_answer_hashes.items():
                self._authors[answer].append(record.student_name)

    def read_result(self, student_id: str) -> SubmissionResult:
        record = self._repository.get_record(student_id)
        attempt = self._repository.get_selected_attempt(student_id)
        result = SubmissionResult(
            student_id=student_id,
            student_name=record.student_name,
            max_score=self._max_score,
            error_status=record.error_status,
            notes=attempt.notes if attempt else (),
        )
        if record.error_status:
            return replace(result, instructor_notes=tuple(filter(None, [record.error_note])))

        grade_ids = [name for name in self._exercises if name in self._grades[student_id]]
        stale_notes = [
            f"{self._get_short_title(grade_id)} has changed since it was graded"
            for grade_id in grade_ids
            if self._is_stale(student_id, grade_id)
        ]
        result = replace(
            result,
            cells=tuple(self._read_cell(student_id, grade_id) for grade_id in grade_ids),
            notes=(*result.notes, *record.notes),
            instructor_notes=(*self._describe_copying(student_id), *stale_notes),
        )
        try:
            return self._apply_late_policy(result, attempt)
        except UserError as error:  # the late policy is misconfigured
            status = SubmissionStatus.GRADER_FAILED
            return replace(result, cells=(), error_status=status, instructor_notes=(str(error),))

    def _read_cell(self, student_id: str, grade_id: str) -> CellResult:
        grade = self._grades[student_id][grade_id]
        cells = self._exercises[grade_id]
        has_score = grade.manual_score is not None or grade.auto_score is not None
        is_final = has_score and not self._is_stale(student_id, grade_id)
        comment_rows = [self._comments[student_id].get(get_grade_id(cell)) for cell in cells]
        comments = [row.manual_comment for row in comment_rows if row and row.manual_comment]
        return CellResult(
            grade_id=grade_id,
            title=self._titles[grade_id],
            max_score=cells[-1].metadata.nbgrader.get("points", 0),
            is_autograded=is_test_cell(cells[-1]),
            message=self._repository.get_record(student_id).messages.get(grade_id, ""),
            score=grade.score if is_final else None,
            has_manual_score=grade.manual_score is not None,
            comment="\n\n".join(comments) if is_final else "",
        )

    def _is_stale(self, student_id: str, grade_id: str) -> bool:
        is_flagged = grade_id in self._repository.get_record(student_id).stale_grade_ids
        return is_flagged and self._grades[student_id][grade_id].needs_manual_grade

    def _apply_late_policy(
        self, result: SubmissionResult, attempt: Attempt | None
    ) -> SubmissionResult:
        """Return the result with its late penalty, and with notes on lateness and extensions."""
        row = self._submission_rows[result.student_id]
        timestamp = row.timestamp
        if attempt and row.duedate:
            self._late_policy.check_time_zone(attempt)
            all_attempts = self._repository.get_attempts(result.student_id)
            timestamp = self._late_policy.get_timestamp(attempt, all_attempts)
        lateness = compute_lateness(timestamp, row.duedate, row.extension)
        penalty = self._late_policy.compute_penalty(result.student_id, result.raw_score, lateness)
        notes = []
        if lateness > timedelta():
            notes.append(f"late by {format_duration(lateness)}")
        elif attempt and attempt.is_late:
            notes.append("late")
        if row.extension:
            notes.append(f"extension of {format_duration(row.extension)}")
        if penalty:
            notes.append(f"late penalty of {penalty:g} points, deducted from {result.raw_score:g}")
        instructor_notes = result.instructor_notes
        if row.duedate and timestamp is None and self._late_policy.has_penalty:
            instructor_notes += ("no submission time, so no late penalty",)
        return replace(
            result,
            late_penalty=penalty,
            notes=(*notes, *result.notes),
            instructor_notes=instructor_notes,
        )

    def _describe_copying(self, student_id: str) -> list[str]:
        record = self._repository.get_record(student_id)
        notes = []
        if record.has_solution_markers:
            notes.append("it contains the source notebook's solution markers")
        for grade_id, answer_hash in record.written_answer_hashes.items():
            authors = list(self._authors[grade_id, answer_hash])
            authors.remove(record.student_name)
            if not authors:
                continue
            names = ", ".join(authors[:MAX_NAMES_IN_NOTE])
            if len(authors) > MAX_NAMES_IN_NOTE:
                names += f" and {len(authors) - MAX_NAMES_IN_NOTE} more"
            notes.append(f"{self._get_short_title(grade_id)} has the same text as {names}")
        return notes

    def _get_short_title(self, grade_id: str) -> str:
        return get_short_title(self._titles.get(grade_id, grade_id))
