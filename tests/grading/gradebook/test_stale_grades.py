"""A manual grade or comment counts only for the answer that it was given to."""

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell

from tests.course import find_cell, read_source_notebook
from tests.grading.course_fixture import (
    FAST_PROVIDED_SOURCE,
    MAX_AUTO_SCORE,
    RAMP,
    SCORE_WITHOUT_RAMP,
    UNIT,
    WRITTEN_QUESTION,
    insert_cell,
    make_correct_notebook,
    make_incorrect_notebook,
    set_answer,
)
from tests.grading.minimal_course import QUESTION, STUB_ANSWER, make_work

RAMP_TEST = f"{RAMP}_test"


def make_plot_with_helper(expression):
    """The plot is drawn by a helper function in a distant cell."""
    notebook = set_answer("spy_plot", "draw()")
    return insert_cell(notebook, f"draw = lambda: {expression}", "describe_graph")


def make_plot_with_helper_in_provided_cell(value):
    notebook = set_answer("spy_plot", "draw()")
    provided = next(cell for cell in notebook.cells if cell.source == FAST_PROVIDED_SOURCE)
    provided.source = f"draw = lambda: plt.plot([{value}])"
    return notebook


def make_answer_in_added_cell(text):
    notebook = set_answer(WRITTEN_QUESTION, STUB_ANSWER)
    notebook.cells.append(new_markdown_cell(text))
    return notebook


def replace_markdown(source, *replacements):
    for old, new in replacements:
        cell = next(c for c in source.cells if c.cell_type == "markdown" and old in c.source)
        cell.source = cell.source.replace(old, new)


def test_changed_answer_is_stale_until_graded_again(minimal):
    minimal.submit("a.ipynb", make_work(10, "Because."))
    minimal.grade()
    minimal.set_manual_score("a", 7, QUESTION)
    minimal.submit("a.ipynb", make_work(10, "Something else."))
    for option in ("--replace", "--force"):
        row = minimal.grade(option)["a"]
        assert (row["score"], row["notes"]) == ("10", "Question A has changed since it was graded")
    minimal.set_manual_score("a", 2, QUESTION)
    row = minimal.grade()["a"]
    assert (row["score"], row["notes"]) == ("12", "")


@pytest.mark.parametrize(
    "is_graded_again, expected", [(False, ("17", "graded")), (True, ("10", "to mark"))]
)
def test_reselected_answer_recovers_only_its_own_grade(minimal, is_graded_again, expected):
    minimal.submit("a.ipynb", make_work(10, "Because."))
    minimal.grade()
    minimal.set_manual_score("a", 7, QUESTION)
    minimal.grade(source=minimal.write_single_file("a.ipynb", make_work(10, "Something else.")))
    if is_graded_again:
        minimal.set_manual_score("a", 2, QUESTION)
    row = minimal.regrade("--select", 1)["a"]
    assert (row["score"], row["status"]) == expected


