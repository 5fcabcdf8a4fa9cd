"""formgrader's buttons, with nbgrader's exchange and a student's own nbgrader commands."""

import csv
import re
import shlex
import subprocess
import sys
from datetime import datetime

import pytest
from nbgrader.utils import get_username
from playwright.sync_api import expect

from tests.course import get_student_version_path, skip_unless
from tests.grading.minimal_course import QUESTION, STUB_ANSWER, UNIT, make_work

pytestmark = pytest.mark.browser

STUDENT_ID = get_username()  # `nbgrader submit` identifies a student by the login


class Student:
    """A student's working directory, configured for the course's exchange."""

    def __init__(self, course):
        self.directory = course.directory / "student"
        self.notebook_path = self.directory / UNIT / f"{UNIT}.ipynb"
        self.directory.mkdir()
        settings = [
            "c = get_config()",
            "c.CourseDirectory.course_id = 'fnlab'",
            f"c.Exchange.root = {str(course.exchange.root)!r}",
            f"c.Exchange.cache = {str(self.directory / 'cache')!r}",
        ]
        (self.directory / "nbgrader_config.py").write_text("\n".join(settings))

    def run_nbgrader(self, command):
        subprocess.run(["nbgrader", command, UNIT], cwd=self.directory, check=True)

    def submit_notebook(self, content):
        self.notebook_path.parent.mkdir(exist_ok=True)
        self.notebook_path.write_bytes(content)
        self.run_nbgrader("submit")

    def fetch_feedback(self):
        self.run_nbgrader("fetch_feedback")
        [path] = self.directory.glob(f"{UNIT}/feedback/*/*.html")
        return path.read_text("utf-8")


@pytest.fixture
def course(course):
    skip_unless(sys.platform != "win32", "nbgrader's exchange, which Windows lacks")
    assert course.run("release", UNIT) == 0
    return course


@pytest.fixture
def student(course):
    return Student(course)


def click_buttons(formgrader, *buttons):
    """Click buttons in Manage Assignments, and assert that each succeeds."""
    for button in buttons:
        assert "Success" in formgrader.click_assignment_button(button)


def set_due_date(formgrader, local_time, utc_offset):
    page = formgrader.page
    formgrader.open_page("manage_assignments")
    page.locator("tr", has_text=UNIT).locator("td.edit a").click()
    page.locator(".modal-duedate").fill(local_time)
    page.locator(".modal-timezone").fill(utc_offset)
    assert formgrader.wait_for_save(page.locator("button.save").click) == 200


