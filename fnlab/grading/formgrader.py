"""Handlers that make formgrader's buttons run the code of fnlab's commands.

In a course that is not fnlab's, each of them does what nbgrader's handler does.
"""

import asyncio
import json
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.apps.api import NbGraderAPI
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import BaseHandler, check_xsrf
from nbgrader.utils import temp_attrs
from sqlalchemy.exc import OperationalError
from tornado import web

from fnlab.courseware.errors import UserError
from fnlab.courseware.log_forwarding import forward_logs
from fnlab.courseware.paths import ASSIGNMENTS_DIRECTORY, HANDOUT_DIRECTORY
from fnlab.grading import formgrader_actions as actions
from fnlab.grading.course import Course
from fnlab.grading.gradebook.connection import ensure_current_schema
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.gradebook.results import compute_results
from fnlab.grading.release.student_versions import clean_release_directory
from fnlab.grading.reports.manual_grading_page import (
    PAGE_VERSION_HEADER,
    render_manual_grading_page,
)

DIALOG_COLUMN_COUNT = 72  # formgrader's dialogs do not wrap their log
MISSING_ENTRY_MESSAGE = "This is no longer in the gradebook. It was removed, or its term archived."
OUTDATED_PAGE_MESSAGE = (
    "This submission was autograded again after the page was loaded. Reload the page: your text "
    "will be kept."
)


class _CourseAPI(NbGraderAPI):
    """nbgrader's API, for a course whose release directory is hidden."""

    def get_assignment(self, assignment_id: str, released: Any = None) -> Any:
        """Point Preview at assignments/, since JupyterLab cannot open a hidden directory."""
        assignment = super().get_assignment(assignment_id, released)
        if assignment and assignment["release_path"]:
            assignment["release_path"] = f"{ASSIGNMENTS_DIRECTORY}/{assignment_id}"
        return assignment

    def release_assignment(self, assignment_id: str) -> Any:
        """Release from the hidden directory, since assignments/ may contain answers."""
        try:
            clean_release_directory(Course.find(Path(self.coursedir.root)), assignment_id)
        except UserError as error:
            return {"success": False, "error": str(error)}
        directory = str(Path(HANDOUT_DIRECTORY, ASSIGNMENTS_DIRECTORY))
        with temp_attrs(self.coursedir, release_directory=directory):
            return super().release_assignment(assignment_id)


class _CourseHandler(BaseHandler):
    """The base class of all the handlers here."""

    async def prepare(self) -> None:
        await super().prepare()
        if "nbgrader_formgrader" not in self.settings:  # formgrader is disabled for this user
            raise web.HTTPError(404)
        self._disconnect_gradebook()

    def on_finish(self) -> None:
        self._disconnect_gradebook()
        super().on_finish()

    def _disconnect_gradebook(self) -> None:
        """Keep no connection between requests, since `fnlab archive` may move the file."""
        gradebook = self.settings.get("nbgrader_gradebook")
        if gradebook:
            gradebook.close()

    @property
    def is_fnlab_course(self) -> bool:
        return "ExecuteApart" in self.settings["nbgrader_formgrader"].config

    @property
    def api(self) -> NbGraderAPI:
        api = super().api
        if not self.is_fnlab_course:
            return api
        return _CourseAPI(api.coursedir, api.authenticator, parent=api.parent)

    def load_course(self) -> Course:
        return Course.find(Path(self.coursedir.root))

    def load_repository(self, unit: str) -> SubmissionRepository:
        course = self.load_course()
        ensure_current_schema(course, self.gradebook)
        return SubmissionRepository(course, unit, self.gradebook)


class _ButtonHandler(_CourseHandler):
    """Runs `action` in a thread, so that the server stays responsive, and replies with its log."""

    action: Callable[[actions.ActionRequest], bool]
    stock_post: Callable[..., None]

    @web.authenticated
    @check_xsrf
    async def post(self, unit: str, *student_id: str) -> None:
        if not self.is_fnlab_course:
            self.stock_post(unit, *student_id)
            return
        action_request = actions.ActionRequest(self.load_course(), unit, student_id, self.api)
        self.write(json.dumps(await asyncio.to_thread(self._run_action, action_request)))

    def _run_action(self, action_request: actions.ActionRequest) -> dict[str, Any]:
        messages: list[str] = []
        with forward_logs(messages.append):
            try:
                is_successful = type(self).action(action_request)
            except (UserError, OSError) as error:
                messages.append(str(error))
                is_successful = False
        log = "\n".join(map(_wrap_line, "\n".join(messages).splitlines()))
        # The dialog would show an "error" key under the heading "Traceback".
        return {"success": is_successful, "log": log}


