"""Selecting each student's attempt, and executing those whose scores are out of date."""

import logging
import shlex
from collections.abc import Iterable
from datetime import datetime
from functools import partial

from nbformat import NotebookNode
from nbgrader.api import Grade
from tqdm import tqdm

from fnlab.courseware.errors import UserError
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.notebook.cells import get_grade_id, is_test_cell
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.grading.gradebook.answer_fingerprints import hash_json
from fnlab.grading.gradebook.late_penalties import LatePolicy
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.release.source_validation import hash_execution_environment
from fnlab.grading.reports.exchange_feedback import write_exchange_files
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.attempt import Attempt
from fnlab.grading.submissions.selection import select_candidates
from fnlab.grading.submissions.storage import hash_bytes
from fnlab.grading.submissions.submitted_view import write_view
from fnlab.grading.worker_pool import WorkerPool

logger = logging.getLogger(__name__)

NOTEBOOKS_PER_WORKER = 16  # in memory at once


class Autograder:
    """Brings one unit's automatic scores up to date with its attempts.

    `assignment` is the unit's notebook without solutions, with its hidden tests.
    """

    def __init__(
        self, repository: SubmissionRepository, assignment: NotebookNode, config: ExecutionConfig
    ) -> None:
        self._repository = repository
        self._assignment = assignment
        self._config = config
        self._late_policy = LatePolicy(repository.course)
        self._setup_hash = hash_json([hash_execution_environment(config), assignment])

    def select_attempts(self) -> dict[str, Attempt]:
        """Select each student's attempt, write it to submitted/, and return the valid ones by id.

        A conflict or an invalid attempt is recorded as an error, which clears the automatic scores.
        """
        repository = self._repository
        selected = {}
        for student_id in repository.student_ids:
            try:
                attempt = self._select_attempt(student_id)
            except UserError as error:  # a stored file is missing
                repository.save_error(student_id, SubmissionStatus.GRADER_FAILED, str(error))
            else:
                if attempt:
                    selected[student_id] = attempt
        repository.commit()
        return selected

    def save_timestamps(self, attempts: dict[str, Attempt]) -> None:
        """Set nbgrader's submission times, by which formgrader tells what is autograded."""
        rows = self._repository.read_submission_rows()
        for student_id, attempt in attempts.items():
            timestamp = self._get_timestamp(student_id, attempt)
            if timestamp != rows[student_id].timestamp:
                self._repository.update_submission(student_id, timestamp=timestamp)
        self._repository.commit()

    def find_outdated(self, attempts: dict[str, Attempt]) -> dict[str, Attempt]:
        """Return the attempts that have not been executed with the current tests and limits."""
        grades = self._repository.read_cell_rows(Grade.auto_score)
        test_ids = [get_grade_id(cell) for cell in self._assignment.cells if is_test_cell(cell)]
        outdated = {}
        for student_id, attempt in attempts.items():
            record = self._repository.get_record(student_id)
            path = self._repository.get_autograded_path(student_id)
            is_current = (
                record.error_status is None
                and record.input_hash == self._hash_input(attempt)
                and all(grades[student_id][name].auto_score is not None for name in test_ids)
                and path.exists()
                and hash_bytes(path.read_bytes()) == record.notebook_hash
            )
            if not is_current:
                outdated[student_id] = attempt
        return outdated

    def execute_attempts(self, attempts: dict[str, Attempt], worker_pool: WorkerPool) -> None:
        """Execute the attempts and save their scores. A failure affects only its own student."""
        student_ids = list(attempts)
        batch_size = NOTEBOOKS_PER_WORKER * worker_pool.worker_count
        with tqdm(total=len(student_ids), unit="student", leave=False, disable=None) as progress:
            for start in range(0, len(student_ids), batch_size):
                notebooks = {}
                for student_id in student_ids[start : start + batch_size]:
                    try:
                        notebooks[student_id] = self._prepare_notebook(attempts[student_id])
                    except Exception as error:
                        self._save_failure(student_id, error)
                for student_id, outcome in worker_pool.run(notebooks, self._config):
                    self._save_outcome(student_id, attempts[student_id], outcome)
                    progress.update()

    def write_exchange_files(self, student_ids: Iterable[str]) -> None:
        """Prepare autograded/ for `nbgrader generate_feedback` and `nbgrader release_feedback`."""
        for student_id in student_ids:
            path = self._repository.get_autograded_path(student_id)
            if path.exists():
                write_exchange_files(self._repository, student_id, path.parent)

    def _select_attempt(self, student_id: str) -> Attempt | None:
        repository = self._repository
        record = repository.get_record(student_id)
        previous = repository.get_selected_attempt(student_id)
        candidates = select_candidates(
            repository.get_attempts(student_id),
            repository.store.get_choice(repository.get_submission_id(student_id)),
            partial(repository.store.hash_answers, assignment=self._assignment),
        )
        if len(candidates) != 1:
            record.attempt_id = None
            status = SubmissionStatus.CONFLICT if candidates else SubmissionStatus.NO_NOTEBOOK
            repository.save_error(student_id, status, self._describe_conflict(candidates))
            return None

        [attempt] = candidates
        record.attempt_id = attempt.id
        if attempt.error_status:
            repository.save_error(
                student_id, attempt.error_status, self._describe_remedy(student_id)
            )
            return None
        if attempt is not previous:
            if previous is None or _get_graded_fields(previous) != _get_graded_fields(attempt):
                record.error_status = SubmissionStatus.NOT_AUTOGRADED
                record.error_note = ""
            repository.save_record(student_id)
        timestamp = self._get_timestamp(student_id, attempt)
        if write_view(repository, student_id, attempt, timestamp) and attempt is previous:
            logger.info(
                "%s: restored the selected %s in submitted/.", student_id, attempt.describe()
            )
        return attempt

    def _describe_conflict(self, candidates: list[Attempt]) -> str:
        if not candidates:
            return ""
        commands = [f"`fnlab grade {self._repository.unit} --select {c.id}`" for c in candidates]
        descriptions = " or ".join(attempt.describe() for attempt in candidates)
        return f"select {descriptions}, with {' or '.join(commands)}"

    def _describe_remedy(self, student_id: str) -> str:
        student_option = shlex.quote(f"--student={student_id}")
        return f"to grade a file, run `fnlab grade {self._repository.unit} FILE {student_option}`"

    def _get_timestamp(self, student_id: str, attempt: Attempt) -> datetime | None:
        return self._late_policy.get_timestamp(attempt, self._repository.get_attempts(student_id))

    def _hash_input(self, attempt: Attempt) -> str:
        return hash_json([self._setup_hash, attempt.content_hash])

    def _prepare_notebook(self, attempt: Attempt) -> NotebookNode:
        notebook = self._repository.store.reconstruct_notebook(attempt, self._assignment)
        get_fnlab_metadata(notebook)["digest"] = self._hash_input(attempt)
        return notebook

    def _save_outcome(self, student_id: str, attempt: Attempt, outcome: NotebookNode | str) -> None:
        if isinstance(outcome, str):
            self._repository.save_error(student_id, SubmissionStatus.GRADER_FAILED, outcome)
            return
        try:
            self._repository.save_execution(student_id, attempt, outcome)
        except OSError:  # such as a full disk, which is not this submission's fault
            raise
        except Exception as error:
            self._repository.gradebook.db.rollback()
            self._save_failure(student_id, error)

    def _save_failure(self, student_id: str, error: Exception) -> None:
        if isinstance(error, UserError):
            note = str(error)
        else:
            logger.error("Grading %s failed.", student_id, exc_info=error)
            note = repr(error)
        self._repository.save_error(student_id, SubmissionStatus.GRADER_FAILED, note)


def _get_graded_fields(attempt: Attempt) -> tuple[str, datetime | None]:
    """Return the fields of an attempt on which its score depends."""
    return attempt.content_hash, attempt.submitted_at
