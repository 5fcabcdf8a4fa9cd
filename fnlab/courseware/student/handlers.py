"""HTTP handlers for the Validate button and the hub link. Each runs an `fnlab` command."""

import asyncio
import html
import os
import subprocess
import sys
from pathlib import Path

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.utils import url_escape, url_path_join
from nbgrader.server_extensions.validate_assignment.handlers import ValidateAssignmentHandler
from tornado import web

from fnlab.courseware.paths import START_PAGE
from fnlab.courseware.student.exit_status import DETAILED_STATUS_VARIABLE, ExitStatus

# nbgrader's dialog displays a report only as a failed cell, under the paragraph "The following
# cell failed:", and does not wrap lines. A report need not be about a failure.
REPORT_TEMPLATE = (
    "<style>#validation-message > div > p {{display: none}}</style>"
    '<div style="white-space: pre-wrap; max-width: 80ch">{}</div>'
)


class ValidateHandler(ValidateAssignmentHandler):
    """Handles nbgrader's Validate button with `fnlab check`, for notebooks that use fnlab."""

    @web.authenticated
    async def post(self) -> None:
        api_path = self.get_argument("path", "") or (self.get_json_body() or {}).get("path", "")
        path = _resolve_api_path(self, api_path)
        if b"fnlab" not in path.read_bytes():
            return super().post()
        exit_code, report = await _run_fnlab(path.parent, "check", "--", path.name)
        result = {}
        if exit_code != ExitStatus.SUCCESS:
            summary, _, details = report.partition("\n\n")
            # The dialog renders `source` as text and `error` as HTML.
            error = REPORT_TEMPLATE.format(html.escape(details))
            result["failed"] = [{"source": summary, "error": error}]
        await self.finish({"success": True, "value": result})


class OpenCourseHandler(JupyterHandler):
    """Updates a course directory and opens its start page, as `fnlab lab` does locally."""

    @web.authenticated
    async def get(self, api_path: str) -> None:
        exit_code, report = await _run_fnlab(_resolve_api_path(self, api_path), "update")
        start_url = url_path_join(self.base_url, "lab/tree", url_escape(api_path), START_PAGE)
        if exit_code == ExitStatus.SUCCESS:
            return self.redirect(start_url)
        await self.finish(
            '<!doctype html><html lang="en"><title>fnlab</title><h1>What has changed</h1>'
            f'<pre style="white-space: pre-wrap">{html.escape(report)}</pre>'
            f'<p><a href="{html.escape(start_url)}">Open the course</a></p></html>'
        )


async def _run_fnlab(directory: Path, *arguments: str) -> tuple[int, str]:
    """Return a command's detailed exit code and its output, without blocking the event loop."""
    process = await asyncio.to_thread(
        subprocess.run,
        [sys.executable, "-P", "-m", "fnlab", *arguments],
        cwd=directory,
        env=os.environ | {"PYTHONIOENCODING": "utf-8", DETAILED_STATUS_VARIABLE: "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    return process.returncode, (process.stdout + process.stderr).strip()


def _resolve_api_path(handler: JupyterHandler, api_path: str) -> Path:
    """Return the existing path for `api_path` below the server's root, or raise HTTP 404."""
    root = Path(handler.contents_manager.root_dir)
    path = Path(os.path.abspath(root / api_path))
    if not path.is_relative_to(root) or not path.exists():
        raise web.HTTPError(404)
    return path


ROUTES = [("assignments/validate", ValidateHandler), ("fnlab/open/?(.*)", OpenCourseHandler)]
