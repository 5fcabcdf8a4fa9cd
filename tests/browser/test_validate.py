"""The student's interface in JupyterLab: the Validate button, error messages and the hub link."""

import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from playwright.sync_api import expect

from fnlab.courseware.notebook.cell_checksums import record_release_checksums
from tests.browser.lab import TIMEOUT_MS, open_notebook
from tests.course import CAPSTONE, UNITS, find_cell, get_student_version_path, read_source_notebook
from tests.courseware.student.helpers import (
    ASSIGNMENT,
    CORRECT_RAMP_SOURCE,
    apply_correction,
    edit_notebook,
    fill_in_answers,
    hide_test_cases,
    read_notebook_text,
    split_cell,
)
from tests.grading.course_fixture import (
    AUTO_POINTS,
    RAMP,
    UNIT,
    WRITTEN_QUESTION,
    make_correct_notebook,
    make_incorrect_notebook,
    set_answer,
)
from tests.sample_class import make_submission

pytestmark = pytest.mark.browser


@pytest.fixture
def save_and_open(course, server, page, request):
    """Return a function that saves a notebook in assignments/, opens it and returns its path."""

    def save_and_open_notebook(notebook):
        name = f"assignments/{request.node.originalname}-{time.monotonic_ns()}.ipynb"
        notebook.metadata.kernelspec = read_source_notebook(UNIT).metadata.kernelspec
        (course / name).write_text(nbformat.v4.writes(notebook), "utf-8")
        open_notebook(page, server(f"lab/tree/{name}"))
        return course / name

    return save_and_open_notebook


@pytest.fixture
def release_path(course, server):
    """The released assignment, which is restored after the test."""
    path = course / ".handout" / ASSIGNMENT
    content = path.read_bytes()
    yield path
    path.write_bytes(content)


def click_validate(page):
    """Click Validate, and return the visible text of its dialog."""
    page.locator(".validate-button").click()
    return page.locator("#validation-message").inner_text()


def test_validate_split_cell_and_shell_command_succeeds(save_and_open, page):
    save_and_open(split_cell(make_correct_notebook(), RAMP, "!ls", CORRECT_RAMP_SOURCE))
    assert "Success!" in click_validate(page)


def test_validate_incomplete_notebook_lists_problems_by_title(save_and_open, page, tmp_path):
    notebook = make_incorrect_notebook()
    set_answer("spy_plot", "plt.spy('<b>a</b>' / 2)", notebook)
    set_answer("p_laplacian", "def p_laplacian(:", notebook)
    set_answer(WRITTEN_QUESTION, "YOUR ANSWER HERE", notebook)
    save_and_open(notebook)

    message = click_validate(page)

    page.screenshot(path=tmp_path / "validate.png")
    assert message.startswith("4 problems found.")
    for expected in ("Plot A.", "<b>a</b>", "Question A.", "Hint:", "SyntaxError", "line 1"):
        assert expected in message
    assert "Success" not in message
    assert "checks.expect" not in message
    assert len(message.splitlines()) < 25


def test_validate_hidden_only_test_is_reported_as_unchecked(save_and_open, release_path, page):
    release = edit_notebook(release_path, hide_test_cases)
    record_release_checksums(release)
    notebook = make_incorrect_notebook()
    hide_test_cases(notebook)
    notebook.metadata.fnlab = release.metadata.fnlab
    save_and_open(notebook)

    message = click_validate(page)

    assert message.startswith("No problems found.")
    assert f"Points not checked: {AUTO_POINTS[RAMP]}." in message
    assert "Success" not in message
    assert "failed" not in message


def test_validate_outdated_notebook_shows_remedy(save_and_open, release_path, page):
    edit_notebook(release_path, apply_correction)
    save_and_open(make_correct_notebook())

    message = click_validate(page)

    assert "predates a correction in Exercise 4" in message
    assert "fnlab update" in message


def test_validate_capstone_without_output_or_with_error_fails(save_and_open, page):
    notebook = make_submission(CAPSTONE)
    find_cell(notebook, "audit").outputs = [new_output("error", ename="KeyError", evalue="'x'")]
    save_and_open(notebook)

    message = click_validate(page)

    assert "KeyError" in message
    assert message.count("No output is saved") == 3


def test_validate_infinite_loop_does_not_block_saving(save_and_open, release_path, page):
    def is_save_response(response):
        return response.request.method == "PUT" and "api/contents" in response.url

    edit_notebook(release_path, lambda release: release.metadata.fnlab.update(timeout=25))
    path = save_and_open(set_answer(RAMP, f"def {RAMP}(N, step):\n    while True: pass"))

    with page.expect_request(lambda request: "assignments/validate" in request.url):
        page.locator(".validate-button").click()
    page.locator(".jp-CodeCell .cm-content", has_text="while True").click()
    page.keyboard.type("# typed meanwhile")
    with page.expect_response(is_save_response):
        page.keyboard.press("Control+s")

    assert "typed meanwhile" in read_notebook_text(path)
    assert not page.locator("#validation-message").count()
    assert "longer than 25 seconds" in page.locator("#validation-message").inner_text()


@pytest.mark.parametrize(
    "source, expected",
    [
        (
            "def f(): return 1\n@checks.exercise('f')\ndef check(f): checks.expect(f(), 2, 'x')",
            "Not yet",
        ),
        ("def f(): return 1\n@checks.exercise('f')\ndef check(f): f()[0]", "cannot use"),
        ("fnlab.datasets.read_table('absent.csv', 'label')", "absent.csv"),
    ],
)
def test_cell_error_message_has_no_traceback(save_and_open, page, source, expected):
    cell = new_code_cell(f"import fnlab\nfrom fnlab import checks\n{source}")
    save_and_open(new_notebook(cells=[cell]))

    page.locator(".jp-CodeCell .cm-content").first.click()
    page.keyboard.press("Shift+Enter")

    output = page.locator(".jp-OutputArea-output")
    expect(output).to_contain_text(expected, timeout=TIMEOUT_MS)
    assert len(output.inner_text().strip().splitlines()) <= 3


def test_hub_link_updates_course_and_opens_start_page(course, server, page):
    # Copies from other tests would be updated and reported too.
    for path in course.glob("assignments/*.ipynb"):
        path.unlink()
    get_student_version_path(UNITS[1], course).unlink()

    page.goto(server("fnlab/open"))

    expect(page.get_by_role("heading", name="Check your set-up")).to_be_visible(timeout=TIMEOUT_MS)
    assert get_student_version_path(UNITS[1], course).exists()


def test_hub_link_reports_correction(course, server, release_path, page):
    edit_notebook(course / ASSIGNMENT, fill_in_answers)
    edit_notebook(release_path, apply_correction)

    page.goto(server("fnlab/open"))

    expect(page.get_by_text("corrected in Exercise 4; your work is kept")).to_be_visible()
