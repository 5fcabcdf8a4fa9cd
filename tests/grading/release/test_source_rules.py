"""The errors for which `fnlab release` rejects a source notebook."""

import ast

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from fnlab.grading.course import Course
from fnlab.grading.release.source_rules import find_source_errors
from tests.course import ROOT, find_cell, get_student_version_path
from tests.grading.course_fixture import RAMP, UNIT, make_correct_notebook

TEST_ID = f"{RAMP}_test"
HIDDEN_ONLY_TEST = f"""@checks.exercise("{RAMP}")
def check_ramp(answer):
    ### BEGIN HIDDEN TESTS
    assert answer(5, 1.0) == 20
    ### END HIDDEN TESTS
"""


@pytest.fixture
def source_notebook():
    return Course.find(ROOT).read_source(UNIT)


def set_test_source(course, source):
    course.update_source(lambda notebook: find_cell(notebook, TEST_ID).update(source=source))


def read_released_test(course):
    return find_cell(nbformat.read(get_student_version_path(UNIT, course.root), 4), TEST_ID)


@pytest.mark.parametrize(
    "source, expected",
    [
        ("assert 1\nFalse", "`False` cannot fail"),
        ("assert 1\nnp.float64(0)", "cannot fail"),
        ("np.allclose(1, 2)\nassert 1", "cannot fail"),
        ("@interact(x=1)\ndef f(x):\n    assert False", "widget suppresses"),
        ("x = 1", "asserts nothing"),
        ("assert (", "not valid Python"),
    ],
)
def test_find_source_errors_with_ineffective_test(source_notebook, source, expected):
    find_cell(source_notebook, TEST_ID).source = source
    [error] = find_source_errors(source_notebook)
    assert error.startswith(TEST_ID)
    assert expected in error


@pytest.mark.parametrize(
    "grade_id, old, new, expected",
    [
        (TEST_ID, "    ### END", "    1 == 2\n    ### END", "`1 == 2` cannot fail"),
        (TEST_ID, "HIDDEN TESTS", "HIDDEN TEST", "Write BEGIN HIDDEN TESTS"),
        (TEST_ID, "HIDDEN TESTS", "hidden tests", "Write BEGIN HIDDEN TESTS"),
        (TEST_ID, "HIDDEN TESTS", "HIDEN  TESTS", "Write BEGIN HIDDEN TESTS"),
        (TEST_ID, "### BEGIN HIDDEN TESTS", "", "in pairs"),
        (RAMP, "SOLUTION", "SOLN", "SOLUTION"),
    ],
)
def test_find_source_errors_with_invalid_region(source_notebook, grade_id, old, new, expected):
    cell = find_cell(source_notebook, grade_id)
    cell.source = cell.source.replace(old, new)
    error = find_source_errors(source_notebook)[0]
    assert error.startswith(grade_id)
    assert expected in error


@pytest.mark.parametrize(
    "heading, expected",
    [("(8 points)", "ring states 8 points where the cells have 9"), ("(9 points)", "states 100")],
)
def test_find_source_errors_with_inconsistent_points(source_notebook, heading, expected):
    test_cell = find_cell(source_notebook, TEST_ID)
    test_cell.metadata.nbgrader.points = 9
    question = source_notebook.cells[source_notebook.cells.index(test_cell) - 2]
    question.source = question.source.replace("(8 points)", heading)
    assert expected in find_source_errors(source_notebook)[0]


@pytest.mark.parametrize(
    "source, expected",
    [
        ("x = 1", f"{TEST_ID}: the test asserts nothing"),
        (f"assert {RAMP}(5, 1.0) == 21", f"source notebook fails {TEST_ID}"),
        ("def never_called():\n    assert False", f"{TEST_ID} passes without a solution"),
    ],
)
def test_release_rejects_invalid_test(course, source, expected):
    set_test_source(course, source)
    assert course.run("release", "1") == 1
    assert expected in course.output
    assert not get_student_version_path(UNIT, course.root).exists()


def test_release_of_hidden_only_test_is_valid_python(course):
    set_test_source(course, HIDDEN_ONLY_TEST)
    assert course.run("release", "1") == 0, course.output
    [function] = ast.parse(read_released_test(course).source).body
    assert ast.unparse(function.body) == "pass"


def test_release_collapses_test_cells(course):
    course.update_source(lambda notebook: find_cell(notebook, TEST_ID).metadata.pop("jupyter"))
    assert course.run("release", "1") == 0, course.output
    assert read_released_test(course).metadata.jupyter.source_hidden


def test_test_cell_added_after_grading_is_rejected_and_changes_nothing(course):
    course.run("release", "1")
    course.submit("a.ipynb", make_correct_notebook())
    grades = course.grade()
    student_version = get_student_version_path(UNIT, course.root).read_bytes()
    metadata = {
        "grade": True,
        "grade_id": "new",
        "locked": True,
        "points": 0,
        "schema_version": 3,
        "solution": False,
    }
    cell = new_code_cell(f"assert {RAMP}(3, 1)", metadata={"nbgrader": metadata})
    course.update_source(lambda notebook: notebook.cells.append(cell))

    assert course.run("release", "1") == 1
    assert "students have submitted without it" in course.output
    assert course.grade() == grades
    assert course.exit_status == 1
    assert "students have submitted without it" in course.output
    assert get_student_version_path(UNIT, course.root).read_bytes() == student_version
