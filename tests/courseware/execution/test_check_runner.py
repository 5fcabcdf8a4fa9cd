"""A test in the test process has the same outcome as in the student's kernel."""

import pytest

from fnlab import checks
from fnlab.courseware.execution.outputs import get_check_status
from fnlab.courseware.execution.protocol import CheckStatus
from fnlab.courseware.execution.serialization import decode_value
from tests.assignments.exercises import EXERCISES
from tests.course import UNITS
from tests.courseware.execution.helpers import (
    SETUP_SOURCE,
    execute_cells,
    get_messages,
    make_cell,
    make_test_cell,
)

EXPECT_ONE = "checks.exercise('f')(lambda f: checks.expect(f(), 1, 'on no input'))"
IMPORTS = """
import array, collections, enum, pandas as pd
from decimal import Decimal
from fractions import Fraction
from scipy import sparse
"""
NUMERIC_DTYPES = [
    "bool",
    "uint8",
    "int8",
    "uint64",
    "float16",
    "float32",
    "longdouble",
    "complex64",
    "clongdouble",
]
SPARSE_FORMATS = ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"]
# For each expected value, expressions that must be accepted.
CORRECT_RESULTS = {
    "1": [
        *(f"np.{dtype}(1)" for dtype in NUMERIC_DTYPES),
        *("True", "1 + 0j", "Decimal(1)", "Fraction(1)", "np.array(1)", "np.array(1, object)"),
        *("enum.IntEnum('E', 'a').a", "np.ma.array([1]).sum()"),
    ],
    "0.1": ["Decimal('0.1')", "Fraction(1, 10)", "np.float32(0.1)", "np.array(Fraction(1, 10))"],
    "[0, 1]": [
        *(f"np.array([0, 1], '{dtype}')" for dtype in [*NUMERIC_DTYPES, "O", ">f8"]),
        *("range(2)", "collections.deque([0, 1])", "array.array('i', [0, 1])"),
        *("[Decimal(0), Fraction(1)]", "np.array([1e-12, 1], object)", "np.ma.array([0, 1])"),
        *("pd.Series([0, 1], ['a', 'b'])", "pd.Index([0, 1])", "pd.array([0, 1], 'Int64')"),
        *("pd.Categorical([0, 1])", "collections.namedtuple('P', 'x y')(0, 1)"),
        "sparse.coo_array(np.arange(2))",
    ],
    "[[0, 1], [2, 3]]": [
        *(f"sparse.{name}_array(np.arange(4).reshape(2, 2))" for name in SPARSE_FORMATS),
        *(f"sparse.{name}_matrix(np.arange(4).reshape(2, 2))" for name in SPARSE_FORMATS),
        *("np.matrix('0 1; 2 3')", "np.array([[0, 2], [1, 3]]).T"),
        "pd.DataFrame({'a': [0, 2], 'b': pd.array([1, 3], 'Float64')})",
    ],
    "['a', 'b']": [
        *(f"np.array(['a', 'b'], '{dtype}')" for dtype in "UOT"),
        *("pd.Series(['a', 'b'])", "[np.str_('a'), 'b']"),
    ],
    "{'a': 1}": ["collections.Counter('a')", "{np.str_('a'): np.uint8(1)}"],
    "np.zeros((0, 3))": ["np.zeros((0, 3), object)"],
}
INCORRECT_RESULTS = [
    *("(i for i in range(2))", "map(int, '01')", "{0: 0, 1: 1}.keys()", "{0, 1}", "b'01'", "'01'"),
    *("print", "[[0], [1, 2]]", "collections.deque([[0], [1, 2]])", "np.array([0, None])"),
    *("np.ma.masked", "pd.NA", "np.timedelta64(1, 's')", "np.zeros(2, 'i4,f8')", "10**5000"),
    *("sparse.coo_array(np.ones((2, 2, 2)))", "np.matrix('0 1')", "np.uint8([255, 1])"),
]


def run_in_this_process(*sources):
    """Return the message that a student's kernel shows, or "" for a pass."""
    try:
        exec("\n".join([SETUP_SOURCE, *sources]), {})
    except checks.CheckFailed as failure:
        return str(failure)
    return ""


def compare_with_autograder(cases):
    """Check each (expression, test body) in both ways, and return the identical messages."""
    cells = [make_cell(IMPORTS)]
    kernel_messages = {}
    for expression, test_body in cases:
        answer = f"def f(): return {expression}"
        test = f"checks.exercise('f')(lambda f: {test_body})"
        cells += [make_cell(answer), make_test_cell(test)]
        kernel_messages[expression] = run_in_this_process(IMPORTS, answer, test)
    autograder_messages = get_messages(*cells, make_cell("del f"))
    assert dict(zip(kernel_messages, autograder_messages, strict=True)) == kernel_messages
    return kernel_messages


