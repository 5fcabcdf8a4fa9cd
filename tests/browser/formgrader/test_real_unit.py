"""formgrader with the real unit 1: Generate, Autograde and the manual grading page."""

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell
from playwright.sync_api import expect

from tests.browser.formgrader.driver import Formgrader
from tests.browser.lab import LabServer
from tests.course import find_cell, get_student_version_path
from tests.courseware.notebook.test_images import make_image
from tests.grading.course_fixture import (
    MAX_AUTO_SCORE,
    RAMP,
    UNIT,
    WRITTEN_QUESTION,
    make_correct_notebook,
    make_incorrect_notebook,
    serialize_notebook,
    set_answer,
)
from tests.grading.gradebook.test_migrations import (
    VERSION_2_ROWS,
    install_stored_course,
    summarize_rows,
)

pytestmark = pytest.mark.browser

STUDENT_ID = "quill_4101"
WRITTEN_SCORE = f"input#{WRITTEN_QUESTION}"


@pytest.fixture
def course(real_course):
    return real_course


def grade_with_manual_input(formgrader, course):
    course.submit(f"{STUDENT_ID}_9001_a.ipynb", make_correct_notebook())
    course.grade()
    formgrader.open_submission(STUDENT_ID)
    assert formgrader.save_text(WRITTEN_SCORE, "9") == 200
    assert formgrader.save_text(f"#{RAMP}-comment", "Neat.") == 200


def autograde_submitted_file(formgrader, notebook):
    path = formgrader.course.root / "submitted" / STUDENT_ID / UNIT / f"{UNIT}.ipynb"
    path.write_bytes(serialize_notebook(notebook))
    return formgrader.click_submission_button(STUDENT_ID, "autograde")


def test_generate_keeps_edited_files(formgrader, course):
    assert "Success" in formgrader.click_assignment_button("assign")
    path = get_student_version_path(UNIT, course.root)
    content = serialize_notebook(make_correct_notebook())
    path.write_bytes(content)
    path.with_name("notes.txt").write_text("notes")
    dialog_text = formgrader.click_assignment_button("assign")
    assert "may contain answers" in dialog_text
    assert "Success" not in dialog_text
    course.update_source(lambda source: find_cell(source, f"{RAMP}_test").update(source="x = 1"))
    assert "asserts nothing" in formgrader.click_assignment_button("assign")
    assert path.read_bytes() == content
    assert path.with_name("notes.txt").exists()
    assert get_student_version_path(UNIT, course.root / ".handout").exists()


def test_autograde_unreadable_file_keeps_graded_notebook(formgrader, course, page):
    grade_with_manual_input(formgrader, course)
    formgrader.open_page("manage_assignments")
    expect(page.locator("tr", has_text=UNIT).locator("td.num-submissions")).to_have_text("1")
    autograded_content = course.get_autograded_path(STUDENT_ID).read_bytes()
    dialog_text = autograde_submitted_file(formgrader, b'{"cells": [')
    assert "conflict" in dialog_text
    assert "unreadable" in dialog_text
    assert "Success" not in dialog_text
    expect(page.locator("td.student-name")).to_contain_text("quill")
    expect(page.locator("td.student-name")).not_to_contain_text("None")
    assert course.get_autograded_path(STUDENT_ID).read_bytes() == autograded_content


def test_autograde_changed_answer_shows_stale_grades(formgrader, course, page):
    grade_with_manual_input(formgrader, course)
    notebook = set_answer(WRITTEN_QUESTION, "Other words.", make_incorrect_notebook())
    assert "Success" in autograde_submitted_file(formgrader, notebook)
    formgrader.open_submission(STUDENT_ID)
    expect(page.locator("ul.alert")).to_contain_text("Question A has changed since it was graded")
    expect(page.locator(WRITTEN_SCORE)).to_have_value("9")
    resolve_buttons = page.locator(".mark-graded:visible")
    for button_count in (2, 1):
        expect(resolve_buttons).to_have_count(button_count)
        assert formgrader.wait_for_save(resolve_buttons.first.click) == 200
    assert not course.get_ungraded_cells(STUDENT_ID) & {WRITTEN_QUESTION, f"{RAMP}_test"}


