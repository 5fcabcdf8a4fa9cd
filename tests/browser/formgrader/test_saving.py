"""Saving scores and comments: a value is stored as it was typed, or the page shows an error."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.formgrader.driver import Formgrader
from tests.grading.course_fixture import CourseFixture
from tests.grading.minimal_course import QUESTION, UNIT, create_minimal_course, make_work

pytestmark = pytest.mark.browser

SCORE = f"input#{QUESTION}"
EXTRA_CREDIT = f"#{QUESTION}_extra_credit"
COMMENT = f"#{QUESTION}-comment"
TYPED_TEXTS = {SCORE: "7,5", EXTRA_CREDIT: "2", COMMENT: "Clear."}
TYPED_VALUES = (7.5, 2, "Clear.")
INITIAL_VALUES = (3, None, None)
GRADE_ROUTE = "**/api/grade/*"


@pytest.fixture(scope="module")
def graded_template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("graded")
    course = CourseFixture(directory, create_minimal_course(directory / "course"), UNIT)
    for student_id in ("ada", "bo"):
        course.submit(f"{student_id}.ipynb", make_work(70, f"The answer of {student_id}."))
    course.grade()
    course.set_manual_score("ada", 3, QUESTION)
    return course.root


@pytest.fixture
def course(install_course, graded_template):
    return install_course(graded_template, UNIT)


@pytest.fixture
def formgrader(formgrader):
    formgrader.open_submission("ada")
    return formgrader


def read_stored_values(course):
    """Return ada's manual score, extra credit and comment."""
    with course.open_gradebook() as gradebook:
        grade = gradebook.find_grade(QUESTION, UNIT, UNIT, "ada")
        comment = gradebook.find_comment(QUESTION, UNIT, UNIT, "ada")
        return grade.manual_score, grade.extra_credit, comment.manual_comment


def type_all_fields(formgrader):
    for selector, text in TYPED_TEXTS.items():
        formgrader.type_text(selector, text).blur()


def assert_all_fields_unsaved(formgrader, message):
    expect(formgrader.errors).to_contain_text([message, message])  # the grade and the comment
    expect(formgrader.page.locator(".save-icon:visible")).to_have_count(0)
    for selector, text in TYPED_TEXTS.items():
        expect(formgrader.page.locator(selector)).to_have_value(text)
        expect(formgrader.page.locator(selector)).to_have_attribute("aria-invalid", "true")


def retry_all(formgrader):
    while error_count := formgrader.errors.count():
        formgrader.errors.first.get_by_role("button", name="Retry").click()
        expect(formgrader.errors).to_have_count(error_count - 1)
    expect(formgrader.page.locator(".unsaved")).to_have_count(0)


def regrade_new_answer(course):
    path = course.write_single_file("new.ipynb", make_work(70, "Another answer."))
    course.grade("--student=ada", source=path)


@contextmanager
def stop_server(formgrader):
    formgrader.server.stop()
    try:
        yield
    finally:
        formgrader.server.start()


@contextmanager
def expire_session(formgrader):
    formgrader.page.context.clear_cookies()
    yield
    formgrader.log_in()


@contextmanager
def lock_database(formgrader):
    with closing(sqlite3.connect(formgrader.course.root / "gradebook.db")) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def corrupt_database(formgrader):
    path = formgrader.course.root / "gradebook.db"
    content = path.read_bytes()
    path.write_bytes(b"not a database" * 100)
    yield
    path.write_bytes(content)


def click_next(page):
    page.locator("li.next a").click()


def press_next_shortcut(page):
    page.keyboard.press("Control+Period")


@pytest.mark.parametrize("locale", ["en-US", "de-DE"])
def test_score_with_decimal_comma_or_point_is_stored(browser, server, course, locale):
    with browser.new_context(locale=locale) as context:
        formgrader = Formgrader(context.new_page(), server, course)
        formgrader.open_submission("ada")
        for text, expected in {"7,5": 7.5, "8.25": 8.25, " ,5 ": 0.5, "20": 20, "0": 0}.items():
            assert formgrader.save_text(SCORE, text) == 200
            assert formgrader.save_text(EXTRA_CREDIT, text) == 200
            assert read_stored_values(course) == (expected, expected, None)
            expect(formgrader.page.locator(SCORE)).to_have_value(str(expected))