def _wrap_line(line: str) -> str:
    """Wrap `line` to the dialog's width. A command in backticks stays on one line."""
    protected = re.sub(r"`[^`]*`", lambda command: command[0].replace(" ", "\0"), line)
    wrapped = textwrap.fill(
        protected,
        DIALOG_COLUMN_COUNT,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped.replace("\0", " ")


class _SaveHandler(_CourseHandler):
    """Saves a grade or a comment. A failure is reported as JSON, which the page displays."""

    async def prepare(self) -> None:
        await super().prepare()
        page_version = self.request.headers.get(PAGE_VERSION_HEADER)
        if self.current_user and page_version:
            self._check_page_version(page_version)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        if not self.is_fnlab_course or "exc_info" not in kwargs:
            super().write_error(status_code, **kwargs)
            return
        _, error, _ = kwargs["exc_info"]
        self.finish({"message": _describe_save_error(error)})

    def _check_page_version(self, page_version: str) -> None:
        """Refuse a request from a page that shows an outdated notebook."""
        entry_id, _, input_hash = page_version.partition(" ")
        try:
            entry = self.gradebook.find_submission_notebook_by_id(entry_id)
        except MissingEntry:
            raise web.HTTPError(404, MISSING_ENTRY_MESSAGE) from None
        record = self.load_repository(entry.assignment.name).get_record(entry.student.id)
        if record.input_hash != input_hash:
            raise web.HTTPError(409, OUTDATED_PAGE_MESSAGE)


class _GradeHandler(_SaveHandler, apihandlers.GradeHandler):
    """Validates the score, and updates the late penalty, which depends on it."""

    @web.authenticated
    def put(self, grade_id: str) -> None:
        if not self.is_fnlab_course:
            super().put(grade_id)
            return
        try:
            grade = self.gradebook.find_grade_by_id(grade_id)
        except MissingEntry:
            raise web.HTTPError(404, MISSING_ENTRY_MESSAGE) from None
        body = self.get_json_body()
        if not isinstance(body, dict):
            raise web.HTTPError(400, "The request body must be a JSON object.")
        _check_score("The score", body.get("manual_score"), grade.max_score)
        _check_score("The extra credit", body.get("extra_credit"), grade.notebook.max_score)
        super().put(grade_id)
        assignment = grade.assignment.assignment
        if assignment.duedate:
            compute_results(self.load_repository(assignment.name))


def _check_score(label: str, value: Any, max_score: float) -> None:
    """Raise HTTP 400 unless `value` is None, which removes a score, or from 0 to `max_score`."""
    if value is None:
        return
    try:
        is_valid = 0 <= float(str(value)) <= max_score  # nbgrader's own page sends strings
    except ValueError:
        is_valid = False
    if not is_valid:
        message = f"{label} is {value!r}. Enter a number from 0 to {max_score:g}."
        raise web.HTTPError(400, "%s", message)


def _describe_save_error(error: BaseException) -> str:
    if isinstance(error, web.HTTPError):
        return error.log_message % error.args if error.log_message else str(error)
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OperationalError):
        return f"The gradebook is unavailable: {error.orig}. Wait a moment, and retry."
    return f"The server raised {type(error).__name__}. See its log, and retry."


class _AssignmentHandler(_CourseHandler, apihandlers.AssignmentHandler):
    """Updates the late penalties, which depend on the due date."""

    def put(self, assignment_id: str) -> None:
        super().put(assignment_id)
        unit = assignment_id.strip()
        if self.is_fnlab_course and self.gradebook.find_assignment(unit).submissions:
            compute_results(self.load_repository(unit))


class _ManualGradingPageHandler(_CourseHandler, handlers.SubmissionHandler):
    """Acts as its own exporter, which is how nbgrader's handler lets the page be replaced."""

    @property
    def exporter(self) -> Any:
        return self if self.is_fnlab_course else super().exporter

    def from_filename(self, filename: str, resources: dict[str, Any]) -> tuple[str, Any]:
        repository = self.load_repository(resources["assignment_id"])
        page = render_manual_grading_page(repository, filename, super().exporter, resources)
        return page, resources


BUTTON_ACTIONS = {
    apihandlers.AssignHandler: actions.generate_student_version,
    apihandlers.CollectHandler: actions.collect_submissions,
    apihandlers.AutogradeHandler: actions.grade_submissions,
    apihandlers.GenerateAllFeedbackHandler: actions.generate_feedback,
    apihandlers.GenerateFeedbackHandler: actions.generate_feedback,
    apihandlers.ReleaseAllFeedbackHandler: actions.release_feedback,
    apihandlers.ReleaseFeedbackHandler: actions.release_feedback,
}
REPLACEMENT_HANDLERS = {
    apihandlers.GradeHandler: _GradeHandler,
    apihandlers.AssignmentHandler: _AssignmentHandler,
}


def _create_handler(stock_handler: type[BaseHandler]) -> type[BaseHandler]:
    """Return the handler that takes the route of one of nbgrader's API handlers."""
    if stock_handler in REPLACEMENT_HANDLERS:
        return REPLACEMENT_HANDLERS[stock_handler]
    if stock_handler in BUTTON_ACTIONS:
        attributes = {"action": BUTTON_ACTIONS[stock_handler], "stock_post": stock_handler.post}
        return type(stock_handler.__name__, (_ButtonHandler, stock_handler), attributes)
    base = _SaveHandler if stock_handler is apihandlers.CommentHandler else _CourseHandler
    return type(stock_handler.__name__, (base, stock_handler), {})


ROUTES = [
    ("formgrader/submissions/([^/]+)/?", _ManualGradingPageHandler),
    *((path, _create_handler(handler)) for path, handler in apihandlers.default_handlers),
]
