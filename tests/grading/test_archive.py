import os
from datetime import datetime, timedelta

import pytest

from fnlab.grading.formgrader_actions import collect_submissions
from fnlab.grading.submissions.attempt import get_utc_now
from tests.grading.exchange import Exchange
from tests.grading.minimal_course import QUESTION, make_work


@pytest.fixture
def course(minimal):
    minimal.submit("a.ipynb", make_work(10, "Because."))
    minimal.grade()
    minimal.set_manual_score("a", 15, QUESTION, "Clear.")
    return minimal


def test_archive_starts_empty_term_and_restore_returns_everything(course):
    rows = course.regrade()
    assert course.run("archive", "spring") == 0
    [restore_command] = course.find_printed_commands()
    course.grade(source=course.write_single_file("b.ipynb", make_work(20)))
    assert course.read_scores() == {"b": 20}

    assert course.run(*restore_command) == 1 and "Archive it first" in course.output
    assert course.run("archive", "autumn") == 0
    assert course.run(*restore_command) == 0
    assert course.regrade() == rows and "Clear." in course.read_feedback("a")


def test_archive_directory_is_ignored_by_git(course):
    course.run("archive", "spring")
    assert (course.root / "archive" / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["spring"], "already exists"),
        (["autumn"], "no submissions"),
        (["../x"], "Use letters"),
        (["autumn", "--restore"], "The archived terms are: spring"),
    ],
)
def test_archive_invalid_request_is_named(course, arguments, message):
    course.run("archive", "spring")
    assert course.run("archive", *arguments) == 1 and message in course.output


def test_archive_failed_move_leaves_term_in_course(course, monkeypatch):
    rows = course.regrade()
    replace = os.replace

    def fail_for_gradebook(source, target):
        if str(source).endswith("gradebook.db"):
            raise PermissionError("the file is in use")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", fail_for_gradebook)
        assert course.run("archive", "spring") == 1
    assert course.regrade() == rows
    assert course.run("archive", "spring") == 0


def test_collect_after_archive_ignores_previous_terms_submissions(minimal):
    exchange = Exchange(minimal)
    for student_id in ("absent", "repeating"):
        exchange.submit(student_id, datetime(2026, 3, 2), make_work(10))
    exchange.run_action(collect_submissions)
    minimal.run("archive", "spring")
    exchange.submit("repeating", get_utc_now() + timedelta(seconds=1), make_work(20))
    exchange.run_action(collect_submissions)
    minimal.regrade()
    assert minimal.read_scores() == {"repeating": 20}
