import errno
import itertools
import os

import pytest

from fnlab.courseware.errors import UserError
from fnlab.grading.reports.output_directory import MANIFEST_FILE, write_reports
from tests.grading.minimal_course import OTHER_UNIT, UNIT, make_work

OLD_FILES = {
    "grades.csv": b"old",
    "upload.csv": b"old",
    "feedback/a.html": b"a",
    "feedback/b.html": b"b",
}
NEW_FILES = {"grades.csv": b"new", "feedback/a.html": b"new a", "feedback/c.html": b"c"}


def read_files(directory):
    paths = [path for path in directory.rglob("*") if path.is_file() and path.name != MANIFEST_FILE]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def read_backups(directory):
    [backup_directory] = directory.glob("backups/*")
    return read_files(backup_directory)


def test_write_reports_replaces_unedited_reports(tmp_path):
    write_reports(tmp_path, UNIT, OLD_FILES)
    write_reports(tmp_path, UNIT, NEW_FILES)
    assert read_files(tmp_path) == NEW_FILES


@pytest.mark.parametrize("function_name, call_count", [("fsync", 4), ("replace", 13)])
def test_write_reports_changes_nothing_after_failure(
    tmp_path, monkeypatch, function_name, call_count
):
    """A full disk fails a write, and on Windows a file that is open in Excel cannot be renamed."""
    write_reports(tmp_path, UNIT, OLD_FILES)
    function = getattr(os, function_name)
    for failing_index in range(call_count):
        indices = itertools.count()

        def fail_once(*arguments, indices=indices, failing_index=failing_index):
            if next(indices) == failing_index:
                raise OSError(errno.ENOSPC, "No space left")
            return function(*arguments)

        with monkeypatch.context() as patch, pytest.raises(UserError, match="still the old"):
            patch.setattr(os, function_name, fail_once)
            write_reports(tmp_path, UNIT, NEW_FILES)
        assert read_files(tmp_path) == OLD_FILES


def test_write_reports_keeps_instructors_own_files(tmp_path):
    write_reports(tmp_path, UNIT, OLD_FILES)
    own_files = {"feedback/general.html": b"To all", "notes.txt": b"Notes"}
    for name, content in own_files.items():
        (tmp_path / name).write_bytes(content)
    write_reports(tmp_path, UNIT, NEW_FILES)
    assert read_files(tmp_path) == NEW_FILES | own_files


@pytest.mark.parametrize("name", OLD_FILES)
def test_write_reports_backs_up_edited_report(tmp_path, name):
    write_reports(tmp_path, UNIT, OLD_FILES)
    (tmp_path / name).write_bytes(b"edited")
    write_reports(tmp_path, UNIT, NEW_FILES)
    assert read_backups(tmp_path) == {name: b"edited"}


def test_write_reports_backs_up_files_without_manifest(tmp_path):
    (tmp_path / "upload.csv").write_bytes(b"unknown")
    write_reports(tmp_path, UNIT, NEW_FILES)
    assert read_backups(tmp_path) == {"upload.csv": b"unknown"}


@pytest.mark.parametrize("has_manifest", [True, False])
def test_grade_continues_after_excel_saves_table_as_cp1252(minimal, has_manifest):
    minimal.submit("Éa.ipynb", make_work(10))
    minimal.grade()
    path = minimal.output_directory / "grades.csv"
    edited = path.read_text("utf-8-sig").replace(",10,", ",99,").encode("cp1252")
    path.write_bytes(edited)
    if not has_manifest:
        (minimal.output_directory / MANIFEST_FILE).unlink()
    assert minimal.grade()["Éa"]["score"] == "10" and "changes no grade" in minimal.output
    assert read_backups(minimal.output_directory) == {"grades.csv": edited}


def test_grade_refuses_other_units_output_directory(minimal):
    minimal.submit("a.ipynb", make_work(10))
    rows = minimal.grade()
    minimal.unit = OTHER_UNIT
    minimal.submit("a.ipynb", make_work(20, unit=OTHER_UNIT))
    assert minimal.grade() == rows and f"has the reports of {UNIT}" in minimal.output


def test_grade_refuses_output_directory_inside_submissions(minimal):
    minimal.submit("a.ipynb", make_work(10))
    minimal.output_directory = minimal.download_directory / "reports"
    assert minimal.grade() is None and "must not change" in minimal.output
