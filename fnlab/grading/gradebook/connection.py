"""Opening the gradebook at the current schema version."""

from collections.abc import Iterator
from contextlib import contextmanager

from nbgrader.api import Gradebook
from sqlalchemy import inspect

from fnlab.courseware.errors import UserError
from fnlab.grading.course import Course
from fnlab.grading.gradebook.migrations import migrate_gradebook
from fnlab.grading.gradebook.schema import SCHEMA_VERSION, SETTINGS, Setting, read_setting


@contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    """Yield the course's gradebook. It is created or migrated first, if necessary."""
    with Gradebook(course.coursedir.db_url, course.coursedir.course_id) as gradebook:
        ensure_current_schema(course, gradebook)
        yield gradebook


def ensure_current_schema(course: Course, gradebook: Gradebook) -> None:
    """Migrate an older gradebook, or raise a UserError for a newer one."""
    if _is_current(gradebook):
        return
    with course.lock_gradebook():
        if not _is_current(gradebook):  # another process may have migrated it meanwhile
            migrate_gradebook(course, gradebook)


def _is_current(gradebook: Gradebook) -> bool:
    if not inspect(gradebook.engine).has_table(SETTINGS.name):
        return False
    version = read_setting(gradebook, Setting.SCHEMA_VERSION) or 0
    if version > SCHEMA_VERSION:
        raise UserError(
            f"The gradebook has schema version {version}, and this fnlab supports versions up to "
            f"{SCHEMA_VERSION}. Upgrade fnlab."
        )
    return version == SCHEMA_VERSION
