"""Delivering a release to a student as a zip, as a directory, and through git."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from nbformat.v4 import new_code_cell

from tests.course import UNITS, get_student_version_path, skip_unless
from tests.courseware.student.helpers import (
    ASSIGNMENT,
    CORRECTION,
    LESSON,
    apply_correction,
    create_instructor_course,
    edit_notebook,
    extract_bundle,
    fill_in_answers,
    get_student_work,
    read_notebook_text,
    read_student_work,
    release_bundle,
    run_fnlab,
)
from tests.grading.course_fixture import (
    MAX_AUTO_SCORE,
    UNIT,
    make_correct_notebook,
    serialize_notebook,
)

START_PAGE = "notebooks/00_start_here.ipynb"


@pytest.fixture
def course(tmp_path):
    return create_instructor_course(tmp_path)


def run_git(directory, *arguments, check=True):
    config = ["-c", "user.name=A", "-c", "user.email=a@example.edu", "-c", "pull.rebase=false"]
    command = ["git", *config, *arguments]
    return subprocess.run(command, cwd=directory, check=check, capture_output=True)


def test_bundle_is_self_contained_and_has_no_solutions(course, tmp_path):
    course.run("release")
    instructor_copy = get_student_version_path(UNIT, course.root)
    instructor_copy.write_bytes(serialize_notebook(make_correct_notebook()))

    root = extract_bundle(release_bundle(course, "1"), tmp_path)

    excluded = ("solutions", "tests", "gradebook.db", "assignments", "notebooks", "fnlab/grading")
    assert not any((root / name).exists() for name in excluded)
    assert run_fnlab(root, "update").returncode == 0
    notebooks = sorted(root.glob("[!.]*/**/*.ipynb"))
    assert notebooks == [root / ASSIGNMENT, root / START_PAGE, root / LESSON]
    assert not re.search("HIDDEN|SOLUTION|Marking scheme", read_notebook_text(root / ASSIGNMENT))
    pages = {path: path.read_text("utf-8") for path in root.rglob("*.md")}
    pages |= {path: read_notebook_text(path) for path in notebooks}
    link_targets = [
        path.parent / link
        for path in pages
        for link in re.findall(r"]\(([^:#)]+)[#)]", pages[path])
    ]
    assert len(link_targets) > 10
    assert [target for target in link_targets if not target.exists()] == []
    assert f"0 of {MAX_AUTO_SCORE}" in run_fnlab(root, "check", ASSIGNMENT).stdout


@pytest.mark.parametrize("unzip_manually", [True, False])
def test_update_newer_bundle_adds_corrections_and_units(course, tmp_path, unzip_manually):
    older = release_bundle(course, "1", name="older.zip")
    root = extract_bundle(older, tmp_path)
    run_fnlab(root, "update")
    answered = edit_notebook(root / ASSIGNMENT, fill_in_answers)
    edit_notebook(root / LESSON, lambda lesson: lesson.cells[0].update(source="My notes."))
    course.update_source(apply_correction)
    newer = release_bundle(course, "1", "2")

    if unzip_manually:
        process = run_fnlab(extract_bundle(newer, tmp_path), "update")
    else:
        process = run_fnlab(root, "update", newer)

    assert process.returncode == 0
    assert "corrected in Exercise 4" in process.stdout
    assert "is older" in run_fnlab(root, "update", older).stderr
    assert read_student_work(root / ASSIGNMENT) == get_student_work(answered)
    assert CORRECTION in read_notebook_text(root / ASSIGNMENT)
    assert "My notes." in read_notebook_text(root / LESSON)
    assert get_student_version_path(UNITS[1], root).exists()
    assert f"({UNITS[1]}.ipynb)" in read_notebook_text(root / START_PAGE)


@pytest.mark.parametrize("name", [f"fnlab-course/{ASSIGNMENT}", "fnlab-course/../x", "other/x"])
def test_update_zip_with_invalid_layout_is_refused(tmp_path, name):
    root = tmp_path / "student"
    (root / ".handout").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "course.zip", "w") as archive:
        archive.writestr("fnlab-course/.handout/a.txt", "")
        archive.writestr(name, "")

    process = run_fnlab(root, "update", tmp_path / "course.zip")

    assert process.returncode == 1
    assert "Nothing is changed" in process.stderr
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["course.zip"]


def test_update_new_requirement_is_installed(course, tmp_path, monkeypatch):
    skip_unless(importlib.util.find_spec("pip"), "pip")
    monkeypatch.delenv("UV", raising=False)
    dist_info = "novelty-1.dist-info"
    with zipfile.ZipFile(tmp_path / "novelty-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            f"{dist_info}/METADATA", "Metadata-Version: 2.1\nName: novelty\nVersion: 1\n"
        )
        wheel.writestr(f"{dist_info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{dist_info}/RECORD", "")
    project_file = course.root / "pyproject.toml"
    project = project_file.read_text()
    project_file.write_text(project.replace("dependencies = [", 'dependencies = ["novelty",', 1))
    root = extract_bundle(release_bundle(course, "1"), tmp_path)
    pip_variables = {
        "PIP_NO_INDEX": "1",
        "PIP_PREFIX": str(tmp_path / "site"),
        "PIP_FIND_LINKS": "",
    }
    environment = os.environ | pip_variables

    offline_process = run_fnlab(root, "update", env=environment)
    assert offline_process.returncode == 1
    assert "Go online" in offline_process.stdout
    assert (root / ASSIGNMENT).exists()

    environment["PIP_FIND_LINKS"] = str(tmp_path)
    assert run_fnlab(root, "update", env=environment).returncode == 0
    assert list((tmp_path / "site").rglob(dist_info))


def test_make_lab_reinstalls_when_pyproject_content_changes(course, tmp_path):
    skip_unless(shutil.which("make"), "make")
    root = extract_bundle(release_bundle(course, "1"), tmp_path)

    def get_make_commands():
        return subprocess.check_output(["make", "--dry-run", "lab"], cwd=root, text=True)

    (root / ".venv").mkdir()
    (root / re.search(r"touch (\S+)", get_make_commands())[1]).touch()
    assert "pip install" not in get_make_commands()
    assert "fnlab lab" in get_make_commands()

    with (root / "pyproject.toml").open("a") as project_file:
        project_file.write("# later")
    os.utime(project_file.name, (0, 0))
    assert "pip install" in get_make_commands()


def test_directory_bundle_second_release_replaces_only_bundle_files(course):
    directory = release_bundle(course, "1", "2", name="published")
    (directory / "LICENSE").write_text("ours")

    release_bundle(course, "1", name="published")

    assert (directory / "LICENSE").exists()
    assert (directory / ".binder/requirements.txt").exists()
    assert [path.name for path in directory.glob(".handout/assignments/*")] == [UNIT]


@pytest.mark.parametrize("name", [".", "docs"])
def test_directory_bundle_unrelated_directory_is_refused(course, name):
    assert course.run("release", "1", "--bundle", course.root / name) == 1
    assert "other files" in course.output


def test_directory_bundle_is_unchanged_in_git_after_release_and_update(course):
    skip_unless(shutil.which("git"), "git")
    directory = release_bundle(course, "1", name="published")
    run_git(directory, "init")
    run_git(directory, "add", ".")
    run_git(directory, "commit", "-m", "Release")

    release_bundle(course, "1", name="published")
    assert run_fnlab(directory, "update").returncode == 0

    assert run_git(directory, "status", "--short").stdout == b""


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.slow
def test_update_finishes_pull_blocked_by_student_edits(course, tmp_path, is_committed):
    skip_unless(shutil.which("git"), "git")

    def commit_release(*units):
        course.run("release", *units)
        run_git(course.root, "add", ".")
        run_git(course.root, "commit", "-m", "Release")

    run_git(course.root, "init")
    commit_release("1")
    clone = tmp_path / "clone"
    run_git(tmp_path, "clone", course.root, clone)
    assert "up to date" in run_fnlab(clone, "update").stdout
    assert not run_git(clone, "status", "--short").stdout
    answered = edit_notebook(clone / ASSIGNMENT, fill_in_answers)
    if is_committed:
        run_git(clone, "commit", "-am", "My work")
    else:
        edit_notebook(clone / LESSON, lambda lesson: lesson.cells.append(new_code_cell("n0te")))
    course.update_source(apply_correction)
    edit_notebook(course.root / LESSON, lambda lesson: lesson.cells[2].update(source="Better."))
    commit_release("1", "2")

    assert run_git(clone, "pull", check=False).returncode
    assert run_fnlab(clone, "update").returncode == 0

    assert read_student_work(clone / ASSIGNMENT) == get_student_work(answered)
    assert CORRECTION in read_notebook_text(clone / ASSIGNMENT)
    assert get_student_version_path(UNITS[1], clone).exists()
    if is_committed:
        run_git(clone, "commit", "-am", "Merge")
    else:
        released_text = read_notebook_text(course.root / LESSON)
        assert read_notebook_text(clone / LESSON) == f"{released_text}\nn0te"
    assert b"up to date" in run_git(clone, "pull").stdout


@pytest.mark.slow
def test_cli_works_unactivated_through_symlink_with_cp1252(course, tmp_path):
    skip_unless(sys.platform != "win32", "symbolic links without privileges")
    course_link = tmp_path / "a link"
    course_link.symlink_to(course.root)
    temporary_link = tmp_path / "temporary link"
    temporary_link.symlink_to(tmp_path)
    environment = os.environ | {
        "PATH": os.defpath,
        "PYTHONIOENCODING": "cp1252",
        "TMPDIR": str(temporary_link),
        "PWD": str(course_link),
    }
    course.submit("李明.ipynb", make_correct_notebook())
    arguments = ["grade", "1", course.download_directory, "--out", course_link / "grades"]

    process = run_fnlab(course_link, *arguments, env=environment)

    assert process.returncode == 0, process.stderr
    assert "\\u674e" in process.stdout
    assert "李明" in (course_link / "grades/grades.csv").read_text("utf-8-sig")