@pytest.mark.parametrize("unit", UNITS)
def test_run_test_on_every_sample_answer(unit):
    exercises = [exercise for exercise in EXERCISES if exercise.unit == unit]
    cells = [make_cell(exercises[0].given, locked=True)]
    expected_hints = []
    for exercise in exercises:
        for answer, hint in [(exercise.other_right_answer, None), *exercise.wrong_answers]:
            cells.append(make_cell(answer))
            cells.append(make_test_cell(exercise.test))
            cells.append(make_cell(f"del {exercise.name}"))
            expected_hints.append(hint)
    for message, hint in zip(get_messages(*cells), expected_hints, strict=True):
        if hint is None:
            assert message == ""
        else:
            assert message.startswith("Not yet") and hint in message


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # np.matrix
def test_correct_result_of_unusual_type_passes_in_kernel_and_autograder():
    messages = compare_with_autograder(
        (expression, f"checks.expect(f(), {expected}, 'here')")
        for expected, expressions in CORRECT_RESULTS.items()
        for expression in expressions
    )
    assert {expression: message for expression, message in messages.items() if message} == {}


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_incorrect_result_gets_same_message_in_kernel_and_autograder():
    test_body = "checks.expect(f(), [0, 1], 'here')"
    messages = compare_with_autograder((expression, test_body) for expression in INCORRECT_RESULTS)
    assert all(message.startswith("Not yet") for message in messages.values())


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_operations_on_result_agree_in_kernel_and_autograder():
    cases = {
        "np.uint8(200)": "checks.expect(f() + f(), 400, '')",
        "np.matrix('1 2; 3 4')": "checks.expect((f() * f())[0], [1, 4], '')",
        "pd.Series([5, 6], [1, 0])": "checks.expect(f()[0], 5, '')",
        "sparse.eye(10**5, format='coo')": "checks.expect(f()[7, 7], 1, '')",
    }
    assert set(compare_with_autograder(cases.items()).values()) == {""}


@pytest.mark.parametrize(
    "encoded",
    [
        ["array", [1], "O", "AAAAAAAAAAA="],
        ["sparse", [1, 1], ["list", [1]], ["tuple", [["list", [5]], ["list", [0]]]]],
    ],
    ids=["object pointers", "sparse index out of bounds"],
)
def test_decode_value_rejects_unsafe_array(encoded):
    with pytest.raises(ValueError):
        decode_value(encoded)


def test_plain_assert_reaches_student_functions_and_variables():
    answers = """total = np.arange(3)
def root(x, power=2):
    if x < 0: raise ValueError
    return x**(1 / power)"""
    tests = [
        "assert root(8, power=3) == 2 and [t for t in total] == [0, 1, 2]",
        "try:\n root(-1)\nexcept ValueError:\n pass\nelse:\n assert False",
        "assert root(9) == 2",
        "assert undefined",
    ]
    messages = get_messages(make_cell(answers), *map(make_test_cell, tests))
    error_names = [message.partition(":")[0] for message in messages]
    assert error_names == ["", "", "AssertionError", "NameError"]


def test_student_process_has_fnlab_preloaded():
    source = """import sys
initial_modules = set(sys.modules)
from fnlab import *
from fnlab import plots
new_modules = sorted(set(sys.modules) - initial_modules)"""
    test = make_test_cell("assert not new_modules, new_modules")
    assert get_messages(make_cell(source), test) == [""]


def test_check_status_is_independent_of_message_text():
    expected_statuses = {
        "def f(): return 1": CheckStatus.PASSED,
        "def f(): raise NotImplementedError()": CheckStatus.NOT_ATTEMPTED,
        "def f(): raise ValueError('Not attempted: Correct.')": CheckStatus.FAILED,
        "import scipy.sparse\ndef f(): return scipy.sparse.eye(2).tocsr() + 1": CheckStatus.FAILED,
        "def f(): return 'Stopped'": CheckStatus.FAILED,
        "def f(): import os; os._exit(0)": CheckStatus.ABORTED,
    }
    cells = []
    for answer in expected_statuses:
        cells += [make_cell(answer), make_test_cell(EXPECT_ONE)]
    execute_cells(*cells)
    assert list(map(get_check_status, cells[1::2])) == list(expected_statuses.values())


def test_print_and_display_are_not_a_use_of_fnlab():
    answer = "def f():\n    print('debugging')\n    display([1])\n    return 1"
    test = "checks.exercise('f', without='fnlab')(lambda f: checks.expect(f(), 1, ''))"
    assert get_messages(make_cell(answer), make_test_cell(test)) == [""]


def test_library_not_implemented_error_in_solution_cell_is_reported():
    source = "import scipy.sparse\nscipy.sparse.eye(2).tocsr() + 1\ndef f(): return 1"
    [message] = get_messages(make_cell(source, "f", solution=True), make_test_cell(EXPECT_ONE))
    assert message.startswith("Your answer's cell ends in NotImplementedError")


def test_stub_in_solution_cell_is_not_attempted():
    cell = make_cell("raise NotImplementedError()", "f", solution=True)
    [message] = get_messages(cell, make_test_cell(EXPECT_ONE))
    assert message.startswith("Not attempted")
