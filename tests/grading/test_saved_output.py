"""The capstone's study needs the student's own files, so its saved outputs are graded."""

import contextlib

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

from fnlab.cli import main
from tests.course import CAPSTONE, copy_course, find_cell, read_auto_scores, read_source_notebook

UNIT = CAPSTONE
ONE_PIXEL_PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


@pytest.fixture
def submission():
    notebook = read_source_notebook(UNIT)
    audit = find_cell(notebook, "audit")
    audit.source = "data = fnlab.datasets.read_table('mine.csv', 'label')"
    audit.outputs = [
        new_output("stream", text="<mine: 40 x 12>\n"),
        new_output("display_data", {"image/png": ONE_PIXEL_PNG}),
        new_output("display_data", {"text/html": "<script>x</script>", "text/plain": "a table"}),
        new_output("display_data", {"text/html": "<table><td>1<td>2", "text/plain": "<Styler>"}),
    ]
    student_cell = new_code_cell("data.X.max()", outputs=[new_output("stream", text="7\n")])
    notebook.cells.insert(notebook.cells.index(audit) + 1, student_cell)
    return notebook


def test_grade_keeps_saved_outputs_except_in_test_cells(submission, tmp_path):
    find_cell(submission, "sign_test").source = "def sign_test(y, ours, theirs):\n    return 0"
    test_cell = find_cell(submission, "sign_test_test")
    test_cell.metadata.tags = ["keep-output"]
    test_cell.outputs = [new_output("stream", text="Correct.")]
    (tmp_path / "downloads").mkdir()
    nbformat.write(submission, tmp_path / "downloads" / "ada.ipynb")
    course = copy_course(tmp_path / "course", [UNIT])
    with contextlib.chdir(course):
        assert main(["grade", UNIT, "../downloads", "--out", "../reports", "--no-sandbox"]) == 0
    assert "No output is saved" in (tmp_path / "reports/feedback/ada.html").read_text("utf-8")
    scores = read_auto_scores(course, UNIT)["ada"]
    assert (scores["case_sizes_test"], scores["sign_test_test"], scores["audit"]) == (8, 0, None)

    graded = nbformat.read(course / "autograded" / "ada" / UNIT / f"{UNIT}.ipynb", 4)
    audit = find_cell(graded, "audit")
    outputs = audit.outputs + graded.cells[graded.cells.index(audit) + 1].outputs
    assert [output.get("text") or output.data for output in outputs] == [
        "<mine: 40 x 12>\n",
        {"image/png": ONE_PIXEL_PNG},
        "a table\n",
        "1  2\n",
        "7\n",
    ]
