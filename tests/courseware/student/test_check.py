"""`fnlab check` agrees with the autograder, and its messages are true."""

import html
import os
import re
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from fnlab.cli import main
from fnlab.courseware.errors import UserError
from fnlab.courseware.student import check
from fnlab.courseware.student.check import check_notebook
from fnlab.courseware.student.exit_status import ExitStatus
from tests.course import CAPSTONE, ROOT, UNITS, find_cell, is_test, read_source_notebook
from tests.courseware.student.helpers import (
    ASSIGNMENT,
    CORRECT_RAMP_SOURCE,
    apply_correction,
    edit_notebook,
    get_cell_index,
    hide_test_cases,
    split_cell,
)
from tests.grading.course_fixture import (
    AUTO_POINTS,
    MAX_AUTO_SCORE,
    RAMP,
    SCORE_WITHOUT_RAMP,
    WRITTEN_QUESTION,
    CourseFixture,
    insert_cell,
    make_correct_notebook,
    make_incorrect_notebook,
    remove_slow_cells,
    serialize_notebook,
    set_answer,
)
from tests.sample_class import make_submission

PARALLEL_SOURCE = """from sklearn.model_selection import cross_val_score
from sklearn.ensemble import RandomForestClassifier as Forest
cross_val_score(Forest(2, n_jobs=-1), np.eye(8), [0, 1] * 4, cv=2, n_jobs=-1)"""


def prepend_to_answer(source):
    return set_answer(RAMP, f"{source}\n{CORRECT_RAMP_SOURCE}")


def create_split_question():
    notebook = set_answer(WRITTEN_QUESTION, "YOUR ANSWER HERE")
    index = get_cell_index(notebook, WRITTEN_QUESTION)
    question = notebook.cells[index - 1]
    question.source, _, second_part = question.source.partition("\n2. ")
    notebook.cells.insert(index, new_markdown_cell(f"2. {second_part}"))
    return notebook


def remove_tests(notebook):
    notebook.cells = [cell for cell in notebook.cells if not is_test(cell)]
    return notebook


def get_study_cells(notebook):
    return [cell for cell in notebook.cells if "keep-output" in cell.metadata.get("tags", [])]


def create_cases(directory):
    """Map a name to a submission, its score, and the messages expected in check and feedback."""
    return {
        "correct": (make_correct_notebook(), MAX_AUTO_SCORE),
        "shell": (prepend_to_answer("!ls\nfiles = !dir"), MAX_AUTO_SCORE),
        "pip": (
            prepend_to_answer("%pip install --no-index numpy\n%conda install numpy"),
            MAX_AUTO_SCORE,
        ),
        "backend": (prepend_to_answer("%matplotlib notebook"), MAX_AUTO_SCORE),
        "jobs": (prepend_to_answer(PARALLEL_SOURCE), MAX_AUTO_SCORE),
        "split": (
            split_cell(
                make_correct_notebook(), RAMP, "import math", f"math.pi\n{CORRECT_RAMP_SOURCE}"
            ),
            MAX_AUTO_SCORE,
        ),
        "split plot": (
            split_cell(make_correct_notebook(), "spy_plot", "plt.plot([1])", "pass"),
            MAX_AUTO_SCORE,
        ),
        "added cell raises": (insert_cell(make_correct_notebook(), "1 / 0"), MAX_AUTO_SCORE),
        "incorrect": (make_incorrect_notebook(), SCORE_WITHOUT_RAMP, "Hint:"),
        "checks deleted": (remove_tests(make_incorrect_notebook()), SCORE_WITHOUT_RAMP, "Hint:"),
        "syntax": (
            set_answer(RAMP, f"\n\nx = 1\ndef {RAMP}(:"),
            SCORE_WITHOUT_RAMP,
            "SyntaxError",
            "line 4",
        ),
        "indent": (
            set_answer(RAMP, f"def {RAMP}():\nreturn"),
            SCORE_WITHOUT_RAMP,
            "IndentationError",
        ),
        "input": (
            prepend_to_answer("x = 1\ninput()"),
            SCORE_WITHOUT_RAMP,
            "no input for input()",
            "line 2",
        ),
        "local module": (
            prepend_to_answer("import mine"),
            SCORE_WITHOUT_RAMP,
            "line 1",
            "only this notebook",
        ),
        "local file": (
            prepend_to_answer(f"open(r'{directory}/mine.py').read()"),
            SCORE_WITHOUT_RAMP,
            "cannot open mine.py",
        ),
        "pool": (
            prepend_to_answer("import multiprocessing.pool as p; p.ThreadPool(2)"),
            SCORE_WITHOUT_RAMP,
            "no multiprocessing",
        ),
        "helper": (
            insert_cell(set_answer(RAMP, f"def {RAMP}(N, s): return f(N)"), "import absent\nf = 1"),
            SCORE_WITHOUT_RAMP,
            "No module named 'absent'",
        ),
        "unanswered": (
            set_answer(WRITTEN_QUESTION, "YOUR ANSWER HERE"),
            MAX_AUTO_SCORE,
            "Not answered",
        ),
        "erased": (set_answer(WRITTEN_QUESTION, " "), MAX_AUTO_SCORE, "Not answered"),
        "plot raises": (
            set_answer("spy_plot", "x = 1\nplt.spy(B)"),
            MAX_AUTO_SCORE,
            "NameError",
            "line 2",
        ),
        "no image": (set_answer("spy_plot", "print(1)"), MAX_AUTO_SCORE, "no image"),
        "cell above plot raises": (
            insert_cell(make_correct_notebook(), "plt.spyy", "spy_plot"),
            MAX_AUTO_SCORE,
            "spyy",
        ),
        "question split": (create_split_question(), MAX_AUTO_SCORE, "Not answered"),
        "plot has no output": (set_answer("spy_plot", "x = 1"), MAX_AUTO_SCORE, "shows nothing"),
    }