@pytest.mark.parametrize("selector, too_large", [(SCORE, "75"), (EXTRA_CREDIT, "101")])
def test_invalid_score_is_kept_and_not_stored(formgrader, course, selector, too_large):
    for text in ("abc", "1e9", too_large, "-1", "7,5,1", "7 5", "0x5", "<b>1</b>"):
        field = formgrader.type_text(selector, text)
        field.blur()
        expect(formgrader.errors).to_contain_text(text)
        expect(field).to_have_value(text)
        expect(field).to_have_attribute("aria-invalid", "true")
        assert read_stored_values(course) == INITIAL_VALUES


def test_discard_restores_stored_score(formgrader, page):
    formgrader.type_text(SCORE, "abc").blur()
    formgrader.errors.get_by_role("button", name="Discard").click()
    expect(page.locator(SCORE)).to_have_value("3")
    formgrader.open_submission("ada")
    expect(formgrader.errors).to_have_count(0)


def test_empty_score_needs_manual_grade_again(formgrader, course):
    assert formgrader.save_text(SCORE, "") == 200
    expect(formgrader.page.locator(f"{SCORE}.needs_manual_grade")).to_have_value("")
    assert read_stored_values(course) == (None, None, None)
    assert course.get_ungraded_cells("ada") == {QUESTION}


@pytest.mark.parametrize(
    "button, expected", [("Full credit", (20, None, None)), ("No credit", (0, 0, None))]
)
def test_credit_button_replaces_invalid_score(formgrader, course, page, button, expected):
    formgrader.type_text(SCORE, "abc")
    page.locator(".nbgrader_cell", has=page.locator(SCORE)).get_by_text(button).click()
    expect(page.locator(".unsaved")).to_have_count(0)
    expect(formgrader.errors).to_have_count(0)
    assert read_stored_values(course) == expected


def test_server_refuses_invalid_scores(formgrader, course, page):
    with course.open_gradebook() as gradebook:
        grade_id = gradebook.find_grade(QUESTION, UNIT, UNIT, "ada").id
    url = formgrader.server.get_url(f"formgrader/api/grade/{grade_id}")
    for key in ("manual_score", "extra_credit"):
        for value in ("abc", "", "7,5", "nan", "inf", "100%", 1e9, -1, True, [1]):
            response = page.request.put(url, data={key: value})
            assert response.status == 400
            assert f"is {value!r}. Enter a number from 0 to" in response.json()["message"]
    assert page.request.put(url, data={"manual_score": 20.5}).status == 400
    assert page.request.put(url, data=[]).status == 400
    assert read_stored_values(course) == INITIAL_VALUES


@pytest.mark.parametrize(
    "cause_failure, message",
    [
        (stop_server, "The server does not respond"),
        (expire_session, "The session has expired"),
        (lock_database, "database is locked"),
        (corrupt_database, "The server raised DatabaseError"),
    ],
)
def test_failed_save_is_displayed_and_retry_stores_it(formgrader, course, cause_failure, message):
    with cause_failure(formgrader):
        type_all_fields(formgrader)
        assert_all_fields_unsaved(formgrader, message)
        formgrader.page.wait_for_function(
            "formgrader.grade_uis.every(view => view.editor.pendingCount === 0)"
        )
    assert read_stored_values(course) == INITIAL_VALUES
    retry_all(formgrader)
    assert read_stored_values(course) == TYPED_VALUES


def test_outdated_page_keeps_text_across_reload(formgrader, course, page):
    regrade_new_answer(course)
    type_all_fields(formgrader)
    assert_all_fields_unsaved(formgrader, "Reload the page")
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert_all_fields_unsaved(formgrader, "before the page was loaded")
    expect(page.locator("body")).to_contain_text("Another answer.")
    assert read_stored_values(course) == INITIAL_VALUES
    retry_all(formgrader)
    assert read_stored_values(course) == TYPED_VALUES


