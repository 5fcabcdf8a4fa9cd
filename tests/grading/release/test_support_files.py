"""Only declared files are released, by every command."""

import json
import re
import shutil
import subprocess
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fnlab.courseware.errors import UserError
from fnlab.courseware.paths import read_directory
from fnlab.grading.course import Course
from fnlab.grading.release.student_versions import clean_release_directory
from tests.course import ROOT, find_cell, skip
from tests.grading.course_fixture import MAX_AUTO_SCORE, RAMP, UNIT, make_correct_notebook

DECLARED = ["data/table.csv", "tutorial.ipynb"]
UNDECLARED = ["Untitled.ipynb", "solutions_for_TAs.pdf", f"{UNIT}-Copy1.ipynb", "data/key.csv"]
RELEASED = {f"{UNIT}.ipynb", *DECLARED}
SOURCE_CONTENT = (ROOT / "solutions" / UNIT / f"{UNIT}.ipynb").read_bytes()


def write_file(course, name, content=b"1", directory="solutions"):
    path = course.root / directory / UNIT / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def declare_files(course, names):
    course.update_source(lambda notebook: notebook.metadata.update(fnlab={"files": names}))


def list_files(course, directory=".handout/assignments"):
    return set(read_directory(course.root / directory / UNIT))


def list_zip_directory(path, prefix):
    with zipfile.ZipFile(path) as archive:
        return {name.removeprefix(prefix) for name in archive.namelist() if name.startswith(prefix)}


def read_support_files(course):
    return Course.find(course.root).read_support_files(UNIT)


def run_generate_assignment(course, *options):
    command = ["nbgrader", "generate_assignment", UNIT, "--force", *options]
    return subprocess.run(command, cwd=course.root, capture_output=True, text=True)


def assert_files_reported(output):
    output = output.replace("\\", "/")
    for name in DECLARED:
        assert name in output
    for name in UNDECLARED:
        assert f"{name}: not released" in output
    assert '"fnlab": {"files":' in output


@pytest.fixture
def populated_course(course):
    """A course with declared and undeclared files beside the source notebook."""
    write_file(course, "data/table.csv")
    write_file(course, "tutorial.ipynb", nbformat.writes(new_notebook()).encode())
    for name in UNDECLARED:
        write_file(course, name, SOURCE_CONTENT)
    declare_files(course, DECLARED)
    for name in ("pyproject.toml", "Makefile"):
        shutil.copy(ROOT / name, course.root)
    return course


def test_release_writes_only_declared_files(populated_course):
    assert populated_course.run("release", "1") == 0
    assert list_files(populated_course) == RELEASED
    assert list_files(populated_course, "assignments") == RELEASED
    assert_files_reported(populated_course.output)


def test_bundle_has_only_declared_files(populated_course, tmp_path):
    write_file(populated_course, "stale.pdf", directory=".handout/assignments")
    assert populated_course.run("release", "1", "--bundle", tmp_path / "1.zip") == 0
    prefix = f"fnlab-course/.handout/assignments/{UNIT}/"
    assert list_zip_directory(tmp_path / "1.zip", prefix) == RELEASED
    assert_files_reported(populated_course.output)


def test_autograder_has_only_declared_files(populated_course, tmp_path):
    assert populated_course.run("release", "1", "--gradescope", tmp_path / "1.zip") == 0
    assert list_zip_directory(tmp_path / "1.zip", "files/") == set(DECLARED)
    assert_files_reported(populated_course.output)


def test_nbgrader_generate_assignment_writes_only_declared_files(populated_course):
    process = run_generate_assignment(populated_course)
    assert process.returncode == 0, process.stderr
    assert list_files(populated_course) == RELEASED
    assert_files_reported(process.stderr)
    with populated_course.open_gradebook() as gradebook:
        assert [notebook.name for notebook in gradebook.find_assignment(UNIT).notebooks] == [UNIT]


def test_nbgrader_generate_assignment_to_assignments_keeps_user_files(populated_course):
    populated_course.configure('c.CourseDirectory.release_directory = "assignments"')
    write_file(populated_course, "Untitled.ipynb", SOURCE_CONTENT, directory="assignments")
    assert run_generate_assignment(populated_course, "--notebook", UNIT).returncode == 0
    assert list_files(populated_course, "assignments") == RELEASED | {"Untitled.ipynb"}


def test_nbgrader_generate_assignment_with_invalid_declaration_changes_nothing(course):
    write_file(course, f"{UNIT}.ipynb", directory=".handout/assignments")
    declare_files(course, ["missing.csv"])
    process = run_generate_assignment(course)
    assert process.returncode == 1
    assert "'missing.csv', which is not a file" in process.stderr
    assert list_files(course) == {f"{UNIT}.ipynb"}


