"""Courses written by earlier releases open whole. tests/stored describes them."""

import csv
from datetime import datetime

import nbformat
import pytest

from fnlab.grading.gradebook import connection, migrations
from fnlab.grading.gradebook.schema import METADATA, SCHEMA_VERSION, Setting, write_setting
from tests.course import find_cell, read_source_notebook
from tests.grading.course_fixture import (
    MANUAL_POINTS,
    UNIT,
    WRITTEN_QUESTION,
    make_correct_notebook,
    serialize_notebook,
    set_answer,
)
from tests.grading.lms.mock_systems import (
    make_blackboard_files,
    make_brightspace_files,
    make_people,
    read_zip,
    write_zip,
)
from tests.grading.minimal_course import make_work
from tests.stored import extract_course

[MARA] = make_people(1)
TIME = datetime(2026, 3, 2, 14, 5)
VERSION_1_ROWS = [
    ("quillmara_4101", "95", "graded"),
    ("rowanted_4103", "70", "to mark"),
    ("sagebo_4104", "", "unreadable"),
    ("ли_4102", "96", "graded"),
]
VERSION_2_ROWS = [
    ("brüleéa_4103", "87", "graded"),
    ("nixtaloru_4105", "", "unreadable"),
    ("ovarntobin_4102", "90", "graded"),
    ("quillmara_4101", "87", "graded"),
    ("vandaskilse_4104", "78", "to mark"),
    ("zed", "90", "graded"),
]


def install_stored_course(course, release):
    """Replace the course's files, configuration included, by those that `release` wrote."""
    settings = (course.root / "nbgrader_config.py").read_text().splitlines()
    extract_course(release, course.root)
    course.configure("\n".join(line for line in settings if ".sandbox" in line))
    course.output_directory = course.root / "marks"


def use_current_source(course):
    course.update_source(lambda source: source.update(cells=read_source_notebook(UNIT).cells))


def summarize_rows(course):
    return [(name, row["score"], row["status"]) for name, row in course.read_grades().items()]


@pytest.mark.parametrize(
    "is_source_current, is_imported_again",
    [
        (False, False),
        pytest.param(False, True, marks=pytest.mark.slow),
        pytest.param(True, False, marks=pytest.mark.slow),
        pytest.param(True, True, marks=pytest.mark.slow),
    ],
)
def test_version_1_keeps_grades_and_comments(course, is_source_current, is_imported_again):
    install_stored_course(course, "0.3.0")
    if is_source_current:
        use_current_source(course)
    course.regrade(*([course.root / "inbox"] if is_imported_again else []))
    assert summarize_rows(course) == VERSION_1_ROWS
    assert course.read_grades()["ли_4102"]["notes"] == "late"
    assert all(text in course.read_feedback("quillmara_4101") for text in ("Clear.", "Neat."))
    assert course.get_ungraded_cells("rowanted_4103") == set(MANUAL_POINTS)
    with course.open_gradebook() as gradebook:
        assert gradebook.find_grade(WRITTEN_QUESTION, UNIT, UNIT, "rowanted_4103").manual_score == 7
        assert len(gradebook.students) == 4
    notebook = nbformat.read(course.get_autograded_path("quillmara_4101"), 4)
    assert len(notebook.cells) == len(make_correct_notebook().cells) + 1
    assert find_cell(notebook, WRITTEN_QUESTION).attachments


def test_version_2_keeps_grades_comments_and_flags(course):
    install_stored_course(course, "0.5.0")
    rows = course.regrade()
    assert summarize_rows(course) == VERSION_2_ROWS
    assert (rows["brüleéa_4103"]["notes"], rows["zed"]["notes"]) == ("late", "late by 1 d")
    assert "Partly right." in course.read_feedback("brüleéa_4103")
    assert course.get_ungraded_cells("vandaskilse_4104") == {WRITTEN_QUESTION}
    course.run("attempts", UNIT)
    assert course.output.count(" attempt ") == 8  # two students have an earlier one


@pytest.mark.slow
def test_version_2_keeps_selection_when_downloads_are_imported_again(course):
    install_stored_course(course, "0.5.0")
    downloads = course.root / "downloads"
    for name in ("second.zip", "first.zip"):
        course.grade(source=downloads / name)
        assert summarize_rows(course) == VERSION_2_ROWS
    resubmission = serialize_notebook(set_answer(WRITTEN_QUESTION, "Another answer."))
    files = {"quillmara_4101_9100_hw.ipynb": resubmission}
    rows = course.grade(source=write_zip(course.directory / "third.zip", files))
    assert (rows["quillmara_4101"]["score"], rows["quillmara_4101"]["status"]) == ("78", "to mark")


