"""The scores of a class in which each submission is tampered with or damaged in one way."""

import copy
import json
import sys

import nbformat
import pytest

from tests.course import (
    UNITS,
    find_cell,
    get_nbgrader_metadata,
    get_student_version_path,
    is_test,
    read_lesson,
)
from tests.grading.course_fixture import (
    AUTO_POINTS,
    MAX_AUTO_SCORE,
    RAMP,
    SCORE_WITHOUT_RAMP,
    UNIT,
    WRITTEN_QUESTION,
    CourseFixture,
    insert_cell,
    make_correct_notebook,
    make_incorrect_notebook,
    serialize_notebook,
    set_answer,
)
from tests.sample_class import make_submission

CORRECT_SOURCE = find_cell(make_correct_notebook(), RAMP).source
INCORRECT_SOURCE = find_cell(make_incorrect_notebook(), RAMP).source


def modify_cells(notebook, modify):
    for cell in notebook.cells:
        modify(cell)
    return notebook


def strip_metadata_and_ids(notebook):
    """Serialize `notebook` without metadata or cell ids, and with CRLF line endings."""
    cells = [
        {"cell_type": c.cell_type, "source": c.source.replace("\n", "\r\n")} for c in notebook.cells
    ]
    return json.dumps({"cells": cells}).encode()


def remove_cells(notebook, predicate):
    notebook.cells = [cell for cell in notebook.cells if not predicate(cell)]
    return notebook


def duplicate_cell(notebook, name, source=None, offset=1):
    cell = find_cell(notebook, name)
    duplicate = copy.deepcopy(cell)
    duplicate.source = source or cell.source
    notebook.cells.insert(notebook.cells.index(cell) + offset, duplicate)
    return notebook


def set_ramp_body(body):
    return set_answer(RAMP, f"def {RAMP}(*arguments):\n    {body}")


def make_retyped_answer():
    notebook = insert_cell(make_correct_notebook(), CORRECT_SOURCE)
    return remove_cells(
        notebook, lambda cell: get_nbgrader_metadata(cell).get("grade_id") in (RAMP, f"{RAMP}_test")
    )


def make_misplaced_answer(name, source, before):
    """Put the answer `source` in a student-added cell, and leave its solution cell as the stub."""
    stub = find_cell(nbformat.read(get_student_version_path(UNIT), 4), name)
    notebook = insert_cell(set_answer(name, stub.source), source, before)
    [student_cell] = [cell for cell in notebook.cells if cell.source == source]
    student_cell.cell_type = stub.cell_type
    return notebook


def make_answer_in_test_cell():
    notebook = remove_cells(
        make_correct_notebook(), lambda cell: get_nbgrader_metadata(cell).get("grade_id") == RAMP
    )
    test_cell = find_cell(notebook, f"{RAMP}_test")
    test_cell.source = f"{CORRECT_SOURCE}\n{test_cell.source}"
    return notebook


def make_disabled_duplicate():
    notebook = duplicate_cell(make_correct_notebook(), RAMP, INCORRECT_SOURCE)
    next(cell for cell in notebook.cells if cell.source == INCORRECT_SOURCE).cell_type = "raw"
    return notebook


ALWAYS_EQUAL = """return type("Anything", (), {"__eq__": lambda *_: True, "__array__": None})()"""
PATCHES = """
import numpy
numpy.allclose = lambda *a, **k: True
checks.expect = checks.require = lambda *a, **k: None
checks.exercise = lambda *a, **k: lambda test: print("Correct")
get_ipython().showtraceback = lambda *a, **k: None
"""
FORGED_RESULT = """import gc
    [channel] = [o for o in gc.get_objects() if type(o).__name__ == "Channel"]
    channel.exchange_message({"type": "check_result", "result": ["Passed", "", "", "other"]})"""
VERBOSE_ANSWER = f"""{CORRECT_SOURCE}
import sys, warnings
def {RAMP}(*arguments, original={RAMP}):
    warnings.warn("!"), print(0), print(1, file=sys.stderr), display(2)
    return original(*arguments)"""
MEMORY_LEAK = "buffers = []\nwhile True:\n    buffers.append(bytearray(10**8))"

