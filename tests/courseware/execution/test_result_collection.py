import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from fnlab.courseware.execution.result_collection import UNAVAILABLE_RESOURCE_HINT, collect_result
from tests.courseware.execution.helpers import get_messages, make_cell, make_test_cell


def get_manual_answer_message(cell):
    cell.metadata.nbgrader = {"grade_id": "answer", "grade": True, "solution": True, "points": 1}
    notebook = new_notebook(metadata={"fnlab": {"notes": []}})
    notebook.cells.append(cell)
    return collect_result(notebook).cells[0].message


@pytest.mark.parametrize(
    "source",
    [
        " ",
        "YOUR ANSWER HERE",
        "YOUR ANSWER HERE.",
        "**Your answer here:**\n",
        "> your  answer here…",
    ],
)
def test_text_stub_is_not_answered(source):
    assert get_manual_answer_message(new_markdown_cell(source)) == "Not answered."


@pytest.mark.parametrize("source", ["YOUR ANSWER HERE: 0", "No.", ">", "YOUR ANSWER HERE ∞"])
def test_short_text_is_answered(source):
    assert get_manual_answer_message(new_markdown_cell(source)) == ""


@pytest.mark.parametrize(
    "source",
    [
        "# YOUR CODE HERE",
        "raise NotImplementedError",
        "raise NotImplementedError('a')",
        "pass\n...",
    ],
)
def test_code_stub_is_not_answered(source):
    assert get_manual_answer_message(new_code_cell(source)) == "Not answered."


@pytest.mark.parametrize("source", ["'#1'", "%time f()"])
def test_short_code_is_answered(source):
    cell = new_code_cell(source, outputs=[new_output("stream", text="1")])
    assert get_manual_answer_message(cell) == ""


@pytest.mark.parametrize(
    "answer, has_hint",
    [
        ("def f(): import a_missing_package", True),
        ("def f(): return open('missing.csv')", True),
        ("import a_missing_package\ndef f(): return 1", True),
        ("def f(): raise ValueError('FileNotFoundError')", False),
    ],
)
def test_resource_hint_depends_on_error_type(answer, has_hint):
    test_cell = make_test_cell("checks.exercise('f')(lambda f: checks.expect(f(), 1, ''))")
    [message] = get_messages(make_cell(answer, "f", solution=True), test_cell)
    assert (UNAVAILABLE_RESOURCE_HINT in message) == has_hint
