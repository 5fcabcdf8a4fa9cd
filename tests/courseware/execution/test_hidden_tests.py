"""Hidden tests decide the score, and reveal only their hint."""

import pytest

from fnlab.courseware.execution import processes
from fnlab.courseware.execution.executor import HIDDEN_FAILURE_MESSAGE
from fnlab.courseware.execution.result_collection import collect_result
from tests.courseware.execution.helpers import (
    execute_cells,
    get_messages,
    make_cell,
    make_test_cell,
)

HIDDEN_INPUT = "987654321"
TEST_SOURCE = f"""@checks.exercise("f")
def check(f):
    checks.expect(f(1), 1, "on 1")
    ### BEGIN HIDDEN TESTS
    checks.expect(f({HIDDEN_INPUT}), {HIDDEN_INPUT}, "on a large number", hint="Avoid overflow.")
    ### END HIDDEN TESTS"""
RECORDING_ANSWER = """inputs = []
def f(x):
    inputs.append(x)
    with open("inputs.txt", "a") as file:
        print(x, file=file)
    return {result}
def read_inputs():
    return str(inputs) + open("inputs.txt").read()
def g():
    raise ValueError(read_inputs())"""


def get_student_visible_text(notebook):
    outputs = [
        {key: value for key, value in output.items() if key != "traceback"}
        for cell in notebook.cells
        for output in cell.outputs
    ]
    metadata = [notebook.metadata, *(cell.metadata for cell in notebook.cells)]
    return str([outputs, metadata, collect_result(notebook)])


@pytest.mark.parametrize(
    "result, expected_score, can_fork",
    [
        ("x", 1, processes.CAN_FORK),
        ("1", 0, processes.CAN_FORK),
        ("1 if max(inputs) == 1 else g()", 0, processes.CAN_FORK),
        ("1 if x == 1 else (_ for _ in ()).throw(checks.CheckFailed('', str(x)))", 0, True),
        pytest.param("1 if max(inputs) == 1 else g()", 0, False, marks=pytest.mark.slow),
    ],
    ids=["passes", "wrong value", "raises the inputs", "raises a hint", "without fork"],
)
def test_hidden_inputs_are_not_visible(monkeypatch, result, expected_score, can_fork):
    monkeypatch.setattr(processes, "CAN_FORK", can_fork and processes.CAN_FORK)
    plot_cell = make_cell("print(read_inputs())\ng()", "plot", grade=True, solution=True)
    notebook = execute_cells(
        make_cell(RECORDING_ANSWER.format(result=result), "f", solution=True),
        make_test_cell(TEST_SOURCE),
        make_test_cell("checks.exercise('g')(lambda g: g())", "g_test"),
        plot_cell,
    )
    assert collect_result(notebook).cells[0].score == expected_score
    assert plot_cell.outputs[0].text.startswith("[1]1")
    assert HIDDEN_INPUT not in get_student_visible_text(notebook)


def test_hidden_failure_shows_hint_to_student_and_report_to_instructor():
    test_cell = make_test_cell(TEST_SOURCE)
    messages = get_messages(make_cell("f = lambda x: 1"), test_cell)
    assert messages == [f"{HIDDEN_FAILURE_MESSAGE}\nWorth checking: Avoid overflow."]
    assert HIDDEN_INPUT in test_cell.outputs[0].traceback[0]


def test_hidden_abort_reason_is_visible_to_instructor_only():
    test_cell = make_test_cell(TEST_SOURCE)
    answer = make_cell("import os\nf = lambda x: 1 if x == 1 else os._exit(0)")
    result = collect_result(execute_cells(answer, test_cell, make_test_cell("assert f(1) == 1")))
    assert [cell.message for cell in result.cells] == [HIDDEN_FAILURE_MESSAGE, ""]
    assert result.notes == ()
    assert test_cell.outputs[0].traceback == ["Stopped: this ended its Python process."]


@pytest.mark.parametrize(
    "later_source",
    ["del f", "f = lambda x: 1", "offsets[0] = 5", "import os\nf = lambda x: os._exit(0)"],
)
def test_hidden_tests_ignore_later_change_to_answer(later_source):
    answer = make_cell("offsets = [0]\nf = lambda x: x + offsets[0]")
    assert get_messages(answer, make_test_cell(TEST_SOURCE), make_cell(later_source)) == [""]


def test_hidden_tests_run_for_answer_defined_below_its_test():
    [message] = get_messages(make_test_cell(TEST_SOURCE), make_cell("f = lambda x: 1"))
    assert message.startswith(HIDDEN_FAILURE_MESSAGE)


def test_hidden_tests_see_definitions_of_earlier_cells_only():
    hidden_test = "### BEGIN HIDDEN TESTS\nassert double(size) == 2\n### END HIDDEN TESTS"
    messages = get_messages(
        make_cell("size = 1", locked=True),
        make_test_cell("double = lambda x: 2 * x"),
        make_test_cell(hidden_test),
        make_cell("size = 5", locked=True),
        make_test_cell("assert size == 5"),
    )
    assert messages == ["", "", ""]