def test_release_removes_stale_files_from_handout_only(course):
    for directory in (".handout/assignments", "assignments"):
        write_file(course, "keys/stale.pdf", directory=directory)
    assert course.run("release", "1", "--check") == 1
    assert "keys/stale.pdf" in list_files(course)
    assert course.run("release", "1") == 0
    assert "stale.pdf: removed" in course.output
    assert not (course.root / ".handout/assignments" / UNIT / "keys").exists()
    assert "keys/stale.pdf" in list_files(course, "assignments")


def test_clean_release_directory_keeps_only_declared_files(populated_course):
    for name in (*RELEASED, *UNDECLARED):
        write_file(populated_course, name, directory=".handout/assignments")
    clean_release_directory(Course.find(populated_course.root), UNIT)
    assert list_files(populated_course) == RELEASED


def test_release_updates_unmodified_support_file(populated_course):
    for directory in (".handout/assignments", "assignments"):
        path = write_file(populated_course, "data/table.csv", b"old", directory)
    assert populated_course.run("release", "1") == 0
    assert path.read_bytes() == b"1"


def test_release_keeps_modified_support_file(populated_course):
    path = write_file(populated_course, "data/table.csv", b"mine", "assignments")
    assert populated_course.run("release", "1") == 1
    assert path.read_bytes() == b"mine"


@pytest.mark.parametrize(
    "names, expected",
    [
        (["missing.csv"], "is not a file"),
        (["data"], "is not a file"),
        (["data/*.csv"], "is not a file"),
        (["../../nbgrader_config.py"], "is not a relative path"),
        (["..\\..\\nbgrader_config.py"], "is not a relative path"),
        (["/table.csv"], "is not a relative path"),
        (["C:/table.csv"], "is not a relative path"),
        ([".table.csv"], "is a hidden file"),
        ([f"{UNIT}.ipynb"], "named like a copy"),
        ([f"{UNIT}.pdf"], "named like a copy"),
        (["answers.html"], "contains solutions"),
        (["essay.ipynb"], "contains solutions"),
        (["broken.ipynb"], "Cannot read"),
        ("data/table.csv", "Expected a list"),
        ([1], "Expected a list"),
    ],
)
def test_read_support_files_rejects_invalid_declaration(course, names, expected):
    for name in ("data/table.csv", ".table.csv", f"{UNIT}.pdf", "broken.ipynb"):
        write_file(course, name)
    write_file(course, "answers.html", SOURCE_CONTENT)
    answer = new_markdown_cell("They cancel.", metadata={"nbgrader": {"solution": True}})
    write_file(course, "essay.ipynb", nbformat.writes(new_notebook(cells=[answer])).encode())
    declare_files(course, names)
    with pytest.raises(UserError, match=expected):
        read_support_files(course)


@pytest.mark.parametrize(
    "link, target, name",
    [("link.py", "nbgrader_config.py", "link.py"), ("link", ".", "link/nbgrader_config.py")],
)
def test_read_support_files_rejects_link_out_of_directory(course, link, target, name):
    try:
        (course.root / "solutions" / UNIT / link).symlink_to(course.root / target)
    except OSError:
        skip("needs permission to create symbolic links")
    declare_files(course, [name])
    with pytest.raises(UserError, match="is a link out of"):
        read_support_files(course)


def test_read_support_files_without_declaration_omits_unreferenced_files(course):
    for name in (*UNDECLARED, "notes.txt", ".DS_Store"):
        write_file(course, name)
    assert read_support_files(course) == {}


@pytest.mark.parametrize(
    "name, cell",
    [
        ("table.csv", new_markdown_cell("Plot table.csv.")),
        ("week1.csv", new_code_cell('open(f"week{number}.csv")')),
        ("images/a.png", new_code_cell('os.listdir("images")')),
        ("helpers.py", new_code_cell("from helpers import load")),
    ],
)
def test_read_support_files_without_declaration_rejects_referenced_file(course, name, cell):
    write_file(course, name)
    course.update_source(lambda notebook: notebook.cells.append(cell))
    with pytest.raises(UserError, match=f"appears to use {name}"):
        read_support_files(course)


def read_table_in_test(notebook):
    test_cell = find_cell(notebook, f"{RAMP}_test")
    test_cell.source = f'assert open("table.csv").read() == "1"\n{test_cell.source}'


def test_grade_with_undeclared_data_file_fails_until_message_is_followed(course):
    write_file(course, "table.csv")
    course.update_source(read_table_in_test)
    course.submit("a.ipynb", make_correct_notebook())
    assert course.grade() is None
    declaration = json.loads(re.search(r'"fnlab": (\{.*?\})', course.output)[1])
    declare_files(course, declaration["files"])
    assert float(course.grade()["a"]["score"]) == MAX_AUTO_SCORE


def test_release_with_incomplete_declaration_names_declaration(course):
    write_file(course, "table.csv")
    course.update_source(read_table_in_test)
    declare_files(course, [])
    assert course.run("release", "1") == 1
    assert "table.csv" in course.output
    assert '"fnlab": {"files":' in course.output
