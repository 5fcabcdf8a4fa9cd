"""Writing feedback where nbgrader's exchange releases it from."""

import secrets
from pathlib import Path

from fnlab.courseware.paths import write_atomically
from fnlab.grading.course import Step
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.gradebook.results import SubmissionResult
from fnlab.grading.reports.rendering import render_feedback_page
from fnlab.grading.submissions.attempt import Attempt, get_utc_now
from fnlab.grading.submissions.exchange_files import SECRET_FILE, read_secret, write_timestamp


def find_exchange_attempt(repository: SubmissionRepository, student_id: str) -> Attempt | None:
    """Return the student's latest attempt through the exchange, whether or not it is graded.

    A student can fetch feedback only with the secret of such an attempt.
    """
    attempts = [item for item in repository.get_attempts(student_id) if item.exchange_secret]
    return max(attempts, key=lambda attempt: attempt.sequence or 0, default=None)


def write_exchange_feedback(
    repository: SubmissionRepository, results: list[SubmissionResult]
) -> None:
    """Write each result's page into the course's feedback/ directory."""
    unit = repository.unit
    title = repository.course.get_title(unit)
    for result in results:
        # The exchange matches the page to the submitted notebook by name.
        page_name = unit
        attempt = find_exchange_attempt(repository, result.student_id)
        if attempt and attempt.content_hash:
            page_name = Path(attempt.file_hashes[attempt.content_hash]).stem
        directory = repository.course.get_student_directory(Step.FEEDBACK, result.student_id, unit)
        page = render_feedback_page(title, result)
        write_atomically(directory / f"{page_name}.html", page.encode())
        write_exchange_files(repository, result.student_id, directory)


def write_exchange_files(
    repository: SubmissionRepository, student_id: str, directory: Path
) -> None:
    """Write the timestamp and the secret that `nbgrader release_feedback` requires.

    That command fails for the whole class if one is missing, so a student who did not use the
    exchange gets a random secret.
    """
    attempt = find_exchange_attempt(repository, student_id)
    current_secret = read_secret(directory)
    if attempt and attempt.exchange_secret != current_secret:
        write_timestamp(directory, attempt.submitted_at)
        write_atomically(directory / SECRET_FILE, attempt.exchange_secret.encode())
    elif not current_secret:
        write_timestamp(directory, get_utc_now())
        write_atomically(directory / SECRET_FILE, secrets.token_hex().encode())
