"""What `fnlab release` writes to .handout/ and assignments/."""

import subprocess

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

from fnlab.cli import main
from fnlab.grading.course import Course
from fnlab.grading.release.assignment_generation import generate_assignment
from tests.course import ROOT, UNITS, copy_course, find_cell, get_student_version_path

UNIT = UNITS[0]
SOURCE_PATH = f"solutions/{UNIT}/{UNIT}.ipynb"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """The root of a course with one released unit, which is also the working directory."""
    course_root = copy_course(tmp_path / "my course", [UNIT])
    monkeypatch.chdir(course_root)
    assert main(["release"]) == 0
    return course_root


def edit_notebook(path, change):
    notebook = nbformat.read(path, 4)
    change(notebook)
    nbformat.write(notebook, path)


def add_due_date(notebook):
    notebook.cells[0].source += "\n\nDue on Friday."


def write_code_answer(path):
    edit_notebook(
        path, lambda notebook: find_cell(notebook, "describe_graph").update(source="x = 1")
    )


def write_text_answer(path):
    edit_notebook(
        path, lambda notebook: find_cell(notebook, "self_loops").update(source="They cancel.")
    )


def append_cell(path):
    edit_notebook(path, lambda notebook: notebook.cells.append(new_code_cell("notes = 1")))


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:500])


def replace_with_source_notebook(path):
    path.write_bytes((ROOT / SOURCE_PATH).read_bytes())


@pytest.mark.parametrize("unit", UNITS)
def test_generate_assignment_equals_committed_student_version(unit):
    generated = generate_assignment(Course.find(ROOT), unit).files[f"{unit}.ipynb"]
    released = get_student_version_path(unit, ROOT / ".handout").read_bytes()
    assert generated == released, "run `fnlab release`"
    working_path = get_student_version_path(unit)
    if generated != working_path.read_bytes():
        # In a student's clone the file has answers, and git's index has the released version.
        command = ["git", "show", f":{working_path.relative_to(ROOT).as_posix()}"]
        assert generated == subprocess.run(command, cwd=ROOT, capture_output=True).stdout


def test_release_replaces_student_version_that_was_only_executed(root):
    def add_outputs(notebook):
        notebook.cells[1].outputs = [new_output("stream", text="hello")]
        notebook.cells.append(new_code_cell(""))
        notebook.metadata.language_info = {"name": "python"}

    edit_notebook(get_student_version_path(UNIT, root), add_outputs)
    edit_notebook(root / SOURCE_PATH, add_due_date)
    assert main(["release", "1"]) == 0
    assert "Due on Friday" in get_student_version_path(UNIT, root).read_text("utf-8")


def test_nbgrader_generate_assignment_keeps_answers(root):
    path = get_student_version_path(UNIT, root)
    write_code_answer(path)
    expected = path.read_bytes()
    subprocess.run(["nbgrader", "generate_assignment", UNIT, "--force"], check=True)
    assert path.read_bytes() == expected


@pytest.mark.parametrize(
    "modify_file",
    [
        write_code_answer,
        write_text_answer,
        append_cell,
        truncate_file,
        replace_with_source_notebook,
    ],
)
def test_release_keeps_modified_student_version(root, modify_file, capsys):
    path = get_student_version_path(UNIT, root)
    modify_file(path)
    expected = path.read_bytes()
    edit_notebook(root / SOURCE_PATH, add_due_date)
    assert main(["release"]) == 1
    assert path.read_bytes() == expected
    assert "may contain answers" in capsys.readouterr().out


def test_release_keeps_other_files_in_assignments(root):
    path = get_student_version_path(UNIT, root).with_name("my notes.ipynb")
    path.write_text("mine")
    edit_notebook(root / SOURCE_PATH, add_due_date)
    assert main(["release"]) == 0
    assert path.read_text() == "mine"


def test_release_check_changes_nothing(root, capsys):
    assert main(["release", "--check"]) == 0
    edit_notebook(root / SOURCE_PATH, add_due_date)
    (root / "gradebook.db").unlink()
    assert main(["release", "--check"]) == 1
    assert "out of date" in capsys.readouterr().out
    assert "Due on Friday" not in get_student_version_path(UNIT, root).read_text("utf-8")
    assert not (root / "gradebook.db").exists()


def test_release_of_invalid_source_keeps_student_version(root, capsys):
    def remove_end_delimiter(notebook):
        cell = find_cell(notebook, "describe_graph")
        cell.source = cell.source.replace("### END SOLUTION", "")

    expected = get_student_version_path(UNIT, root).read_bytes()
    edit_notebook(root / SOURCE_PATH, remove_end_delimiter)
    assert main(["release"]) == 1
    assert "do not come in pairs" in capsys.readouterr().err
    assert get_student_version_path(UNIT, root).read_bytes() == expected


def test_release_from_subdirectory(root, monkeypatch):
    monkeypatch.chdir(root / "solutions")
    assert main(["release", f"{UNIT}/"]) == 0


def test_release_of_unknown_unit_lists_units(root, capsys):
    assert main(["release", "99"]) == 1
    assert f"Choose from {UNIT}" in capsys.readouterr().err


def test_release_outside_course(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["release"]) == 1
    assert "is not in the course" in capsys.readouterr().err


def test_release_in_student_copy(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".handout").mkdir()
    assert main(["release"]) == 1
    assert "no nbgrader_config.py" in capsys.readouterr().err