@pytest.mark.parametrize("navigate", [click_next, press_next_shortcut])
def test_navigation_waits_for_pending_save(formgrader, course, page, navigate):
    submission_path = formgrader.get_submission_path("ada")
    routes = []
    page.route(GRADE_ROUTE, lambda route: routes.append(route))
    formgrader.type_text(SCORE, "7,5")
    navigate(page)
    page.wait_for_timeout(500)
    assert submission_path in page.url
    [route] = routes
    route.continue_()
    page.wait_for_url(lambda url: submission_path not in url)
    assert read_stored_values(course) == (7.5, None, None)


@pytest.mark.parametrize("navigate", [click_next, press_next_shortcut])
@pytest.mark.parametrize("selector", [SCORE, COMMENT])
def test_navigation_is_cancelled_by_failed_save(formgrader, page, navigate, selector):
    page.route(lambda url: "/api/" in url, lambda route: route.abort())
    field = formgrader.type_text(selector, "7")
    navigate(page)
    expect(formgrader.errors).to_contain_text("Not saved")
    page.wait_for_timeout(500)
    assert formgrader.get_submission_path("ada") in page.url
    expect(field).to_have_value("7")


def test_navigation_shortcut_keeps_stale_grade_unresolved(formgrader, course, page):
    regrade_new_answer(course)
    formgrader.open_submission("ada")
    submission_path = formgrader.get_submission_path("ada")
    page.locator(SCORE).focus()
    press_next_shortcut(page)
    page.wait_for_url(lambda url: submission_path not in url)
    assert course.get_ungraded_cells("ada") == {QUESTION}


def test_closing_tab_with_unsaved_text_asks_for_confirmation(formgrader, page):
    page.locator(COMMENT).click()
    formgrader.type_text(COMMENT, "Clear.")
    with page.expect_event("dialog") as event:
        page.close(run_before_unload=True)
    assert event.value.type == "beforeunload"
    event.value.dismiss()


def test_response_does_not_overwrite_later_typing(formgrader, course, page):
    routes = []
    page.route(GRADE_ROUTE, lambda route: routes.append(route), times=1)
    formgrader.type_text(SCORE, "7")
    field = formgrader.type_text(EXTRA_CREDIT, "2")
    assert formgrader.wait_for_save(routes[0].continue_) == 200
    assert formgrader.wait_for_save(field.blur) == 200
    assert read_stored_values(course) == (7, 2, None)


def test_failed_load_is_displayed_and_fields_are_read_only(formgrader, page):
    page.route("**/api/grades?*", lambda route: route.abort(), times=1)
    page.reload()
    expect(formgrader.errors).to_contain_text("Not loaded")
    expect(page.locator(SCORE)).not_to_be_editable()
    formgrader.errors.get_by_role("button", name="Retry").click()
    expect(page.locator(SCORE)).to_have_value("3")


def test_archive_while_server_runs_switches_gradebook(formgrader, course, page):
    assert formgrader.save_text(SCORE, "9") == 200
    assert course.run("archive", "spring") == 0
    assert formgrader.save_text(SCORE, "1") == 404
    expect(formgrader.errors).to_contain_text("archived")
    formgrader.errors.get_by_role("button", name="Discard").click()

    course.output_directory = course.directory / "autumn"
    course.submit("ada.ipynb", make_work(40, "The answer in the second term."))
    course.grade()
    formgrader.open_page("manage_students")
    expect(page.locator("td.id")).to_have_text(["ada"])
    formgrader.open_submission("ada")
    expect(page.locator(SCORE)).to_have_value("")
    assert formgrader.save_text(SCORE, "5") == 200
    assert read_stored_values(course) == (5, None, None)
    with closing(sqlite3.connect(course.root / "archive/spring/gradebook.db")) as connection:
        query = "SELECT manual_score FROM grade WHERE manual_score IS NOT NULL"
        assert connection.execute(query).fetchall() == [(9,)]