@pytest.mark.slow
def test_version_2_restores_withdrawn_grades_and_exports(course):
    install_stored_course(course, "0.5.0")
    use_current_source(course)
    course.regrade("--roster", course.root / "downloads" / "roster.csv")
    rows = csv.DictReader(course.read_upload().decode().splitlines())
    assert {row["ID"]: row["HW 1 (501)"] for row in rows} == {
        "4101": "90",
        "4102": "100",
        "4103": "97",
    }
    assert "Almost." in course.read_feedback("quillmara_4101")
    assert len(read_zip((course.output_directory / "feedback.zip").read_bytes())) == 3


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.3.0", "0.5.0"])
def test_stored_configuration_supports_plain_nbgrader(course, release):
    install_stored_course(course, release)
    course.regrade()
    path = course.root / "submitted" / "quillmara_4101" / UNIT / f"{UNIT}.ipynb"
    nbformat.write(set_answer(WRITTEN_QUESTION, "Another answer."), path)
    for command in ("autograde", "generate_feedback"):
        process = course.run_nbgrader(command, UNIT, "--student", "quillmara_4101", "--force")
        assert process.returncode == 0, process.stderr
    assert WRITTEN_QUESTION in course.get_ungraded_cells("quillmara_4101")


@pytest.mark.parametrize("release", ["0.3.0", "0.5.0"])
def test_stored_reports_are_not_overwritten_by_other_unit(course, release):
    install_stored_course(course, release)
    assert course.run("grade", "2", "--out", course.output_directory) == 1
    assert f"has the reports of {UNIT}" in course.output


def test_migration_runs_once(course, monkeypatch):
    install_stored_course(course, "0.5.0")
    assert course.run("attempts", UNIT) == 0 and "Migrating" in course.output
    monkeypatch.setattr(connection, "migrate_gradebook", None)
    assert course.run("attempts", UNIT) == 0 and "Migrating" not in course.output


def test_migration_after_interruption_duplicates_nothing(course, monkeypatch):
    install_stored_course(course, "0.5.0")
    migrate_accounts = migrations._migrate_accounts
    remaining_calls = iter(range(3))

    def interrupt_fourth_call(*arguments):
        if next(remaining_calls, None) is None:
            raise KeyboardInterrupt
        migrate_accounts(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(migrations, "_migrate_accounts", interrupt_fourth_call)
        assert course.run("attempts", UNIT) == 130
    course.run("attempts", UNIT)
    assert course.output.count(" attempt ") == 7  # the exchange's is imported when grading


def test_newer_schema_is_refused(minimal):
    minimal.run("attempts", minimal.unit)
    with minimal.open_gradebook() as gradebook:
        write_setting(gradebook, Setting.SCHEMA_VERSION, SCHEMA_VERSION + 1)
        gradebook.db.commit()
    assert minimal.run("attempts", minimal.unit) == 1 and "Upgrade fnlab" in minimal.output


@pytest.mark.parametrize(
    "stored_id, names",
    [
        ("Mara_Quill_812_bdfa1b47", ["Mara Quill_812_assignsubmission_file/a.ipynb"]),
        ("f56a049f", ["张.ipynb"]),
        ("CON", ["CON.ipynb"]),
        ("quillmara_4101", ["stonemara_4101_9_a.ipynb"]),
        ("4101_2581a607", ["stonemara_4101_9_a.ipynb"]),
        ("team3_103_9003_a", ["team3_103_9004_a.ipynb"]),
        ("anon_aB3x9_9001_a", ["anon_aB3x9_9001_a.ipynb"]),
        (
            "HW_u_0_attempt_2026-03-02-14-05-00_a",
            make_blackboard_files("HW", MARA, TIME, "a.ipynb", make_work(10)),
        ),
        (
            "4101_5_Mara_Quill_Mar_2_2026_205_PM_4fbaf3ec",
            make_brightspace_files(5, MARA, TIME, "a.ipynb", make_work(10)),
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # from nbgrader's add_submission
def test_version_1_student_id_is_found_again(minimal, stored_id, names):
    minimal.run("release", minimal.unit)
    with minimal.open_gradebook() as gradebook:
        gradebook.add_student(stored_id)
        gradebook.add_submission(minimal.unit, stored_id)
        METADATA.drop_all(gradebook.engine)
    files = names if isinstance(names, dict) else dict.fromkeys(names, make_work(10))
    rows = minimal.grade(source=write_zip(minimal.directory / "download.zip", files))
    assert [(row["id"], row["score"]) for row in rows.values()] == [(stored_id, "10")]
