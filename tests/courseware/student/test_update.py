"""`fnlab update` applies corrections to working copies, and never loses a student's work."""

import json
import os
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fnlab.cli import main
from fnlab.courseware.notebook.cells import get_grade_id, read_notebook
from fnlab.courseware.notebook.reconstruction import reconstruct_notebook
from fnlab.courseware.student.exit_status import DETAILED_STATUS_VARIABLE, ExitStatus
from tests.course import UNITS, find_cell, get_student_version_path
from tests.courseware.student.helpers import (
    ASSIGNMENT,
    CORRECTION,
    LESSON,
    apply_correction,
    edit_notebook,
    fill_in_answers,
    get_cell_index,
    get_student_work,
    read_notebook_text,
    read_sources,
    read_student_work,
)
from tests.grading.course_fixture import RAMP, UNIT, WRITTEN_QUESTION

pytestmark = pytest.mark.usefixtures("student_root")

RELEASED_ASSIGNMENT = f".handout/{ASSIGNMENT}"
RELEASED_LESSON = f".handout/{LESSON}"
RENAMED_ASSIGNMENT = f"assignments/{UNIT}/quill_hw1.ipynb"


def delete_written_question(notebook):
    index = get_cell_index(notebook, WRITTEN_QUESTION)
    del notebook.cells[index - 1 : index + 1]


def test_update_correction_keeps_answers_and_added_cells(capsys):
    answered = edit_notebook(ASSIGNMENT, fill_in_answers)
    old_content = Path(ASSIGNMENT).read_bytes()
    release = edit_notebook(RELEASED_ASSIGNMENT, apply_correction)

    assert main(["update"]) == 0

    output = capsys.readouterr().out
    assert "corrected in Exercise 4; your work is kept; read the notice" in output
    updated = nbformat.read(ASSIGNMENT, 4)
    nbformat.validate(updated)
    assert get_student_work(updated) == get_student_work(answered)
    assert len(updated.cells) == len(release.cells) + 3
    text = read_notebook_text(ASSIGNMENT)
    assert all(expected in text for expected in (CORRECTION, "That is a line", "N > 2"))
    assert "That is a path" not in text
    assert text.count("## Exercise 4") == 1
    [backup] = Path().glob(f"backups/*/{ASSIGNMENT}")
    assert backup.read_bytes() == old_content
    assert backup.parents[2].name in output


def test_update_second_run_changes_nothing(capsys):
    edit_notebook(ASSIGNMENT, fill_in_answers)
    edit_notebook(RELEASED_ASSIGNMENT, apply_correction)
    main(["update"])
    content = Path(ASSIGNMENT).read_bytes()

    assert main(["update"]) == 0

    assert "up to date" in capsys.readouterr().out
    assert Path(ASSIGNMENT).read_bytes() == content
    assert len(os.listdir("backups")) == 1


def test_update_detailed_exit_status_reports_replaced_files(monkeypatch):
    monkeypatch.setenv(DETAILED_STATUS_VARIABLE, "1")
    edit_notebook(RELEASED_ASSIGNMENT, apply_correction)
    assert main(["update"]) == ExitStatus.SUCCESS_WITH_NOTICE
    assert main(["update"]) == ExitStatus.SUCCESS


def test_update_withdrawn_question_keeps_only_its_answer(capsys):
    def replace_question(release):
        index = get_cell_index(release, WRITTEN_QUESTION)
        new_cells = [new_markdown_cell("## Question Z. New"), new_code_cell("z")]
        release.cells[index - 1 : index + 1] = new_cells

    edit_notebook(ASSIGNMENT, fill_in_answers)
    edit_notebook(RELEASED_ASSIGNMENT, replace_question)

    assert main(["update"]) == 0

    assert "is withdrawn" in capsys.readouterr().out
    text = read_notebook_text(ASSIGNMENT)
    assert "Question Z" in text
    assert "Question A" not in text
    assert "sketch.png" in text
    assert WRITTEN_QUESTION not in map(get_grade_id, nbformat.read(ASSIGNMENT, 4).cells)


def test_update_lesson_keeps_edited_cells():
    def add_notes(lesson):
        lesson.cells[1].source += "\nmine = 1"
        lesson.cells[2].source += "\n\nMy note."

    def correct_lesson(lesson):
        lesson.cells[2].source = "A better paragraph."
        lesson.cells[4].source = "Another."

    edited = edit_notebook(LESSON, add_notes).cells
    released = edit_notebook(RELEASED_LESSON, correct_lesson).cells

    assert main(["update"]) == 0

    expected = [released[0], edited[1], released[2], edited[2], *released[3:]]
    assert read_sources(LESSON) == [cell.source for cell in expected]