@pytest.fixture
def run_check(tmp_path, monkeypatch):
    """Return a function that checks a notebook, by default against the repository's releases."""
    monkeypatch.chdir(ROOT)

    def save_and_check(notebook, path=tmp_path / "submission.ipynb"):
        Path(path).write_bytes(serialize_notebook(notebook))
        return check_notebook(Path(path))

    return save_and_check


@pytest.mark.slow
def test_check_agrees_with_autograder(tmp_path, monkeypatch):
    course = CourseFixture(tmp_path)
    course.run("release", "1")
    (course.download_directory / "mine.py").write_text("x = 1")
    cases = create_cases(course.download_directory)
    paths = {name: course.submit(f"{name}.ipynb", case[0]) for name, case in cases.items()}
    rows = course.grade()
    monkeypatch.chdir(course.root)
    for name, (_, score, *messages) in cases.items():
        report = check_notebook(paths[name])
        report_text = str(report)
        assert rows[name]["score"] == str(score)
        assert f"{score} of {MAX_AUTO_SCORE}" in report_text
        assert bool(report.problems) == bool(messages), report_text
        for text in (report_text, html.unescape(course.read_feedback(name))):
            assert all(message in text for message in messages), text
            assert "Not attempted" not in text
        if messages:
            titles = re.findall(r"^(?:Exercise|Question|Plot) \w\. ", report_text, flags=re.M)
            assert len(titles) == 1
            assert len(report_text.splitlines()) < 12
            assert "checks.expect" not in report_text


def test_check_denies_local_file_without_sandbox(run_check, tmp_path, monkeypatch):
    configs = []
    execute_notebook = check.execute_notebook

    def record_config(notebook, config):
        configs.append(config)
        return execute_notebook(notebook, config)

    monkeypatch.setattr(check, "execute_notebook", record_config)
    (tmp_path / "mine.py").write_text("x = 1")

    report = run_check(prepend_to_answer(f"open(r'{tmp_path}/mine.py').read()"))

    assert [config.sandbox for config in configs] == [False]
    assert "cannot open mine.py" in str(report)
    assert str(report).startswith(
        f"1 problem found. Visible tests: {SCORE_WITHOUT_RAMP} of {MAX_AUTO_SCORE} points."
    )


def test_check_undeclared_import_is_reported(run_check):
    report = run_check(prepend_to_answer("import pytest, networkx, PIL, json"))
    assert report.status is ExitStatus.FAILURE
    assert re.findall(r"^import (\w+)", str(report), flags=re.M) == ["pytest"]


def test_check_hidden_only_test_is_unchecked(run_check, student_root):
    edit_notebook(f".handout/{ASSIGNMENT}", hide_test_cases)
    Path(ASSIGNMENT).write_bytes(serialize_notebook(make_incorrect_notebook()))
    main(["update"])

    report = check_notebook(Path(ASSIGNMENT))

    summary, details = str(report).split("\n\n")
    assert summary == (
        f"No problems found. Visible tests: {SCORE_WITHOUT_RAMP} of {SCORE_WITHOUT_RAMP} points. "
        f"Points not checked: {AUTO_POINTS[RAMP]}."
    )
    assert re.match(r"Exercise 4\..*\n +Not checked", details)
    assert report.status is ExitStatus.SUCCESS_WITH_NOTICE