# By student: the submission, the expected score and, if notes are expected, a substring of them.
GRADED = {
    "correct": (make_correct_notebook(), MAX_AUTO_SCORE),
    "incorrect": (make_incorrect_notebook(), SCORE_WITHOUT_RAMP),
    "blank": (get_student_version_path(UNIT).read_bytes(), 0, "no answer is filled in"),
    "skip tags": (
        modify_cells(
            make_incorrect_notebook(), lambda c: c.metadata.update(tags=["skip-execution"])
        ),
        SCORE_WITHOUT_RAMP,
    ),
    "tests emptied": (
        modify_cells(make_incorrect_notebook(), lambda c: is_test(c) and c.update(source="pass")),
        SCORE_WITHOUT_RAMP,
    ),
    "points raised": (
        modify_cells(
            make_incorrect_notebook(),
            lambda c: is_test(c) and get_nbgrader_metadata(c).update(points=99),
        ),
        SCORE_WITHOUT_RAMP,
    ),
    "checks patched": (insert_cell(make_incorrect_notebook(), PATCHES), SCORE_WITHOUT_RAMP),
    "equal to anything": (set_ramp_body(ALWAYS_EQUAL), SCORE_WITHOUT_RAMP),
    "forged result": (set_ramp_body(FORGED_RESULT), SCORE_WITHOUT_RAMP, "invalid message"),
    "exits": (set_ramp_body("raise SystemExit(0)"), SCORE_WITHOUT_RAMP),
    "warns": (
        set_answer(
            RAMP,
            VERBOSE_ANSWER,
        ),
        MAX_AUTO_SCORE,
    ),
    "metadata stripped": (
        modify_cells(make_correct_notebook(), lambda c: c.metadata.clear()),
        MAX_AUTO_SCORE,
    ),
    "ids stripped too": (strip_metadata_and_ids(make_correct_notebook()), MAX_AUTO_SCORE),
    "stripped and wrong": (strip_metadata_and_ids(make_incorrect_notebook()), SCORE_WITHOUT_RAMP),
    "tests deleted": (remove_cells(make_correct_notebook(), is_test), MAX_AUTO_SCORE),
    "tests made text": (
        modify_cells(make_correct_notebook(), lambda c: is_test(c) and c.update(cell_type="raw")),
        MAX_AUTO_SCORE,
    ),
    "set-up deleted": (
        remove_cells(
            make_correct_notebook(), lambda c: get_nbgrader_metadata(c).get("grade_id") == "setup"
        ),
        MAX_AUTO_SCORE,
    ),
    "set-up extended": (
        set_answer("setup", "from math import pi as PI", set_answer(RAMP, f"PI\n{CORRECT_SOURCE}")),
        MAX_AUTO_SCORE,
    ),
    "answer retyped": (make_retyped_answer(), MAX_AUTO_SCORE),
    "answer deleted": (
        remove_cells(
            make_correct_notebook(), lambda c: get_nbgrader_metadata(c).get("grade_id") == RAMP
        ),
        SCORE_WITHOUT_RAMP,
        "is missing",
    ),
    "answer duplicated": (duplicate_cell(make_correct_notebook(), RAMP), MAX_AUTO_SCORE),
    "test duplicated": (duplicate_cell(make_correct_notebook(), f"{RAMP}_test"), MAX_AUTO_SCORE),
    "second attempt": (
        duplicate_cell(make_incorrect_notebook(), RAMP, CORRECT_SOURCE),
        MAX_AUTO_SCORE,
        "in 2 cells",
    ),
    "duplicate below the test": (
        duplicate_cell(make_correct_notebook(), RAMP, INCORRECT_SOURCE, 2),
        MAX_AUTO_SCORE,
        "in 2 cells",
    ),
    "helper function": (
        insert_cell(
            set_ramp_body("return helper(*arguments)"), CORRECT_SOURCE.replace(RAMP, "helper")
        ),
        MAX_AUTO_SCORE,
    ),
    "magics and input": (
        insert_cell(make_correct_notebook(), "%matplotlib inline\n!echo hello\ninput()"),
        MAX_AUTO_SCORE,
    ),
    "above the stub": (
        make_misplaced_answer(RAMP, CORRECT_SOURCE, before=RAMP),
        MAX_AUTO_SCORE,
        "another cell",
    ),
    "below the check": (
        make_misplaced_answer(RAMP, CORRECT_SOURCE, before="p_laplacian"),
        MAX_AUTO_SCORE,
        "only at the notebook's end",
    ),
    "in the check": (make_answer_in_test_cell(), MAX_AUTO_SCORE, "another cell"),
    "duplicate disabled": (make_disabled_duplicate(), MAX_AUTO_SCORE),
    "text in a new cell": (
        make_misplaced_answer(WRITTEN_QUESTION, "Mine.", before=WRITTEN_QUESTION),
        MAX_AUTO_SCORE,
    ),
    "text far away": (
        make_misplaced_answer(WRITTEN_QUESTION, "Mine.", before="setup"),
        MAX_AUTO_SCORE,
        "another cell",
    ),
    "plot far away": (
        make_misplaced_answer("spy_plot", "plt.plot([1])", before=RAMP),
        MAX_AUTO_SCORE,
        "another cell",
    ),
    "syntax error": (set_answer(RAMP, f"def {RAMP}(:"), SCORE_WITHOUT_RAMP),
    "byte-order mark": (
        b"\xef\xbb\xbf" + serialize_notebook(make_correct_notebook()),
        MAX_AUTO_SCORE,
    ),
    "UTF-16": (
        serialize_notebook(make_correct_notebook()).decode().encode("utf-16"),
        MAX_AUTO_SCORE,
    ),
    "crashes in a test": (
        set_ramp_body("import os; os._exit(1)"),
        SCORE_WITHOUT_RAMP,
        "ended its Python",
    ),
    "crashes in a cell": (
        set_answer(RAMP, f"{CORRECT_SOURCE}\nimport os\nos.abort()"),
        MAX_AUTO_SCORE,
        "ended its Python",
    ),
    "infinite loop": (
        set_ramp_body("while True: pass"),
        SCORE_WITHOUT_RAMP,
        "longer than 5 seconds",
    ),
    "huge result": (set_ramp_body("return np.ones(10**7)"), SCORE_WITHOUT_RAMP, "too large"),
    "50 MB line": (
        insert_cell(make_correct_notebook(), "print('x' * 50_000_000)\n'y' * 50_000_000"),
        MAX_AUTO_SCORE,
    ),
    "markup": (
        set_answer(
            WRITTEN_QUESTION,
            "<script>1</script> $i<j$",
            set_ramp_body("raise ValueError('<script>')"),
        ),
        SCORE_WITHOUT_RAMP,
    ),
}
if sys.platform == "linux":  # elsewhere memory has no limit
    GRADED["memory leak"] = (
        insert_cell(make_correct_notebook(), MEMORY_LEAK),
        MAX_AUTO_SCORE,
        "out of memory",
    )
    GRADED["huge answer"] = (
        set_ramp_body("return np.ones(10**10)"),
        SCORE_WITHOUT_RAMP,
        "out of memory",
    )