def test_grading_page_shows_images_and_rubrics(formgrader, course, page, tmp_path):
    svg_source = "%config InlineBackend.figure_format = 'svg'\nplt.plot([1, 2]);"
    notebook = set_answer("spy_plot", svg_source)
    find_cell(notebook, WRITTEN_QUESTION).update(
        source="![a](attachment:lösung.png) ![b](attachment:my proof.png) ![c](attachment:c.webp) "
        '<img src="attachment:big.png"> ![e](attachment:gone.png) <img src=x onerror=alert(1)>',
        attachments={
            "lösung.png": make_image(),
            "my proof.png": make_image(),
            "c.webp": make_image("WEBP"),
            "big.png": make_image(height=700),
        },
    )
    notebook.cells.append(new_markdown_cell("![f](attachment:gone.png)"))
    course.submit("a.ipynb", notebook)
    course.grade()
    formgrader.open_submission("a")
    answer = page.locator(".nbgrader_cell", has=page.locator(WRITTEN_SCORE))
    widths = answer.locator("img").evaluate_all("images => images.map(img => img.naturalWidth)")
    assert sum(width > 0 for width in widths) == 4
    assert page.locator(".output_png img").count() == 2
    expect(answer).to_contain_text("A picture is missing")
    expect(answer).to_contain_text("< img src=x")
    expect(page.locator("ul.alert")).to_contain_text("an image is missing")
    expect(page.locator(".rubric")).to_have_count(4)
    expect(page.locator(".rubric").nth(1)).to_contain_text("Marking scheme. Part 1")
    page.screenshot(path=tmp_path / "formgrader.png", full_page=True)
    autograded_text = nbformat.writes(nbformat.read(course.get_autograded_path("a"), 4))
    assert "scheme" not in autograded_text


@pytest.mark.parametrize("expression", ["table", "table.style.highlight_max()"])
def test_grading_page_shows_whole_table(formgrader, course, page, tmp_path, expression):
    columns = {f"long_column_name_{index}": [9100 + index, 9200 + index] for index in range(6)}
    source = f"import pandas as pd\ntable = pd.DataFrame({columns})\n{expression}"
    course.submit("a.ipynb", set_answer("spy_plot", source))
    course.grade()
    formgrader.open_submission("a")
    cell = page.locator(".code_cell", has=page.locator("input#spy_plot"))
    output = cell.locator(".output_subarea pre")
    cell.screenshot(path=tmp_path / "table.png")
    for name, values in columns.items():
        for text in (name, *map(str, values)):
            expect(output).to_contain_text(text)
    assert output.evaluate("element => element.scrollWidth <= element.clientWidth")


def test_two_servers_save_to_one_gradebook(formgrader, course, browser, tmp_path):
    course.submit("a.ipynb", make_correct_notebook())
    course.grade()
    context = browser.new_context(viewport={"width": 375, "height": 800})
    with context, LabServer(course.root, tmp_path / "jupyter") as second_server:
        mobile_page = context.new_page()
        second_grader = Formgrader(mobile_page, second_server, course)
        formgrader.open_submission("a")
        second_grader.open_submission("a")
        assert formgrader.save_text(WRITTEN_SCORE, "9") == 200
        assert second_grader.save_text("input#frequency_order", "7") == 200
        comment = r"**Good**, but $v^\top v = \frac{1}{1}$. " + "x" * 80
        assert second_grader.save_text("#frequency_order-comment", comment) == 200
        assert course.grade()["a"]["score"] == str(MAX_AUTO_SCORE + 16)

        mobile_page.goto((course.output_directory / "feedback/a.html").as_uri())
        assert mobile_page.locator("math").bounding_box()["height"] > 10
        assert mobile_page.evaluate("document.documentElement.scrollWidth") <= 375


def test_gradebook_of_0_5_0_is_migrated_by_grading_page(formgrader, course, page):
    install_stored_course(course, "0.5.0")
    formgrader.open_page(f"manage_submissions/{UNIT}")
    expect(page.locator("tr", has_text="quillmara_4101").locator("td.score")).to_have_text(
        "87 / 90"
    )
    formgrader.open_submission("quillmara_4101")
    expect(page.locator(WRITTEN_SCORE)).to_have_value("9")
    expect(page.locator(f"#{WRITTEN_QUESTION}-comment")).to_have_value("Clear.")
    assert formgrader.save_text(f"#{WRITTEN_QUESTION}-comment", "Very clear.") == 200
    formgrader.open_submission("vandaskilse_4104")
    expect(page.locator("ul.alert")).to_contain_text("Question A has changed since it was graded")
    course.regrade()
    assert summarize_rows(course) == VERSION_2_ROWS
    assert "Very clear." in course.read_feedback("quillmara_4101")
