import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from playwright.sync_api import expect

from tests.browser.lab import TIMEOUT_MS, open_notebook
from tests.browser.test_sliders import choose
from tests.course import LESSONS, read_lesson
from tests.lessons.alt_text import describe, figures

pytestmark = pytest.mark.browser

DRAW = """from fnlab import plots
display(plots.bars({"a": 1}, "x"))
print("between")
plots.bars({"a": 1, "b": 2}, "x")"""


def test_figures_have_their_alt_text_as_stored_and_when_run_again(course, server, page):
    start, texts = read_lesson(LESSONS[0]), ["One bar", 'Two "bars"']
    png = next(figure.data["image/png"] for cell in start.cells for figure in figures(cell))
    stored = [new_output("display_data", {"image/png": png}) for _ in texts]
    cell = new_code_cell(DRAW, outputs=stored, metadata={"alt": texts})
    lesson = describe(new_notebook(cells=[cell], metadata=start.metadata))
    nbformat.write(lesson, course / "notebooks/alt.ipynb")

    def assert_described():
        for text in texts:
            picture = page.get_by_alt_text(text, exact=True)
            expect(picture).to_be_visible(timeout=TIMEOUT_MS)
            assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 100

    open_notebook(page, server("lab/tree/notebooks/alt.ipynb"))
    assert_described()
    choose(page, "Run", "Run All Cells")
    page.locator(".jp-OutputArea").get_by_text("between").wait_for()
    assert_described()
