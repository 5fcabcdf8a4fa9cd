"""Collection of the scores and the student-visible messages from an executed notebook."""

import ast
import re
import string

from nbformat import NotebookNode

from fnlab.courseware.execution.outputs import get_error_category
from fnlab.courseware.execution.protocol import ErrorCategory
from fnlab.courseware.notebook.cells import (
    MISPLACED_ANSWER_PLACEHOLDER,
    get_adjacent_student_cells,
    get_cell_titles,
    get_error_messages,
    get_grade_id,
    has_keep_output_tag,
    is_grade_cell,
    is_test_cell,
)
from fnlab.courseware.notebook.markdown_sanitizer import has_missing_image
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.courseware.results import CellResult, GradingResult

UNAVAILABLE_RESOURCE_HINT = (
    "The autograder has only this notebook and the course's packages: no other file of yours, and "
    "no network. Put all that you need in its cells."
)
_TEXT_STUB_PATTERN = re.compile(r"your\s+answer\s+here", re.IGNORECASE)
_STUB_DECORATION = string.punctuation + string.whitespace + "…\N{NO-BREAK SPACE}"


def collect_result(notebook: NotebookNode) -> GradingResult:
    """Return the result of an executed notebook, with its grade cells in order."""
    titles = get_cell_titles(notebook)
    cell_results = []
    for index, cell in enumerate(notebook.cells):
        if not is_grade_cell(cell):
            continue
        grade_id = get_grade_id(cell)
        title = titles[grade_id]
        max_score = cell.metadata.nbgrader.get("points", 0)
        if is_test_cell(cell):
            message = _format_error(cell)
            score = 0 if get_error_messages(cell) else max_score
        else:
            adjacent_cells = get_adjacent_student_cells(index, notebook.cells)
            message = _check_manual_answer(cell, adjacent_cells, title)
            score = None
        cell_results.append(
            CellResult(grade_id, title, max_score, is_test_cell(cell), message, score)
        )
    notes = get_fnlab_metadata(notebook)["notes"]
    return GradingResult(cells=tuple(cell_results), notes=tuple(notes))


def _format_error(cell: NotebookNode) -> str:
    """Return the cell's first error message, with a hint if one applies, or ""."""
    lines = get_error_messages(cell)[:1]
    if lines and get_error_category(cell) is ErrorCategory.UNAVAILABLE_RESOURCE:
        lines.append(UNAVAILABLE_RESOURCE_HINT)
    return "\n".join(lines)


def _check_manual_answer(cell: NotebookNode, adjacent_cells: list[NotebookNode], title: str) -> str:
    """Return why a manually graded answer is not ready for grading, or "" if it is."""
    if MISPLACED_ANSWER_PLACEHOLDER in cell.source:
        return "Not answered in the cell provided for it."
    if cell.cell_type == "code":
        return _check_code_answer(cell, adjacent_cells, title)
    if _is_text_stub(cell.source):
        return "Not answered."
    if any(has_missing_image(part.source) for part in (cell, *adjacent_cells)):
        return "An image is missing. Paste it into the cell, so that the notebook contains it."
    return ""


def _check_code_answer(cell: NotebookNode, adjacent_cells: list[NotebookNode], title: str) -> str:
    code_cells = [part for part in (cell, *adjacent_cells) if part.cell_type == "code"]
    if all(_is_code_stub(code_cell.source) for code_cell in code_cells):  # it may have been split
        return "Not answered."
    for code_cell in code_cells:
        if get_error_messages(code_cell):
            prefix = "The saved output has" if has_keep_output_tag(cell) else "It ends in"
            return f"{prefix} {_format_error(code_cell)}"
    outputs = [output for code_cell in code_cells for output in code_cell.outputs]
    if not outputs and has_keep_output_tag(cell):
        return "No output is saved. Run it, and save."
    if not outputs:
        return "It shows nothing."
    if title.startswith("Plot") and not any("data" in output for output in outputs):
        return "It shows no image."
    return ""


def _is_text_stub(source: str) -> bool:
    """Return True if `source` is blank, or is the stub in any case, markup or punctuation."""
    remainder, stub_count = _TEXT_STUB_PATTERN.subn("", source)
    if stub_count:
        return not remainder.strip(_STUB_DECORATION)
    return not source.strip()


def _is_code_stub(source: str) -> bool:
    """Return True if `source` has only comments, `pass`, `...` and `raise NotImplementedError`."""
    try:
        statements = ast.parse(source.strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _is_text_stub(source)
    return all(map(_is_stub_statement, statements))


def _is_stub_statement(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass():
            return True
        case ast.Expr(ast.Constant(value)):
            return value is Ellipsis
        case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name == "NotImplementedError"
    return False
