"""The structure of each shipped source notebook, and of its student version."""

import json
import re
from pathlib import Path

import nbformat
import pytest

from fnlab.courseware.notebook.cells import (
    get_grade_id,
    is_grade_cell,
    is_solution_cell,
    is_test_cell,
)
from fnlab.grading.course import Course
from fnlab.grading.release.assignment_generation import generate_assignment
from tests.course import ROOT, UNITS

pytestmark = pytest.mark.parametrize("unit", UNITS)


def read_source_cells(unit):
    return Course.find(ROOT).read_source(unit).cells


def get_points(cells):
    return [cell.metadata.nbgrader.points for cell in cells]


def test_source_notebook_headings_state_points_that_sum_to_100(unit):
    cells = read_source_cells(unit)
    text = "\n".join(cell.source for cell in cells)
    stated_points = list(map(int, re.findall(r"^## .*\((\d+) points\)$", text, flags=re.M)))
    assert stated_points == get_points(filter(is_grade_cell, cells))
    assert sum(stated_points) == 100


def test_source_notebook_first_cell_states_autograded_points(unit):
    cells = read_source_cells(unit)
    autograded_points = get_points(filter(is_test_cell, cells))
    assert len(autograded_points) >= (3 if "capstone" in unit else 6)
    assert f"100 points: {sum(autograded_points)} for code" in cells[0].source


def test_source_notebook_manually_graded_cells_have_a_rubric(unit):
    grade_cells = filter(is_grade_cell, read_source_cells(unit))
    manual_cells = [cell for cell in grade_cells if not is_test_cell(cell)]
    assert sum(cell.cell_type == "markdown" for cell in manual_cells) >= 2
    assert all("Marking" in cell.source for cell in manual_cells)


def test_student_version_has_no_solutions_or_hidden_tests(unit):
    content = generate_assignment(Course.find(ROOT), unit).files[f"{unit}.ipynb"]
    cells = nbformat.reads(content, 4).cells
    text = "\n".join(cell.source for cell in cells)
    assert not re.search("SOLUTION|HIDDEN|Marking scheme|Marking:", text)
    assert not any(cell.get("outputs") for cell in cells)
    for cell in filter(is_solution_cell, cells):
        assert cell.source.endswith(("raise NotImplementedError()", "YOUR ANSWER HERE"))


def test_source_notebook_keeps_released_grade_ids(unit):
    """Students' notebooks and gradebooks refer to these ids. Never remove one from the list."""
    released_ids = json.loads(Path(__file__).with_name("grade_ids.json").read_text())
    grade_ids = filter(None, map(get_grade_id, read_source_cells(unit)))
    assert sorted(grade_ids) == sorted(released_ids[unit])