@pytest.mark.slow
def test_resubmission_flags_only_changed_answers(course):
    random_plot = set_answer("spy_plot", "import os; print(os.urandom(8))")
    # By student: the first notebook, the second notebook and the cells that become stale.
    cases = {
        "answer": (
            make_correct_notebook(),
            set_answer(WRITTEN_QUESTION, "Other."),
            {WRITTEN_QUESTION},
        ),
        "erased": (make_correct_notebook(), set_answer(WRITTEN_QUESTION, ""), {WRITTEN_QUESTION}),
        "added_cell": (
            *map(make_answer_in_added_cell, "AB"),
            {"frequency_order", WRITTEN_QUESTION},
        ),
        "helper": (
            *map(make_plot_with_helper, ["plt.plot([1])", "plt.plot([1, 3])"]),
            {"spy_plot"},
        ),
        "provided_cell": (
            *map(make_plot_with_helper_in_provided_cell, ["1", "1 / 0"]),
            {"spy_plot"},
        ),
        "commented": (make_correct_notebook(), make_incorrect_notebook(), {RAMP_TEST}),
        "overridden": (make_incorrect_notebook(), make_correct_notebook(), {RAMP_TEST}),
        "other_code": (make_incorrect_notebook(), make_correct_notebook(), set()),
        "random": (random_plot, random_plot, set()),
    }
    for student, (first, _, _) in cases.items():
        course.submit(f"{student}.ipynb", first)
    course.grade()
    for student in cases:
        course.set_full_manual_scores(student)
    course.set_manual_score("commented", None, RAMP_TEST, "Neat.")
    course.set_manual_score("overridden", 5, RAMP_TEST)
    assert {row["status"] for row in course.grade().values()} == {"graded"}

    for student, (_, second, _) in cases.items():
        course.submit(f"{student}.ipynb", second)
    for _ in range(2):  # executing again must not clear a flag
        rows = course.grade("--replace", "--force")
        for student, (_, _, stale_ids) in cases.items():
            assert course.get_ungraded_cells(student) == stale_ids, student
            assert rows[student]["status"] == ("to mark" if stale_ids else "graded")
    assert "Question A has changed since it was graded" in rows["answer"]["notes"]
    assert "Neat." not in course.read_feedback("commented")
    assert "changed since" not in course.read_feedback("answer")
    course.set_manual_score("commented", None, RAMP_TEST, "Not so neat.")
    assert course.grade()["commented"]["score"] == str(100 - MAX_AUTO_SCORE + SCORE_WITHOUT_RAMP)


def test_reworded_source_keeps_grades_and_changed_points_flag_them(course):
    def change_wording(source):
        replace_markdown(
            source, ("Do self-loops matter?", "Loops"), ("Work a graph", "Try a graph")
        )
        cell = find_cell(source, RAMP)
        cell.source = cell.source.replace(">= 3", "> 2")

    def change_points(source):
        replace_markdown(
            source, ("Loops (12", "Loops (14"), ("100 points", "102 points"), ("30 for", "32 for")
        )
        find_cell(source, WRITTEN_QUESTION).metadata.nbgrader.points = 14

    course.submit("a.ipynb", make_correct_notebook())
    course.grade()
    course.set_full_manual_scores("a")
    course.update_source(change_wording)
    assert course.grade()["a"]["status"] == "graded"
    autograded = nbformat.read(course.get_autograded_path("a"), 4)
    assert len(autograded.cells) == len(make_correct_notebook().cells)
    course.update_source(change_points)
    assert course.grade()["a"]["status"] == "to mark"
    assert course.get_ungraded_cells("a") == {WRITTEN_QUESTION}


def test_withdrawn_exercise_is_restored_with_its_grades(course):
    def remove_exercises(source):
        for grade_id, cell_count in ((WRITTEN_QUESTION, 2), (RAMP, 3)):
            start = source.cells.index(find_cell(source, grade_id)) - 1
            del source.cells[start : start + cell_count]
        replace_markdown(source, ("100 points: 70", "80 points: 62"), ("30 for", "18 for"))

    course.submit("a.ipynb", insert_cell(make_correct_notebook(), "value = 1", "p_laplacian"))
    course.grade()
    course.set_full_manual_scores("a")
    course.set_manual_score("a", 11, WRITTEN_QUESTION, "Clear.")
    course.update_source(remove_exercises)
    assert course.run("release", "1") == 0
    row = course.grade()["a"]
    assert (row["score"], row["max_score"], row["status"]) == ("80", "80", "graded")
    assert "Question A" not in course.read_feedback("a")
    with course.open_gradebook() as gradebook:
        assert gradebook.find_submission(UNIT, "a").score == 80

    course.update_source(lambda source: source.update(cells=read_source_notebook(UNIT).cells))
    assert course.grade()["a"]["status"] == "graded"
    with course.open_gradebook() as gradebook:
        assert gradebook.find_submission(UNIT, "a").score == 99
        assert gradebook.find_comment(WRITTEN_QUESTION, UNIT, UNIT, "a").manual_comment == "Clear."
