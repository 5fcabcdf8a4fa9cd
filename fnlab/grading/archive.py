"""Ending a term: moving its gradebook and submissions to archive/NAME, and restoring them."""

import logging
from datetime import datetime
from pathlib import Path

from nbgrader.api import SubmittedAssignment
from sqlalchemy import make_url, select

from fnlab.courseware.errors import UserError
from fnlab.grading.course import ARCHIVE_DIRECTORY, ATTEMPTS_DIRECTORY, Course, Step
from fnlab.grading.file_moves import move_all
from fnlab.grading.gradebook.connection import open_gradebook
from fnlab.grading.gradebook.schema import Setting, write_setting
from fnlab.grading.submissions.attempt import get_utc_now
from fnlab.grading.submissions.identity import SAFE_ID

logger = logging.getLogger(__name__)

GRADEBOOK_NAME = "gradebook.db"


def archive_term(course: Course, name: str) -> Path:
    """Move the term's data to a new archive directory, start an empty gradebook, and return it."""
    directory = _get_archive_directory(course, name)
    paths = _get_term_paths(course)
    with course.lock_gradebook():
        if any(directory.glob("*")):
            raise UserError(f"{directory} already exists. Choose another name.")
        if not _has_term_data(course):
            raise UserError(f"There are no submissions in {course.root} to archive.")
        course.create_private_directory(ARCHIVE_DIRECTORY)
        move_all([(path, directory / key) for key, path in paths.items() if path.exists()])
        with open_gradebook(course) as gradebook:
            # The exchange keeps the old submissions, and Collect will fetch them again.
            write_setting(gradebook, Setting.TERM_START, get_utc_now().isoformat())
            gradebook.db.commit()
    return directory


def restore_term(course: Course, name: str) -> None:
    """Move an archived term back. The current term must have no submissions."""
    directory = _get_archive_directory(course, name)
    paths = _get_term_paths(course)
    with course.lock_gradebook():
        if not (directory / GRADEBOOK_NAME).exists():
            archives = directory.parent.glob(f"*/{GRADEBOOK_NAME}")
            names = ", ".join(sorted(path.parent.name for path in archives)) or "none"
            raise UserError(f"There is no archived term {name!r}. The archived terms are: {names}.")
        if _has_term_data(course):
            raise UserError(
                "The current term has submissions. Archive it first, with `fnlab archive NAME`."
            )
        # Even without submissions, the gradebook may have due dates and a class list.
        replaced = directory.with_name(f"replaced-{datetime.now():%Y-%m-%d_%H%M%S.%f}")
        moves = [(path, replaced / key) for key, path in paths.items() if path.exists()]
        moves += [
            (directory / key, path) for key, path in paths.items() if (directory / key).exists()
        ]
        move_all(moves)
        if not any(directory.iterdir()):
            directory.rmdir()
    logger.info("The gradebook without submissions is now in %s.", replaced)


def _get_archive_directory(course: Course, name: str) -> Path:
    if not SAFE_ID.fullmatch(name):
        raise UserError(f"NAME is {name!r}. Use letters, digits, - and _, as in 2027-spring.")
    return course.root / ARCHIVE_DIRECTORY / name


def _get_term_paths(course: Course) -> dict[str, Path]:
    """Return the paths that hold a term's data, by their names in an archive directory."""
    url = make_url(course.coursedir.db_url)
    if url.get_backend_name() != "sqlite" or not url.database:
        raise UserError(f"Only an SQLite gradebook can be archived, and this course's is {url}.")
    paths = {step.value: course.get_step_directory(step) for step in Step}
    paths[ATTEMPTS_DIRECTORY] = course.root / ATTEMPTS_DIRECTORY
    paths[GRADEBOOK_NAME] = course.root / url.database
    return paths


def _has_term_data(course: Course) -> bool:
    with open_gradebook(course) as gradebook:
        has_submission = gradebook.db.scalar(select(SubmittedAssignment.id).limit(1)) is not None
    return has_submission or any(course.get_step_directory(Step.SUBMITTED).glob("*/*"))