def export_scores(course):
    assert course.run_nbgrader("export").returncode == 0
    with (course.root / "grades.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["assignment"] == UNIT]
    return {row["student_id"]: float(row["score"]) for row in rows}


def test_release_sends_no_answers_and_no_undeclared_file(formgrader, course, student):
    get_student_version_path(UNIT, course.root).write_bytes(make_work(80, "The instructor's."))
    release_path = get_student_version_path(UNIT, course.root / ".handout")
    release_path.with_name("solutions_for_TAs.pdf").write_text("private")
    click_buttons(formgrader, "release")
    student.run_nbgrader("fetch_assignment")
    assert list(student.notebook_path.parent.iterdir()) == [student.notebook_path]
    assert STUB_ANSWER in student.notebook_path.read_text("utf-8")


def test_release_feedback_includes_grade_saved_after_generate(formgrader, course, student):
    click_buttons(formgrader, "release")
    student.run_nbgrader("fetch_assignment")
    student.submit_notebook(make_work(70, "My answer."))
    click_buttons(formgrader, "collect")
    assert "Success" in formgrader.click_submission_button(STUDENT_ID, "autograde")
    expect(formgrader.page.locator("td.score")).to_have_text("70 / 100")

    click_buttons(formgrader, "generate-feedback")
    course.set_manual_score(STUDENT_ID, 9, QUESTION, comment="Well put.")
    click_buttons(formgrader, "release-feedback")
    feedback = student.fetch_feedback()
    assert "79 of 100" in feedback
    assert "Well put." in feedback
    assert "The model answer" not in feedback


def test_collect_keeps_late_file_and_student_fetches_its_score(formgrader, course, student):
    click_buttons(formgrader, "release")
    student.submit_notebook(make_work(30))
    click_buttons(formgrader, "collect")
    assert "Success" in formgrader.click_submission_button(STUDENT_ID, "autograde")
    late_file = course.write_single_file("late.ipynb", make_work(70))
    course.grade(f"--student={STUDENT_ID}", source=late_file)
    assert course.read_scores() == {STUDENT_ID: 70}

    click_buttons(formgrader, "collect")
    submitted_path = course.root / "submitted" / STUDENT_ID / UNIT / f"{UNIT}.ipynb"
    assert "return 70" in submitted_path.read_text("utf-8")
    click_buttons(formgrader, "release-feedback")
    assert "70 of 100" in student.fetch_feedback()


def test_release_feedback_names_student_who_cannot_fetch(formgrader, course, student):
    click_buttons(formgrader, "release")
    student.submit_notebook(make_work(30))
    click_buttons(formgrader, "collect")
    course.submit("by_mail.ipynb", make_work(60))
    course.grade()
    dialog_text = formgrader.click_assignment_button("release-feedback")
    assert "Success" not in dialog_text
    assert re.search(r"cannot fetch their feedback.*: by_mail\. ", dialog_text)
    assert "60 of 100" in (course.root / f"feedback/by_mail/{UNIT}/{UNIT}.html").read_text("utf-8")
    assert "30 of 100" in student.fetch_feedback()


def test_autograde_dialog_shows_conflict_and_its_remedy(formgrader, course, tmp_path):
    click_buttons(formgrader, "release")
    course.submit("ada.ipynb", make_work(60))
    course.grade()
    course.exchange.submit("ada", datetime(2026, 3, 2), make_work(30))
    click_buttons(formgrader, "collect")
    dialog_text = formgrader.click_submission_button("ada", "autograde")
    formgrader.page.screenshot(path=tmp_path / "dialog.png", animations="disabled")
    assert "conflict" in dialog_text
    assert "Success" not in dialog_text
    assert "Traceback" not in dialog_text
    log = formgrader.page.locator(".modal pre")
    assert log.evaluate("element => element.scrollWidth <= element.clientWidth")

    commands = re.findall(r"`fnlab ([^`]+)`", dialog_text)
    assert len(commands) == 2
    assert course.run(*shlex.split(commands[1])) == 0
    assert "Success" in formgrader.click_submission_button("ada", "autograde")
    expect(formgrader.page.locator("td.score")).to_have_text("30 / 100")


def test_due_date_penalty_is_displayed_and_exported(formgrader, course, page):
    course.configure('c.LateSubmissionPlugin.penalty_method = "zero"')
    click_buttons(formgrader, "release")
    course.exchange.submit("early", datetime(2026, 3, 2, 9), make_work(70, "One answer."))
    course.exchange.submit("late", datetime(2026, 3, 2, 11), make_work(70, "Another answer."))
    click_buttons(formgrader, "collect")
    course.regrade()
    set_due_date(formgrader, "2026-03-02T12:00", "+0200")

    for student_id in ("early", "late"):
        formgrader.open_submission(student_id)
        assert formgrader.save_text(f"input#{QUESTION}", "9") == 200
    expect(page.locator("ul.alert")).to_contain_text("late by 1 h")
    expect(page.locator("ul.alert")).to_contain_text("late penalty of 70 points")
    with course.open_gradebook() as gradebook:  # before a command can recompute it
        assert gradebook.find_submission(UNIT, "late").late_submission_penalty == 79
    assert export_scores(course) == {"early": 79, "late": 0}
    course.regrade()
    assert course.read_scores() == {"early": 79, "late": 0}