@pytest.mark.parametrize(
    "corrupt",
    [lambda content: content[:900], lambda _: b"", lambda content: b"<<<<<<< HEAD\n" + content],
)
def test_update_corrupt_notebook_is_skipped(student_root, capsys, corrupt):
    content = corrupt(Path(ASSIGNMENT).read_bytes())
    Path(ASSIGNMENT).write_bytes(content)
    edit_notebook(RELEASED_ASSIGNMENT, apply_correction)
    get_student_version_path(UNITS[1], student_root).unlink()

    assert main(["update"]) == 1

    assert "not updated" in capsys.readouterr().out
    assert Path(ASSIGNMENT).read_bytes() == content
    assert get_student_version_path(UNITS[1], student_root).exists()


def test_update_renamed_corrupt_notebook_gets_fresh_copy():
    content = Path(ASSIGNMENT).read_bytes()
    Path(ASSIGNMENT).write_bytes(content[:900])
    os.rename(ASSIGNMENT, RENAMED_ASSIGNMENT)

    assert main(["update"]) == 0

    assert Path(ASSIGNMENT).read_bytes() == content
    assert Path(RENAMED_ASSIGNMENT).read_bytes() == content[:900]


@pytest.mark.parametrize("function_name", ["fsync", "replace"])
@pytest.mark.parametrize("successful_call_count", [0, 1, 2, 3])
@pytest.mark.parametrize("error_type", [KeyboardInterrupt, OSError])
def test_update_interrupted_write_loses_nothing(
    monkeypatch, function_name, successful_call_count, error_type
):
    expected_work = get_student_work(edit_notebook(ASSIGNMENT, fill_in_answers))
    edit_notebook(RELEASED_ASSIGNMENT, apply_correction)
    edit_notebook(RELEASED_LESSON, lambda lesson: lesson.cells.pop())
    remaining_calls = iter(range(successful_call_count))
    original_function = getattr(os, function_name)

    def call_or_raise(*arguments):
        if next(remaining_calls, None) is None:
            raise error_type
        return original_function(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, function_name, call_or_raise)
        assert main(["update"]) != 0
    assert read_student_work(ASSIGNMENT) == expected_work

    assert main(["update"]) == 0
    assert read_student_work(ASSIGNMENT) == expected_work
    assert CORRECTION in read_notebook_text(ASSIGNMENT)
    assert not list(Path().rglob("*.part"))


def test_update_support_file_is_replaced_only_by_new_release():
    working_copy = Path(f"assignments/{UNIT}/table.csv")
    released_file = ".handout" / working_copy
    released_file.write_text("first")
    assert main(["update"]) == 0
    assert working_copy.read_text() == "first"

    working_copy.write_text("edited")
    assert main(["update"]) == 0
    assert working_copy.read_text() == "edited"

    released_file.write_text("second")
    assert main(["update"]) == 0
    assert working_copy.read_text() == "second"
    assert [path.read_text() for path in Path().glob("backups/**/table.csv")] == ["edited"]


def test_update_notice_is_excluded_from_reconstruction():
    edit_notebook(ASSIGNMENT, fill_in_answers)
    release = edit_notebook(RELEASED_ASSIGNMENT, apply_correction)
    main(["update"])

    notebook = reconstruct_notebook(read_notebook(Path(ASSIGNMENT).read_bytes()), release)

    assert len(notebook.cells) == len(release.cells) + 2
    assert find_cell(notebook, RAMP)


def test_update_without_cell_ids_keeps_answer_below_question():
    def reword_question(release):
        release.cells[get_cell_index(release, WRITTEN_QUESTION) - 1].source += " Be brief."

    answered = edit_notebook(ASSIGNMENT, fill_in_answers)
    cells = [{"cell_type": cell.cell_type, "source": cell.source} for cell in answered.cells]
    Path(ASSIGNMENT).write_text(json.dumps({"cells": cells, "metadata": answered.metadata}))
    edit_notebook(RELEASED_ASSIGNMENT, reword_question)

    assert main(["update"]) == 0

    assert "sketch.png" in find_cell(nbformat.read(ASSIGNMENT, 4), WRITTEN_QUESTION).source


