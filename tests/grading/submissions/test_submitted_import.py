"""submitted/ as a view of the attempts, with nbgrader's exchange and plain commands."""

from datetime import datetime, timedelta

import pytest
from nbgrader.utils import notebook_hash

from fnlab.grading.formgrader_actions import (
    collect_submissions,
    grade_submissions,
    release_feedback,
)
from fnlab.grading.submissions.attempt import get_utc_now
from tests.grading.exchange import Exchange
from tests.grading.lms.mock_systems import Canvas, make_people
from tests.grading.minimal_course import QUESTION, UNIT, make_work

# nbgrader's API passes a misspelled argument to its exchange.
pytestmark = pytest.mark.filterwarnings("ignore:Passing unrecognized arguments")
PAST = datetime(2026, 3, 2)


@pytest.fixture
def exchange(minimal):
    return Exchange(minimal)


def get_view_path(course, student_id="a"):
    return course.root / "submitted" / student_id / UNIT / f"{UNIT}.ipynb"


def read_released_feedback(exchange, secret):
    name = notebook_hash(secret=secret, notebook_id=UNIT)
    return (exchange.root / "fnlab" / "feedback" / f"{name}.html").read_text("utf-8")


def test_collect_keeps_imported_late_file(minimal, exchange):
    late_file = minimal.write_single_file("a.ipynb", make_work(70))  # saved before Autograde
    secret = exchange.submit("a", PAST, make_work(40))
    assert exchange.run_action(collect_submissions)
    assert exchange.run_action(grade_submissions, "a")
    minimal.grade(source=late_file)
    assert exchange.run_action(collect_submissions)
    assert get_view_path(minimal).read_bytes() == make_work(70)
    assert exchange.run_action(release_feedback)
    assert "70 of 100" in read_released_feedback(exchange, secret)


def test_collect_after_choice_selects_later_submission(minimal, exchange):
    minimal.grade(source=minimal.write_single_file("a.ipynb", make_work(70)))
    exchange.submit("a", get_utc_now() + timedelta(seconds=1), make_work(40))
    exchange.run_action(collect_submissions)
    assert minimal.regrade()["a"]["score"] == "40"


def test_collect_imports_file_that_it_overwrites(minimal, exchange):
    path = get_view_path(minimal)
    path.parent.mkdir(parents=True)
    path.write_bytes(make_work(70))
    exchange.submit("a", PAST, make_work(40))
    exchange.run_action(collect_submissions)
    assert not exchange.run_action(grade_submissions, "a") and "conflict" in exchange.messages
    stored = {path.read_bytes() for path in minimal.root.glob("attempts/*/*.ipynb")}
    assert stored == {make_work(40), make_work(70)}


def test_collect_joins_exchange_login_to_canvas_student(minimal, exchange, tmp_path):
    [mara] = make_people(1)
    canvas = Canvas([mara], {501: ("HW 1", 100)})
    canvas.submit(501, mara, {"hw.ipynb": make_work(40)})
    roster = canvas.export(tmp_path / "roster.csv")
    minimal.grade("--roster", roster, source=canvas.download(501, tmp_path / "canvas.zip"))
    secret = exchange.submit(mara.login, PAST, make_work(40))
    for _ in range(2):
        exchange.run_action(collect_submissions)
        assert [path.name for path in minimal.root.glob("submitted/*")] == ["quillmara_4101"]
    assert exchange.run_action(release_feedback)
    assert "40 of 100" in read_released_feedback(exchange, secret)


def test_release_feedback_names_students_without_exchange_submission(minimal, exchange):
    secret = exchange.submit("a", PAST, make_work(40))
    exchange.run_action(collect_submissions)
    minimal.grade(source=minimal.write_single_file("b.ipynb", make_work(70)))
    assert not exchange.run_action(release_feedback)
    assert "through the exchange: b." in exchange.messages
    assert "40 of 100" in read_released_feedback(exchange, secret)
    assert "70 of 100" in (minimal.root / "feedback/b" / UNIT / f"{UNIT}.html").read_text("utf-8")


@pytest.mark.parametrize("name", [f"{UNIT}.ipynb", "corrected.ipynb"])
def test_file_saved_in_submitted_directory_is_selected(minimal, name):
    minimal.submit("a.ipynb", make_work(10))
    minimal.grade()
    get_view_path(minimal).with_name(name).write_bytes(make_work(20))
    own_file = get_view_path(minimal).with_name("hw.ipynb.pdf")
    own_file.write_bytes(b"%PDF")
    assert minimal.grade()["a"]["score"] == "20"
    assert set(own_file.parent.glob("[!.]*")) == {own_file, get_view_path(minimal)}


def test_saving_notebook_in_submitted_directory_resolves_no_conflict(minimal):
    for score in (10, 20):
        minimal.submit("a.ipynb", make_work(score))
        minimal.grade()
    get_view_path(minimal).write_bytes(make_work(10) + b"\n")
    assert minimal.regrade()["a"]["status"] == "conflict"


def test_deleted_submitted_directory_is_written_again(minimal):
    minimal.submit("a.ipynb", make_work(10))
    minimal.grade()
    get_view_path(minimal).unlink()
    assert minimal.regrade()["a"]["score"] == "10"
    assert get_view_path(minimal).read_bytes() == make_work(10)


@pytest.mark.parametrize("failure", ["unreadable file", "broken source"])
def test_plain_autograde_with_force_keeps_graded_notebook(minimal, failure):
    minimal.submit("a.ipynb", make_work(10, "Because."))
    minimal.grade()
    minimal.set_manual_score("a", 15, QUESTION)
    content = minimal.get_autograded_path("a").read_bytes()
    if failure == "unreadable file":
        get_view_path(minimal).write_bytes(b"{")
    else:
        minimal.update_source(lambda source: source.cells[1].update(source="1 / 0"))
    process = minimal.run_nbgrader("autograde", UNIT, "--force")
    assert process.returncode == 1 and "Traceback" not in process.stderr
    assert minimal.get_autograded_path("a").read_bytes() == content
    with minimal.open_gradebook() as gradebook:
        assert gradebook.find_grade(QUESTION, UNIT, UNIT, "a").manual_score == 15
