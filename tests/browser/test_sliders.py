import shutil
import statistics

import pytest
from playwright.sync_api import expect

from tests.browser.lab import TIMEOUT_MS, open_notebook
from tests.course import LESSONS, is_slider, read_lesson

pytestmark = pytest.mark.browser

# Resolves with the milliseconds from the next key press until a new picture has loaded.
TIME_NEXT_MOVE = """picture => {
    window.move = new Promise(resolve => {
        let start;
        const first = {once: true, capture: true};
        document.addEventListener("keydown", () => start = performance.now(), first);
        picture.addEventListener("load", () => resolve(performance.now() - start), {once: true});
        setTimeout(() => resolve(null), 30000);
    });
}"""


@pytest.mark.parametrize("lesson", LESSONS)
def test_every_slider_changes_its_picture(server, page, lesson, tmp_path):
    open_notebook(page, server(f"lab/tree/notebooks/{lesson}.ipynb"))
    widgets = run_all(page, lesson)
    for number, widget in enumerate(widgets.all()):
        for slider in widget.locator(".widget-slider").all():
            name = slider.locator(".widget-label").inner_text()
            times = nudge(page, slider, widget.locator("img"))
            median, worst = statistics.median(times), max(times)
            print(f"\n{lesson}, {name}: median {median:.0f} ms, at most {worst:.0f} ms", end="")
        widget.screenshot(path=tmp_path / f"{lesson}-{number}.png")


@pytest.mark.parametrize("lesson", ["00_start_here", "08_regularization_kernels"])
def test_a_saved_slider_works_while_its_kernel_lives_and_is_a_note_after(
    course, server, page, lesson, tmp_path
):
    path = f"notebooks/saved_{lesson}.ipynb"
    shutil.copy(course / "notebooks" / f"{lesson}.ipynb", course / path)
    open_notebook(page, server(f"lab/tree/{path}"))
    widgets = run_all(page, lesson)
    n_widgets = widgets.count()
    with page.expect_response(lambda got: got.request.method == "PUT" and path in got.url):
        choose(page, "File", "Save Notebook")
    notes = page.get_by_text("This slider is not running").filter(visible=True)

    def assert_live():
        expect(widgets.locator("img")).to_have_count(n_widgets, timeout=TIMEOUT_MS)
        nudge(page, widgets.locator(".widget-slider").first, widgets.locator("img").first)
        expect(notes).to_have_count(0)

    def assert_notes(picture):
        open_notebook(page, server(f"lab/tree/{path}"))
        errors = page.get_by_text("model not found")
        expect(errors).to_have_count(n_widgets, timeout=TIMEOUT_MS)  # JupyterLab has given up
        errors.first.evaluate("node => node.parentNode.scrollIntoView({block: 'center'})")
        page.screenshot(path=tmp_path / picture)
        expect(errors.filter(visible=True)).to_have_count(0)
        expect(notes).to_have_count(n_widgets)

    open_notebook(page, server(f"lab/tree/{path}"))
    assert_live()

    choose(page, "Kernel", "Restart Kernel…")
    with page.expect_response(lambda got: "/restart" in got.url):
        page.locator(".jp-Dialog .jp-mod-accept").click()
    assert_notes("restarted.png")

    with page.expect_response(lambda got: got.request.method == "DELETE"):
        choose(page, "Kernel", "Shut Down Kernel")
    assert_notes("new kernel.png")

    run_all(page, lesson)
    assert_live()


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def run_all(page, lesson):
    """Run every cell, and return the lesson's widgets once they are drawn."""
    choose(page, "Run", "Run All Cells")
    widgets = page.locator(".widget-vbox")
    n_widgets = sum(map(is_slider, read_lesson(lesson).cells))
    expect(widgets.locator("img")).to_have_count(n_widgets, timeout=TIMEOUT_MS)
    expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0, timeout=TIMEOUT_MS)
    return widgets


def nudge(page, slider, picture):
    """Move a slider off its start and back, four times. Return the times to each new picture."""
    handle, readout = slider.locator(".noUi-handle"), slider.locator(".widget-readout")
    at_end = float(handle.get_attribute("aria-valuenow")) == float(
        handle.get_attribute("aria-valuemax")
    )
    keys = ["ArrowLeft", "ArrowRight"] if at_end else ["ArrowRight", "ArrowLeft"]
    frames, times = [(readout.inner_text(), picture.screenshot())], []
    handle.focus()
    for key in keys * 4:
        picture.evaluate(TIME_NEXT_MOVE)
        page.keyboard.press(key)
        times.append(page.evaluate("window.move"))
        assert times[-1] is not None, "no new picture arrived"
        frames.append((readout.inner_text(), picture.screenshot()))
        assert all(now != before for now, before in zip(*frames[-2:], strict=True))
        page.wait_for_timeout(200)  # let the screenshot's work die down before the next timing
    return times
