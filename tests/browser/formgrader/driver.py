"""Operating formgrader's pages in a browser."""

import re

from playwright.sync_api import expect

from tests.browser.lab import TIMEOUT_MS

ACTION_TIMEOUT_MS = 30_000
expect.set_options(timeout=ACTION_TIMEOUT_MS)


class Formgrader:
    """One browser tab, logged in to `server`, which serves the CourseFixture `course`."""

    def __init__(self, page, server, course):
        self.page = page
        self.server = server
        self.course = course
        self.errors = page.locator("#save-errors .alert")
        page.set_default_timeout(ACTION_TIMEOUT_MS)
        self.log_in()

    def log_in(self):
        """Set the session and XSRF cookies, without leaving the current page."""
        assert self.page.request.get(self.server.get_url("lab")).ok

    def open_page(self, path):
        assert self.page.goto(self.server.get_url(f"formgrader/{path}")).status == 200

    def click_assignment_button(self, button):
        """Click a button in the unit's row of Manage Assignments, and return the dialog's text."""
        return self._click_button("manage_assignments", self.course.unit, button)

    def click_submission_button(self, student_id, button):
        """Click a button in a row of Manage Submissions, and return the dialog's text."""
        return self._click_button(f"manage_submissions/{self.course.unit}", student_id, button)

    def get_submission_path(self, student_id):
        unit = self.course.unit
        with self.course.open_gradebook() as gradebook:
            return f"submissions/{gradebook.find_submission_notebook(unit, unit, student_id).id}/"

    def open_submission(self, student_id):
        self.open_page(self.get_submission_path(student_id))
        self.wait_until_loaded()

    def wait_until_loaded(self):
        self.page.wait_for_function("formgrader.grades?.loaded && formgrader.comments?.loaded")

    def type_text(self, selector, text):
        """Replace a field's text by key presses, and keep the focus in the field."""
        field = self.page.locator(selector)
        field.select_text()
        field.press("Delete")
        field.press_sequentially(text)
        return field

    def save_text(self, selector, text):
        """Type into a field and leave it. Return the HTTP status of the save."""
        return self.wait_for_save(self.type_text(selector, text).blur)

    def wait_for_save(self, action):
        """Call `action`, and return the HTTP status of the PUT request that it causes."""
        with self.page.expect_response(lambda response: response.request.method == "PUT") as event:
            action()
        return event.value.status

    def _click_button(self, path, row_text, button):
        self.open_page(path)
        self.page.locator("tr", has_text=row_text).locator(f"td.{button} a").click()
        dialog_text = self.page.locator(".modal.in").inner_text(timeout=TIMEOUT_MS)
        return re.sub(r"\n {4}", " ", dialog_text)  # joins the wrapped lines
