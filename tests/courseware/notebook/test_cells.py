"""Classifying and naming cells."""

import re

import pytest

from fnlab.courseware.notebook.cells import (
    get_cell_titles,
    get_grade_id,
    is_grade_cell,
    is_test_cell,
    remove_hidden_tests,
)
from fnlab.courseware.notebook.visible_tests import has_test_case
from tests.course import UNITS, read_source_notebook

CHECK_HEADER = "@checks.exercise('f')\ndef check(f):\n"
HELPER = "def verify(x):\n    assert f(x) == x\n"


@pytest.mark.parametrize("unit", UNITS)
def test_get_cell_titles_names_grade_cells_by_heading(unit):
    source = read_source_notebook(unit)
    titles_by_id = get_cell_titles(source)
    titles = [titles_by_id[get_grade_id(cell)] for cell in filter(is_grade_cell, source.cells)]
    assert len(set(titles)) == len(titles)
    assert all(re.match(r"(Exercise|Question|Plot|Table|Step) \w+\. ", title) for title in titles)


@pytest.mark.parametrize("unit", UNITS)
def test_has_test_case_all_released_tests(unit):
    for cell in filter(is_test_cell, read_source_notebook(unit).cells):
        assert has_test_case(remove_hidden_tests(cell.source)), get_grade_id(cell)


@pytest.mark.parametrize(
    "source",
    [
        "assert f(1) == 1",
        "np.testing.assert_allclose(f(1), 1)",
        "if f(1) != 1:\n    raise AssertionError",
        f"{CHECK_HEADER}    checks.expect(f(1), 1, 'on 1')",
        f"{HELPER}verify(1)",
    ],
)
def test_has_test_case_with_assertion(source):
    assert has_test_case(source)


@pytest.mark.parametrize(
    "source",
    ["", "# assert later", '"""Hidden."""', "x = f(np.eye(3))", f"{CHECK_HEADER}    pass", HELPER],
)
def test_has_test_case_without_reachable_assertion(source):
    assert not has_test_case(source)
