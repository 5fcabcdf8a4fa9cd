"""Due dates, extensions and penalties give one score in every report and export."""

import csv
from datetime import datetime, timedelta

import pytest

from fnlab.grading.formgrader_actions import collect_submissions
from tests.grading.exchange import Exchange
from tests.grading.lms.mock_systems import Canvas, make_blackboard_files, make_people, write_zip
from tests.grading.minimal_course import QUESTION, UNIT, make_work

[MARA] = make_people(1)
DUE_DATE = datetime(2026, 3, 2, 12)
ZERO_METHOD = 'c.LateSubmissionPlugin.penalty_method = "zero"'
PLUGIN = """
from nbgrader.plugins import BasePlugin

class PointPerHour(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late / 3600
"""


@pytest.fixture
def course(minimal):
    with minimal.open_gradebook() as gradebook:
        gradebook.add_assignment(UNIT, duedate=DUE_DATE)
    return minimal


def collect_submission(course, hours_late, content):
    exchange = Exchange(course)
    exchange.submit("a", DUE_DATE + timedelta(hours=hours_late), content)
    exchange.run_action(collect_submissions)


def use_plugin(course):
    (course.root / "point_per_hour.py").write_text(PLUGIN)
    course.configure('c.AssignLatePenalties.plugin_class = "point_per_hour.PointPerHour"')


def export_with_nbgrader(course, *options):
    path = course.directory / "export.csv"
    process = course.run_nbgrader("export", "--to", path, *options)
    assert process.returncode == 0, process.stderr
    with path.open(newline="") as file:
        return {row["student_id"]: row["score"] for row in csv.DictReader(file)}


def test_late_submission_without_penalty_method_is_only_noted(course):
    collect_submission(course, 26, make_work(80))
    row = course.regrade()["a"]
    assert (row["score"], row["late_penalty"], row["notes"]) == ("80", "", "late by 1 d 2 h")


def test_zero_penalty_includes_manual_grade_in_both_exports(course):
    course.configure(ZERO_METHOD)
    collect_submission(course, 1, make_work(80, "Because."))
    course.regrade()
    course.set_manual_score("a", 20, QUESTION)
    assert export_with_nbgrader(course) == {"a": "0.0"}
    row = course.regrade()["a"]
    assert (row["score"], row["late_penalty"], row["status"]) == ("0", "100", "graded")
    assert "late penalty of 100 points" in course.read_feedback("a")
    stock_option = "--exporter=nbgrader.plugins.CsvExportPlugin"
    assert export_with_nbgrader(course, stock_option) == {"a": "0.0"}


@pytest.mark.parametrize("extension_hours, expected", [(0, 70), (4, 74), (10, 80)])
def test_plugin_penalty_respects_extension(course, extension_hours, expected):
    use_plugin(course)
    collect_submission(course, 10, make_work(80))
    course.regrade("--only", "a", "--extension", extension_hours)
    assert course.read_scores() == {"a": expected}
    assert (f"extension of {extension_hours} h" in course.read_feedback("a")) == bool(
        extension_hours
    )


def test_plain_autograde_applies_plugin_penalty(course):
    use_plugin(course)
    collect_submission(course, 10, make_work(80))
    assert course.run_nbgrader("autograde", UNIT).returncode == 0
    with course.open_gradebook() as gradebook:
        submission = gradebook.find_submission(UNIT, "a")
        assert (submission.score, submission.late_submission_penalty) == (80, 10)


@pytest.mark.parametrize("new_timestamp, expected", [("2026-03-02 13:00:00 UTC", 79), (None, 80)])
def test_edited_timestamp_changes_penalty(course, new_timestamp, expected):
    use_plugin(course)
    collect_submission(course, 10, make_work(80))
    course.regrade()
    path = course.root / "submitted" / "a" / UNIT / "timestamp.txt"
    path.unlink()
    if new_timestamp:
        path.write_text(new_timestamp)
    for _ in range(2):
        course.regrade()
        assert course.read_scores() == {"a": expected}


@pytest.mark.parametrize(
    "line", ['c.AssignLatePenalties.plugin_class = "absent.Plugin"', "c.Exchange.timezone = Paris"]
)
def test_invalid_configuration_is_named(course, line):
    collect_submission(course, 10, make_work(80))
    course.configure(line)
    assert course.run("grade", UNIT) == 1 and "nbgrader_config.py" in course.output


def test_removed_due_date_removes_penalty(course):
    course.configure(ZERO_METHOD)
    collect_submission(course, 10, make_work(80))
    assert course.regrade("--only", "a", "--extension", 1)["a"]["score"] == "0"
    with course.open_gradebook() as gradebook:
        gradebook.update_or_create_assignment(UNIT, duedate=None)
    assert course.regrade()["a"]["score"] == "80"


def test_single_file_needs_submission_time_for_penalty(course):
    use_plugin(course)
    path = course.write_single_file("a.ipynb", make_work(80))
    assert course.grade(source=path) is None
    no_penalty_time = course.output.split("'")[1]
    assert course.grade("--submitted-at", no_penalty_time, source=path)["a"]["score"] == "80"
    course.grade("--submitted-at", "2026-03-02 15:00", source=path)
    assert course.exit_status == 1 and "time zone" in course.output
    for time in ("2026-03-02 15:00 UTC", "2026-03-02 10:00-05:00"):
        assert course.grade("--submitted-at", time, source=path)["a"]["score"] == "77"


def test_blackboard_penalty_requires_time_zone(course, tmp_path):
    use_plugin(course)
    files = make_blackboard_files("HW", MARA, DUE_DATE, "a.ipynb", make_work(80))
    download = write_zip(tmp_path / "blackboard.zip", files)
    row = course.grade(source=download)[MARA.login]
    assert row["score"] == "" and "c.Exchange.timezone" in row["notes"]
    assert export_with_nbgrader(course) == {MARA.login: ""}
    course.configure('c.Exchange.timezone = "America/New_York"')
    assert course.grade(source=download)[MARA.login]["score"] == "75"
    course.run("attempts", UNIT)
    assert course.output.count(" attempt ") == 1


def test_canvas_late_submission_is_left_to_canvas_policy(course, tmp_path):
    course.configure(ZERO_METHOD)
    canvas = Canvas([MARA], {})
    canvas.submit(501, MARA, {"hw.ipynb": make_work(40)}, late=True)
    rows = course.grade(source=canvas.download(501, tmp_path / "canvas.zip"))
    assert rows["quillmara_4101"]["notes"].startswith("late;")
    correction = course.write_single_file("Mara Quill.ipynb", make_work(80))
    course.grade("--submitted-at", "2026-03-03 12:00 UTC", source=correction)
    assert course.read_scores() == {"quillmara_4101": 80}


def test_nbgrader_export_has_no_score_for_conflict(course):
    for score in (10, 20):
        course.submit("a.ipynb", make_work(score))
        course.grade()
    assert export_with_nbgrader(course)["a"] == ""