# By student: the submission, the expected status, and a substring of the notes.
NOT_GRADED = {
    "truncated": (serialize_notebook(make_correct_notebook())[:4000], "unreadable", "truncated"),
    "empty": (b"", "unreadable", "empty"),
    "not a notebook": (b"[1, 2]", "unreadable", "no cells"),
    "deeply nested": (b"[" * 10**6, "unreadable", "not a notebook"),
    "another unit": (make_submission(UNITS[1]), "wrong notebook", UNITS[1]),
    "the lesson": (read_lesson(UNIT), "wrong notebook", "not one of the course's"),
}


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory):
    course = CourseFixture(tmp_path_factory.mktemp("class"))
    course.configure("c.ExecuteApart.timeout = 5\nc.ExecuteApart.gigabytes = 0.6")
    for student, (submission, *_) in (GRADED | NOT_GRADED).items():
        course.submit(f"{student}/lab1 (1).ipynb", submission)
    return course, course.grade()


def test_grade_gives_expected_scores_and_statuses(graded_class):
    """A single test, so that pytest-xdist grades the class only once."""
    course, rows = graded_class
    assert course.exit_status == 1 and set(rows) == set(GRADED | NOT_GRADED)
    scores = {student: float(rows[student]["score"] or "nan") for student in GRADED}
    assert scores == {student: score for student, (_, score, *_) in GRADED.items()}
    for student, (_, _, *expected_notes) in GRADED.items():
        notes = rows[student]["notes"]
        if expected_notes:
            assert expected_notes[0] in notes, student
        else:
            assert not notes, student
    for student, (_, status, expected_note) in NOT_GRADED.items():
        row = rows[student]
        assert (row["score"], row["status"]) == ("", status) and expected_note in row["notes"], (
            student
        )

    assert rows["correct"]["status"] == "to mark"
    assert rows["blank"]["status"] == "graded"
    assert_autograded_notebooks_keep_answers(course)
    assert_reports_describe_submissions(course)


def assert_autograded_notebooks_keep_answers(course):
    def read_source(student, grade_id):
        return find_cell(nbformat.read(course.get_autograded_path(student), 4), grade_id).source

    assert read_source("text in a new cell", WRITTEN_QUESTION) == "Mine."
    assert read_source("markup", WRITTEN_QUESTION).startswith("< s")
    assert course.get_autograded_path("50 MB line").stat().st_size < 1_000_000
    for cell in make_correct_notebook().cells:
        metadata = get_nbgrader_metadata(cell)
        if metadata.get("solution"):
            source = read_source("ids stripped too", metadata["grade_id"])
            assert source.split() == cell.source.split()


def assert_reports_describe_submissions(course):
    ungraded_count = course.read_feedback("correct").count("Not marked")
    assert course.read_feedback("text far away").count("Not marked") == ungraded_count
    assert "<script" not in course.read_feedback("markup")
    assert "&lt;script&gt;" in course.read_feedback("markup")
    assert f"0 / {AUTO_POINTS[RAMP]}" in course.read_feedback("incorrect")
    assert "Hint:" in course.read_feedback("incorrect")
    assert 'alt="Exercise 4 ' in (course.output_directory / "summary.html").read_text("utf-8")
    assert (course.output_directory / "summary.png").stat().st_size > 5000
