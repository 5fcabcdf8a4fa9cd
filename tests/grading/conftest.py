import sys

import pytest

from fnlab.grading import grade
from fnlab.grading.gradebook.answer_fingerprints import hash_json
from fnlab.grading.release.source_validation import (
    hash_execution_environment,
    validate_source_notebook,
)
from tests.grading import minimal_course
from tests.grading.course_fixture import CourseFixture

VALIDATED_SOURCES = set()


@pytest.fixture
def course(tmp_path):
    """A course with the real units 1 and 2."""
    return CourseFixture(tmp_path)


@pytest.fixture
def minimal(tmp_path):
    """A course with the units of `minimal_course`."""
    root = minimal_course.create_minimal_course(tmp_path / "course")
    return CourseFixture(tmp_path, root, minimal_course.UNIT)


@pytest.fixture(autouse=True)
def cached_source_validation(monkeypatch):
    """Validate each distinct source notebook once, and not again in every test's new course."""

    def validate_once(source, assignment, worker_pool, config, error_prefix):
        key = hash_json([source, assignment, hash_execution_environment(config), sys.executable])
        if key not in VALIDATED_SOURCES:
            validate_source_notebook(source, assignment, worker_pool, config, error_prefix)
            VALIDATED_SOURCES.add(key)

    monkeypatch.setattr(grade, "validate_source_notebook", validate_once)
