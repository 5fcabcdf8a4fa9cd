"""Students' course directories that earlier versions wrote are updated by a current bundle.

Each archive in tests/stored/ is that version's bundle of unit 1 with its fnlab package, without
docs/ and the lessons' outputs. `student_0.3.0.tar.xz` was written by commit e813fb7, and
`student_0.5.0.tar.xz` by commit 251d333 and its `fnlab update`. In both, the student has answered
exercise 4 and question A (with an attachment), and added two cells to the assignment (one with an
output) and one to the lesson.
"""

import tarfile

import nbformat
import pytest

from fnlab.courseware.notebook.cells import UPDATE_NOTICE_TAG
from tests.course import ROOT, UNITS, find_cell, get_student_version_path
from tests.courseware.student.helpers import (
    ASSIGNMENT,
    CORRECTION,
    LESSON,
    apply_correction,
    create_instructor_course,
    extract_bundle,
    read_notebook_text,
    read_sources,
    release_bundle,
    run_fnlab,
)
from tests.grading.course_fixture import AUTO_POINTS, MAX_AUTO_SCORE, RAMP, WRITTEN_QUESTION

ADDED_SOURCES = ["print(6 * 7)", "My closing note."]
OBSOLETE_PACKAGES = {"0.3.0": ["grading", "networks"], "0.5.0": ["running", "workspace"]}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    course = create_instructor_course(tmp_path_factory.mktemp("instructor"))
    course.update_source(apply_correction)
    return release_bundle(course, "1", "2")


def extract_stored_directory(version, directory):
    with tarfile.open(ROOT / f"tests/stored/student_{version}.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return directory / "fnlab-course"


def get_stored_work(notebook):
    cells = [find_cell(notebook, RAMP), find_cell(notebook, WRITTEN_QUESTION)]
    cells += [cell for cell in notebook.cells if cell.source in ADDED_SOURCES]
    return [(cell.source, cell.get("outputs"), cell.get("attachments")) for cell in cells]


# Version 0.3.0 has no `fnlab update`, so its students can only unzip the bundle.
@pytest.mark.parametrize(
    "version, unzip_manually", [("0.3.0", True), ("0.5.0", True), ("0.5.0", False)]
)
def test_update_stored_directory_keeps_all_work(bundle, tmp_path, version, unzip_manually):
    root = extract_stored_directory(version, tmp_path)
    expected_work = get_stored_work(nbformat.read(root / ASSIGNMENT, 4))
    assert len(expected_work) == 4

    if unzip_manually:
        process = run_fnlab(extract_bundle(bundle, tmp_path), "update")
    else:
        assert not (root / "fnlab/courseware").exists()
        process = run_fnlab(root, "update", bundle)

    assert process.returncode == 0, process.stdout + process.stderr
    updated = nbformat.read(root / ASSIGNMENT, 4)
    nbformat.validate(updated)
    assert get_stored_work(updated) == expected_work
    assert CORRECTION in read_notebook_text(root / ASSIGNMENT)
    notices = [cell for cell in updated.cells if UPDATE_NOTICE_TAG in cell.metadata.get("tags", [])]
    released_cell_count = len(read_sources(root / ".handout" / ASSIGNMENT))
    assert len(notices) == 1
    assert len(updated.cells) == released_cell_count + len(ADDED_SOURCES) + 1

    lesson_sources = read_sources(root / LESSON)
    lesson_sources.remove("My lesson note.")
    assert lesson_sources == read_sources(root / ".handout" / LESSON)
    assert get_student_version_path(UNITS[1], root).exists()
    for package in OBSOLETE_PACKAGES[version]:
        assert not (root / "fnlab" / package).exists()
        assert list(root.glob(f"backups/*/fnlab/{package}/__init__.py"))

    report = run_fnlab(root, "check", ASSIGNMENT).stdout
    assert f"{AUTO_POINTS[RAMP]} of {MAX_AUTO_SCORE} points" in report
    assert "predates" not in report
