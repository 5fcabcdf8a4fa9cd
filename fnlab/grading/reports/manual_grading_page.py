"""formgrader's page for one submission, with the notes and rubrics that only the grader may see."""

import html
import json
from pathlib import Path
from typing import Any

import nbformat
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from fnlab.courseware.notebook.cells import get_grade_id, is_grade_cell, is_solution_cell
from fnlab.courseware.notebook.markdown_sanitizer import sanitize_markdown
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.gradebook.results import SubmissionResult, compute_results

# Each request from the page states the submitted notebook's id and the input hash that it shows.
PAGE_VERSION_HEADER = "X-Fnlab-Page-Version"
TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"


def render_manual_grading_page(
    repository: SubmissionRepository, path: str, exporter: HTMLExporter, resources: dict[str, Any]
) -> str:
    """Return the page for the autograded notebook at `path`. The file is not changed."""
    notebook = nbformat.read(path, 4)
    input_hash = get_fnlab_metadata(notebook).get("digest", "")
    results = {result.student_id: result for result in compute_results(repository)}
    source = repository.course.read_source(repository.unit)
    solutions = {
        get_grade_id(cell): cell
        for cell in source.cells
        if is_solution_cell(cell) and is_grade_cell(cell)
    }
    cells = _create_note_cells(results[resources["student"]])
    for cell in notebook.cells:
        cells.append(cell)
        if get_grade_id(cell) in solutions:
            cells.append(_create_rubric_cell(solutions[get_grade_id(cell)]))
    notebook.cells = cells

    page, _ = exporter.from_notebook_node(notebook, resources=resources)
    head = _render_head(f"{resources['submission_id']} {input_hash}")
    return str(page).replace("</head>", f"{head}</head>", 1)


def _render_head(page_version: str) -> str:
    """Return the styles and scripts that are appended to nbgrader's <head>."""
    template = (TEMPLATE_DIRECTORY / "manual_grading.html").read_text("utf-8")
    script = (TEMPLATE_DIRECTORY / "manual_grading.js").read_text("utf-8")
    headers = json.dumps({PAGE_VERSION_HEADER: page_version})
    return f"{template.replace('REQUEST_HEADERS', headers)}<script>{script}</script>"


def _create_note_cells(result: SubmissionResult) -> list[NotebookNode]:
    notes = [*result.notes, *result.instructor_notes]
    if not result.has_score:
        notes.insert(
            0, f"This is an earlier attempt. The current status is {result.status.value!r}."
        )
    if not notes:
        return []
    items = "".join(f"<li>{html.escape(' '.join(note.split()))}</li>" for note in notes)
    return [new_markdown_cell(f'<ul class="alert alert-warning">{items}</ul>')]


def _create_rubric_cell(solution: NotebookNode) -> NotebookNode:
    if solution.cell_type == "markdown":
        text, attachments = sanitize_markdown(solution.source, solution.get("attachments", {}))
    else:
        text, attachments = f"```python\n{solution.source}\n```", {}
    opening = '<details open class="rubric"><summary>Model answer and rubric</summary>'
    return new_markdown_cell(f"{opening}\n\n{text}\n\n</details>", attachments=attachments)
