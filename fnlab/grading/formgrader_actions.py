"""What formgrader's buttons do. Each action logs its messages, and returns True on success."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nbgrader.apps.api import NbGraderAPI

from fnlab.grading.course import Course
from fnlab.grading.grade import GradingRequest, grade_unit, sync_submitted_directory
from fnlab.grading.gradebook.connection import open_gradebook
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.release.student_versions import format_release_status, release_assignments
from fnlab.grading.reports.exchange_feedback import find_exchange_attempt, write_exchange_feedback

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ActionRequest:
    """The arguments of an action."""

    course: Course
    unit: str
    student_ids: Sequence[str]  # one student, or empty for the whole class
    api: NbGraderAPI


def generate_student_version(request: ActionRequest) -> bool:
    """Run `fnlab release` for the unit."""
    statuses = dict(release_assignments(request.course.root, [request.unit]))
    for path, status in statuses.items():
        logger.info(format_release_status(path, status))
    return not any(status.is_failure for status in statuses.values())


def collect_submissions(request: ActionRequest) -> bool:
    """Collect from the exchange. What it would overwrite in submitted/ is imported first."""
    with request.course.lock_gradebook():
        sync_submitted_directory(request.course, request.unit)
        is_successful = _log_api_result(request.api.collect(request.unit))
        sync_submitted_directory(request.course, request.unit)
    return is_successful


def grade_submissions(request: ActionRequest) -> bool:
    """Run `fnlab grade` for the students."""
    grading_request = GradingRequest(request.unit, student_ids=request.student_ids)
    return grade_unit(request.course, grading_request).is_successful


def generate_feedback(request: ActionRequest) -> bool:
    """Grade what has changed, and write the feedback pages."""
    _write_feedback(request)
    return True


def release_feedback(request: ActionRequest) -> bool:
    """Write the feedback pages again, so that none is outdated, and copy them to the exchange."""
    unreachable_ids = _write_feedback(request)
    is_successful = _log_api_result(
        request.api.release_feedback(request.unit, *request.student_ids)
    )
    if unreachable_ids:
        logger.warning(
            "These students cannot fetch their feedback, because they submitted nothing through "
            "the exchange: %s. Send each the page in feedback/ID/%s/.",
            ", ".join(unreachable_ids),
            request.unit,
        )
    return is_successful and not unreachable_ids


def _write_feedback(request: ActionRequest) -> list[str]:
    """Write the pages, and return the ids of the students who cannot fetch from the exchange."""
    grading_request = GradingRequest(request.unit, student_ids=request.student_ids)
    with request.course.lock_gradebook():
        results = grade_unit(request.course, grading_request).results
        with open_gradebook(request.course) as gradebook:
            repository = SubmissionRepository(request.course, request.unit, gradebook)
            write_exchange_feedback(repository, results)
    student_ids = [result.student_id for result in results]
    return [item for item in student_ids if not find_exchange_attempt(repository, item)]


def _log_api_result(result: dict[str, Any]) -> bool:
    """Log the output of an nbgrader API call, and return whether it succeeded."""
    for key in ("log", "error"):
        if result.get(key):
            logger.info(result[key])
    return bool(result["success"])
