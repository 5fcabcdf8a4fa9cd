"""One server for all the tests. Each test replaces the contents of its course directory."""

import shutil

import pytest

from tests.browser.formgrader.driver import Formgrader
from tests.browser.lab import LabServer
from tests.course import UNITS, copy_course
from tests.grading import minimal_course
from tests.grading.course_fixture import CourseFixture
from tests.grading.exchange import Exchange


@pytest.fixture(scope="package")
def course_root(tmp_path_factory):
    return minimal_course.create_minimal_course(tmp_path_factory.mktemp("served") / "course")


@pytest.fixture(scope="package")
def server(course_root, tmp_path_factory):
    with LabServer(course_root, tmp_path_factory.mktemp("jupyter")) as server:
        yield server


@pytest.fixture
def install_course(server, course_root, tmp_path):
    """Return a function that serves a copy of a course directory, and returns its fixture."""

    def install_copy(template, unit):
        for path in course_root.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        shutil.copytree(template, course_root, dirs_exist_ok=True)
        course = CourseFixture(tmp_path, course_root, unit)
        course.exchange = Exchange(course)
        return course

    return install_copy


@pytest.fixture
def course(install_course, tmp_path):
    """The minimal course, without submissions."""
    template = minimal_course.create_minimal_course(tmp_path / "template")
    return install_course(template, minimal_course.UNIT)


@pytest.fixture
def real_course(install_course, tmp_path):
    """A course with the real unit 1."""
    return install_course(copy_course(tmp_path / "template", UNITS[:1]), UNITS[0])


@pytest.fixture
def formgrader(page, server, course):
    return Formgrader(page, server, course)
