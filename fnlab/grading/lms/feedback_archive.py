"""Writing feedback.zip, with the member names that each LMS's bulk upload requires."""

import io
import json
import re
import zipfile
from typing import NamedTuple

from fnlab.grading.lms.roster import RosterRow
from fnlab.grading.lms.submitter import Layout, Submitter, normalize_name

MAX_NAME_LENGTH = 48
DOCUMENT_MARKUP = re.compile(
    r"(?is)<(style|title)\b.*?</\1>|</?(!doctype|html|head|body|meta)\b[^>]*>"
)
MATHML_ELEMENT = re.compile(r'(?s)<math\b[^>]*\balttext="([^"<>]*)".*?</math>')
# In Markdown a blank line ends an HTML block, and $ or \ starts a formula.
MARKDOWN_SYNTAX = re.compile(r"\n(?=[ \t]*\n)|[\r$\\]")


class FeedbackFile(NamedTuple):
    """One member of feedback.zip."""

    path: str
    content: str


def build_moodle_feedback(
    row: RosterRow, submitter: Submitter | None, html: str
) -> FeedbackFile | None:
    """Return the feedback for `row` or its group, or None if the group's id is unknown."""
    if not row.group:
        name = row.label
        number = row.id
    elif submitter and submitter.layout == Layout.MOODLE and submitter.lms_id:
        name = submitter.person
        number = submitter.lms_id  # in a group assignment, Moodle reads it as a group id
    else:
        return None
    prefix = normalize_name(name)[:MAX_NAME_LENGTH]
    return FeedbackFile(f"{prefix}_{number}_assignsubmission_file/feedback.html", html)


def build_canvas_feedback(submitter: Submitter | None, html: str) -> FeedbackFile | None:
    """Return the feedback, or None if the submitter has no notebook or HTML attachment.

    Canvas serves the file under the attachment's name, so the two must have the same format.
    """
    if submitter is None:
        return None
    prefix = normalize_name(submitter.person)[:MAX_NAME_LENGTH]
    if submitter.layout == Layout.CANVAS and (prefix.isdecimal() or prefix == "anon"):
        prefix = "student"  # Canvas would parse the original as an id, or as anonymous
    for suffix in (".ipynb", ".html"):
        for attachment_id, file_name in submitter.attachments.items():
            if file_name.lower().endswith(suffix):
                path = f"{prefix}_{submitter.lms_id}_{attachment_id}_feedback{suffix}"
                content = _convert_to_notebook(html) if suffix == ".ipynb" else html
                return FeedbackFile(path, content)
    return None


def build_feedback_archive(files: list[FeedbackFile]) -> bytes:
    """Return a zip archive of `files`. Member dates are fixed, so the bytes are reproducible."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            archive.writestr(zipfile.ZipInfo(file.path), file.content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _convert_to_notebook(html: str) -> str:
    """Return a notebook with `html` as one Markdown cell, which renders even when untrusted."""
    body = DOCUMENT_MARKUP.sub("", html)
    body = MATHML_ELEMENT.sub(r"$\1$", body)  # JupyterLab strips MathML, but typesets TeX
    body = MARKDOWN_SYNTAX.sub(lambda match: f"&#{ord(match[0])};", body.strip())
    source = f"*This is your feedback. Do not save it over your work.*\n\n<div>\n{body}\n</div>"
    cell = {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": source}
    # Without a kernelspec, JupyterLab prompts for a kernel.
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return json.dumps({"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
