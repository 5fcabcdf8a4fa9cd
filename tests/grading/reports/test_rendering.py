import codecs
import html

from nbformat.v4 import new_markdown_cell

from fnlab.grading.gradebook.results import SubmissionResult
from fnlab.grading.reports.rendering import render_grades_csv, render_summary
from tests.course import read_source_notebook
from tests.grading.course_fixture import (
    RAMP,
    UNIT,
    WRITTEN_QUESTION,
    make_correct_notebook,
    set_answer,
)

RESULTS = [
    SubmissionResult(student_id=name, student_name=name, max_score=2) for name in ("=1+1", "<b>李")
]


def test_render_grades_csv_escapes_formulas_for_excel():
    content = render_grades_csv(RESULTS)
    assert content.startswith(codecs.BOM_UTF8) and content.count(b"'=1+1") == 2


def test_render_summary_escapes_names():
    page = render_summary("Title", RESULTS)["summary.html"].decode()
    assert "&lt;b&gt;李" in page and "<b>" not in page


def test_feedback_page_omits_instructor_notes(course):
    essay = "A loop joins a node to itself, and a node never differs from itself, "
    essay += "so it adds nothing at all to the variation."
    course.submit("a.ipynb", set_answer(WRITTEN_QUESTION, essay))
    course.submit("b.ipynb", set_answer(WRITTEN_QUESTION, essay.upper().replace(",", " ")))
    course.submit("c.ipynb", read_source_notebook(UNIT))
    with_added_cell = make_correct_notebook()
    with_added_cell.cells.append(new_markdown_cell("Thank you."))
    course.submit("d.ipynb", with_added_cell)
    course.grade()
    course.set_manual_score("a", 0, f"{RAMP}_test", "**Copied** from $x^2$ <script>1</script>")
    rows = course.grade()
    assert rows["a"]["notes"] == "Question A has the same text as b" and not rows["d"]["notes"]
    assert "solution markers" in rows["c"]["notes"] and "the model answer" in rows["c"]["notes"]
    page = course.read_feedback("a")
    section = page.partition("Exercise 4. Predict")[2].partition("</section>")[0]
    assert "0 / 8" in section and "Correct." not in section
    assert "<strong>Copied</strong>" in section and "<msup>" in section
    assert "<script" not in page and "Question A. Do self-loops" in page
    private_texts = (WRITTEN_QUESTION, RAMP, "same text", "markers", "scheme")
    for page in map(html.unescape, map(course.read_feedback, "abc")):
        assert not any(text in page for text in private_texts)