def test_check_hidden_only_test_without_answer_is_not_attempted(run_check, student_root):
    release = edit_notebook(f".handout/{ASSIGNMENT}", hide_test_cases)
    notebook = set_answer(RAMP, find_cell(release, RAMP).source)
    Path(ASSIGNMENT).write_bytes(serialize_notebook(notebook))
    main(["update"])

    [problem] = check_notebook(Path(ASSIGNMENT)).problems

    assert re.match(r"Exercise 4\..*\n +Not attempted", problem)


def test_check_outdated_notebook_fails_until_updated(run_check, student_root):
    edit_notebook(f".handout/{ASSIGNMENT}", apply_correction)

    report = run_check(make_correct_notebook(), ASSIGNMENT)

    [problem] = report.problems
    assert "predates a correction in Exercise 4" in problem
    assert "Close it and run `fnlab update`" in problem
    assert main(["update"]) == 0
    assert check_notebook(Path(ASSIGNMENT)).status is ExitStatus.SUCCESS


def test_check_outdated_notebook_outside_course_must_be_moved(run_check, student_root, tmp_path):
    edit_notebook(f".handout/{ASSIGNMENT}", apply_correction)

    report = run_check(make_correct_notebook())

    assert f"move it into {student_root / 'assignments'} and run" in str(report)
    os.rename(tmp_path / "submission.ipynb", "assignments/submission.ipynb")
    assert main(["update"]) == 0
    assert check_notebook(Path("assignments/submission.ipynb")).status is ExitStatus.SUCCESS


def test_check_current_notebook_without_metadata_is_not_outdated(run_check):
    notebook = make_correct_notebook()
    del notebook.metadata["fnlab"]
    assert run_check(notebook).status is ExitStatus.SUCCESS


def test_check_capstone_without_saved_output_fails(run_check):
    notebook = make_submission(CAPSTONE)
    assert len(get_study_cells(notebook)) == 4
    assert str(run_check(notebook)).count("No output is saved") == 4


def test_check_capstone_with_saved_output_passes(run_check):
    notebook = make_submission(CAPSTONE)
    for cell in get_study_cells(notebook):
        cell.outputs = [new_output("stream", text="a result")]
    assert run_check(notebook).status is ExitStatus.SUCCESS


def test_check_capstone_with_saved_error_fails(run_check):
    notebook = make_submission(CAPSTONE)
    study_cells = get_study_cells(notebook)
    for cell in study_cells:
        cell.outputs = [new_output("stream", text="a result")]
    error = new_output("error", ename="KeyError", evalue="'label'")
    study_cells[0].outputs.append(error)
    added_cell = new_code_cell("x", outputs=[error])
    notebook.cells.insert(notebook.cells.index(study_cells[1]) + 1, added_cell)

    report = run_check(notebook)

    assert report.status is ExitStatus.FAILURE
    assert str(report).count("KeyError: 'label'") == 2
    assert "Step 2. Load" in str(report)
    assert "Step 3. Compare" in str(report)


def test_check_source_notebook_runs_hidden_tests(run_check):
    source = remove_slow_cells(read_source_notebook(UNITS[0]))
    assert run_check(source).status is ExitStatus.SUCCESS
    test = find_cell(source, f"{RAMP}_test")
    test.source = test.source.replace("    ### END", "    checks.expect(1, 2, 'x')\n    ### END")
    assert run_check(source).status is ExitStatus.FAILURE


def test_check_outside_course_accepts_split_cell(run_check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = split_cell(make_correct_notebook(), RAMP, "x = 1", CORRECT_RAMP_SOURCE)
    assert run_check(notebook).status is ExitStatus.SUCCESS


def test_check_outside_course_ignores_invalid_metadata(run_check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = make_correct_notebook()
    notebook.metadata.fnlab.update(timeout=[], notes=1)
    assert run_check(notebook).status is ExitStatus.SUCCESS


def test_check_outside_course_reports_unanswered_question(run_check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Question A" in str(run_check(set_answer(WRITTEN_QUESTION, "YOUR ANSWER HERE")))


@pytest.mark.parametrize("notebook, message", [(b"{", "truncated"), (new_notebook(), "no checks")])
def test_check_invalid_file_raises_user_error(run_check, notebook, message):
    with pytest.raises(UserError, match=message):
        run_check(notebook)


@pytest.mark.slow
def test_check_uses_configured_timeout(tmp_path):
    course = CourseFixture(tmp_path)
    course.configure("c.ExecuteApart.timeout = 4")
    course.run("release", "1")
    notebook = set_answer(RAMP, f"def {RAMP}(N, step):\n    while True: pass")

    assert course.run("check", course.submit("a.ipynb", notebook)) == 1

    assert "longer than 4 seconds" in course.output
    assert f"{SCORE_WITHOUT_RAMP} of" in course.output