@pytest.mark.parametrize("new_name", [RENAMED_ASSIGNMENT, "assignments/hw1.ipynb", "hw1.ipynb"])
def test_update_renamed_notebook_is_corrected_and_not_recreated(capsys, new_name):
    answered = edit_notebook(ASSIGNMENT, fill_in_answers)
    os.rename(ASSIGNMENT, new_name)
    edit_notebook(RELEASED_ASSIGNMENT, apply_correction)

    assert main(["update"]) == 0

    assert f"{new_name}: corrected in Exercise 4" in capsys.readouterr().out
    assert CORRECTION in read_notebook_text(new_name)
    assert read_student_work(new_name) == get_student_work(answered)
    assert not Path(ASSIGNMENT).exists()


def test_update_renamed_lesson_is_corrected():
    os.rename(LESSON, "notebooks/my_notes.ipynb")
    edit_notebook(RELEASED_LESSON, lambda lesson: lesson.cells[2].update(source="Better."))

    assert main(["update"]) == 0

    assert read_sources("notebooks/my_notes.ipynb") == read_sources(RELEASED_LESSON)
    assert not Path(LESSON).exists()


def test_update_notebook_moved_to_backups_gets_fresh_copy(capsys):
    answered = edit_notebook(ASSIGNMENT, fill_in_answers)
    os.rename(ASSIGNMENT, RENAMED_ASSIGNMENT)
    assert main(["update"]) == 0
    assert "For a fresh copy, move that into backups/" in capsys.readouterr().out

    os.rename(RENAMED_ASSIGNMENT, "backups/quill_hw1.ipynb")
    assert main(["update"]) == 0

    assert read_sources(ASSIGNMENT) == read_sources(RELEASED_ASSIGNMENT)
    assert read_student_work("backups/quill_hw1.ipynb") == get_student_work(answered)


def test_update_copy_with_existing_original_is_corrected():
    shutil.copy(ASSIGNMENT, RENAMED_ASSIGNMENT)
    answered = edit_notebook(RENAMED_ASSIGNMENT, fill_in_answers)
    edit_notebook(RELEASED_ASSIGNMENT, apply_correction)

    assert main(["update"]) == 0

    assert CORRECTION in read_notebook_text(RENAMED_ASSIGNMENT)
    assert read_student_work(RENAMED_ASSIGNMENT) == get_student_work(answered)
    assert read_sources(ASSIGNMENT) == read_sources(RELEASED_ASSIGNMENT)


def test_update_unrelated_notebook_is_unchanged():
    cells = [new_code_cell(f"def {name}(): pass") for name in (RAMP, "describe_graph", "f")]
    nbformat.write(new_notebook(cells=cells), RENAMED_ASSIGNMENT)
    content = Path(RENAMED_ASSIGNMENT).read_bytes()
    Path(ASSIGNMENT).unlink()

    assert main(["update"]) == 0

    assert Path(RENAMED_ASSIGNMENT).read_bytes() == content
    assert Path(ASSIGNMENT).exists()


def test_update_deleted_question_is_restored(capsys):
    expected = edit_notebook(ASSIGNMENT, fill_in_answers)
    find_cell(expected, WRITTEN_QUESTION).source = "YOUR ANSWER HERE"
    edit_notebook(ASSIGNMENT, delete_written_question)

    assert main(["update"]) == 0

    assert "deleted cells are restored in Question A" in capsys.readouterr().out
    assert read_sources(ASSIGNMENT) == [cell.source for cell in expected.cells]


def test_update_erased_question_text_is_restored():
    def erase_question(notebook):
        notebook.cells[get_cell_index(notebook, WRITTEN_QUESTION) - 1].source = ""

    expected = edit_notebook(ASSIGNMENT, fill_in_answers)
    edit_notebook(ASSIGNMENT, erase_question)

    assert main(["update"]) == 0

    assert read_sources(ASSIGNMENT) == [cell.source for cell in expected.cells]


def test_update_deleted_cells_of_lesson_and_draft_stay_deleted(capsys):
    shutil.copy(ASSIGNMENT, RENAMED_ASSIGNMENT)
    edit_notebook(RENAMED_ASSIGNMENT, delete_written_question)
    edit_notebook(LESSON, lambda lesson: lesson.cells.pop())

    assert main(["update"]) == 0

    assert "up to date" in capsys.readouterr().out
    assert not Path("backups").exists()
