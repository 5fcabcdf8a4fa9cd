"""Whole notebooks through `fnlab grade`, and through plain `nbgrader autograde`."""

import contextlib
import subprocess

import nbformat
import pytest

from fnlab.cli import main
from fnlab.grading.release.student_versions import release_assignments
from tests.assignments.exercises import EXERCISES
from tests.course import (
    ROOT,
    UNITS,
    copy_course,
    find_cell,
    get_nbgrader_metadata,
    get_student_version_path,
    is_test,
    read_auto_scores,
    read_source_notebook,
    use_stock_nbgrader,
)
from tests.grading.course_fixture import make_correct_notebook
from tests.sample_class import write_class


def run_nbgrader(course, *arguments):
    run = subprocess.run(["nbgrader", *arguments], cwd=course, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


def fill_answers(unit, answers):
    notebook = nbformat.read(get_student_version_path(unit, ROOT / ".handout"), 4)
    for grade_id, source in answers.items():
        find_cell(notebook, grade_id).source = source
    return notebook


def get_test_points(unit):
    tests = map(get_nbgrader_metadata, filter(is_test, read_source_notebook(unit).cells))
    return {test["grade_id"]: test["points"] for test in tests}


def read_error_names(course, unit, student):
    notebook = nbformat.read(course / "autograded" / student / unit / f"{unit}.ipynb", 4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return {o.get("ename", "stderr") for o in outputs if "ename" in o or o.get("name") == "stderr"}


def make_partly_wrong_notebook(unit):
    """Return work with every other exercise wrong, one of them tagged to skip, and its scores."""
    exercises = [exercise for exercise in EXERCISES if exercise.unit == unit]
    answers = {exercise.name: exercise.other_right_answer for exercise in exercises}
    scores = get_test_points(unit)
    for exercise in exercises[1::2]:
        answers[exercise.name] = exercise.wrong_answers[0][0]
        scores[f"{exercise.name}_test"] = 0
    notebook = fill_answers(unit, answers)
    find_cell(notebook, f"{exercises[1].name}_test").metadata.tags = ["skip-execution"]
    # An untagged slider that the student added must not run.
    notebook.cells.insert(2, nbformat.v4.new_code_cell("import fnlab.widgets as w\nw.slider(exit)"))
    return notebook, scores


@pytest.mark.slow
@pytest.mark.parametrize("unit", UNITS)
def test_grade_scores_source_unanswered_and_partly_wrong_notebooks(unit, either_data, tmp_path):
    course, points = copy_course(tmp_path / "course", [unit]), get_test_points(unit)
    work = {
        "source": (read_source_notebook(unit), points),
        "unanswered": (fill_answers(unit, {}), dict.fromkeys(points, 0)),
    }
    if either_data == "stand-in":  # which every machine has
        work["mixed"] = make_partly_wrong_notebook(unit)
    for student, (notebook, _) in work.items():
        (directory := course / "submitted" / student / unit).mkdir(parents=True)
        nbformat.write(notebook, directory / f"{unit}.ipynb")
    with contextlib.chdir(course):
        assert main(["grade", unit, "--jobs", "1"]) == 0
    for student, scores in read_auto_scores(course, unit).items():
        assert {test: scores[test] for test in points} == work.pop(student)[1], student
    assert work == {} and read_error_names(course, unit, "source") == set()
    assert read_error_names(course, unit, "unanswered") - {"NotImplementedError"} == {
        "NotAttempted"
    }


@pytest.mark.slow
def test_grade_gives_scores_of_stock_nbgrader(tmp_path, monkeypatch):
    unit = UNITS[0]
    course, stock = (
        copy_course(tmp_path / "course", [unit]),
        copy_course(tmp_path / "stock", [unit]),
    )
    write_class(stock / "submitted", unit, 3)
    list(release_assignments(use_stock_nbgrader(stock)))
    run_nbgrader(stock, "autograde", unit)
    monkeypatch.chdir(course)
    assert main(["grade", unit, str(stock / "submitted"), "--out", "marks", "--no-sandbox"]) == 0
    assert read_auto_scores(course, unit) == read_auto_scores(stock, unit)
    assert len({str(scores) for scores in read_auto_scores(course, unit).values()}) == 3


@pytest.mark.slow
def test_plain_autograde_ignores_patched_checks(tmp_path):
    unit, first, notebook = UNITS[0], EXERCISES[0], make_correct_notebook()
    list(release_assignments(course := copy_course(tmp_path, [unit])))
    find_cell(notebook, first.name).source = f"{first.wrong_answers[0][0]}\nchecks.expect = print"
    notebook.cells = [cell for cell in notebook.cells if not is_test(cell)] + notebook.cells[1:2]
    (directory := course / "submitted" / "a" / unit).mkdir(parents=True)
    (directory / f"{unit}.ipynb").write_text(nbformat.v4.writes(notebook), "utf-8-sig")
    run_nbgrader(course, "autograde", unit)
    assert (
        read_auto_scores(course, unit)["a"].items()
        >= (get_test_points(unit) | {f"{first.name}_test": 0}).items()
    )
