"""Reading a student's notebook, and classifying its cells."""

import re
from typing import Any

from nbformat import NotebookNode

from fnlab.courseware.notebook.normalization import normalize_notebook, parse_notebook_json

# These values are stored in notebooks, and must not change.
KEEP_OUTPUT_TAG = "keep-output"  # on a cell that is not executed: it needs the student's files
UPDATE_NOTICE_TAG = "fnlab-remark"  # on a notice that `fnlab update` inserts
STUDENT_CELL_ID_PREFIX = "own-"  # of a student-added cell in a reconstructed notebook
MISPLACED_ANSWER_PLACEHOLDER = "Left blank here. The answer may be in another cell."


def read_notebook(content: bytes) -> NotebookNode:
    """Return a valid notebook for the content of any file, or raise UserError.

    Each cell's outputs are moved to its metadata's `saved`, as `read_saved_outputs` returns them.
    """
    return normalize_notebook(parse_notebook_json(content))


def get_grade_id(cell: NotebookNode) -> str:
    """Return the cell's nbgrader `grade_id`, or "" if it has none."""
    return _get_nbgrader_metadata(cell).get("grade_id", "")


def is_solution_cell(cell: NotebookNode) -> bool:
    """Return True if the student writes an answer in the cell."""
    return bool(_get_nbgrader_metadata(cell).get("solution"))


def is_test_cell(cell: NotebookNode) -> bool:
    """Return True if the cell is an autograded test."""
    if cell.cell_type != "code" or is_solution_cell(cell):
        return False
    return bool(_get_nbgrader_metadata(cell).get("grade"))


def is_grade_cell(cell: NotebookNode) -> bool:
    """Return True if the cell has points, whether autograded or manually graded."""
    metadata = _get_nbgrader_metadata(cell)
    return bool(metadata.get("grade") or metadata.get("task"))


def is_student_added_cell(cell: NotebookNode) -> bool:
    """Return True if the student added this cell of a reconstructed notebook."""
    return cell.get("id", "").startswith(STUDENT_CELL_ID_PREFIX)


def is_generated_cell(cell: NotebookNode) -> bool:
    """Return True for an update notice, Deepnote's footer or Colab's "Open in Colab" badge.

    A footer or badge to which the student has added text is not a generated cell.
    """
    if UPDATE_NOTICE_TAG in cell.metadata.get("tags", []):
        return True
    if cell.cell_type == "code":
        return False
    visible_words = re.sub(r"<[^<>]*>", " ", cell.source).split()
    if "colab-badge.svg" in cell.source:
        return not visible_words and cell.source.count("<img") == 1
    return visible_words == ["Created", "in", "Deepnote"]


def is_source_notebook(notebook: NotebookNode) -> bool:
    """Return True if the notebook contains hidden tests, which a release never does."""
    return any("BEGIN HIDDEN TESTS" in cell.source for cell in notebook.cells)


def get_adjacent_student_cells(index: int, cells: list[NotebookNode]) -> list[NotebookNode]:
    """Return the consecutive student-added cells directly before and after `cells[index]`."""
    start = index
    while start > 0 and is_student_added_cell(cells[start - 1]):
        start -= 1
    stop = index + 1
    while stop < len(cells) and is_student_added_cell(cells[stop]):
        stop += 1
    return cells[start:index] + cells[index + 1 : stop]


def is_locked_cell(cell: NotebookNode) -> bool:
    """Return True if the cell is a locked code cell other than a test."""
    if cell.cell_type != "code" or is_test_cell(cell):
        return False
    return bool(_get_nbgrader_metadata(cell).get("locked"))


def has_keep_output_tag(cell: NotebookNode) -> bool:
    """Return True if the cell is not executed, and is graded on its saved outputs."""
    return cell.cell_type == "code" and KEEP_OUTPUT_TAG in cell.metadata.get("tags", [])


def get_error_messages(cell: NotebookNode) -> list[str]:
    """Return the `evalue` of each error output of an executed code cell."""
    return [output.evalue for output in cell.outputs if "evalue" in output]


def find_function_names(cell: NotebookNode) -> list[str]:
    """Return the names of the cell's top-level functions, even if it has a syntax error."""
    return re.findall(r"^def[ \t]+(\w+)", cell.source, flags=re.M)


def normalize_source(cell: NotebookNode) -> str:
    """Return the cell's source without surrounding whitespace or trailing whitespace on lines."""
    return "\n".join(line.rstrip() for line in cell.source.strip().splitlines())


def get_cell_titles(notebook: NotebookNode) -> dict[str, str]:
    """Map each grade id to the heading above its cell.

    A heading applies up to the next grade cell. After that, the title is the grade id.
    """
    titles = {}
    heading = ""
    for cell in notebook.cells:
        heading = _find_last_heading(cell) or heading
        grade_id = get_grade_id(cell)
        if grade_id:
            titles[grade_id] = heading or grade_id.removesuffix("_test")
            if is_grade_cell(cell):
                heading = ""
    return titles


def get_max_score(notebook: NotebookNode) -> float:
    """Return the sum of the points of all grade cells."""
    grade_cells = filter(is_grade_cell, notebook.cells)
    return sum(_get_nbgrader_metadata(cell).get("points", 0) for cell in grade_cells)


def get_short_title(title: str) -> str:
    """Return the part of `title` before its first period.

    >>> get_short_title("Question A. Do self-loops matter?")
    'Question A'
    """
    return title.partition(". ")[0]


def remove_hidden_tests(test_source: str) -> str:
    """Return `test_source` without its hidden test regions."""
    pattern = r"^.*BEGIN HIDDEN TESTS(?s:.*?)END HIDDEN TESTS.*\n?"
    return re.sub(pattern, "", test_source, flags=re.M)


def _find_last_heading(cell: NotebookNode) -> str:
    """Return the last section heading of a released cell, without points or markup, or ""."""
    if cell.cell_type != "markdown" or is_solution_cell(cell) or is_student_added_cell(cell):
        return ""
    headings = re.findall(r"^##+ +(.+?)(?: +\([\d.]+ points?\))? *$", cell.source, flags=re.M)
    return re.sub(r"[$`*]", "", headings[-1]) if headings else ""


def _get_nbgrader_metadata(cell: NotebookNode) -> dict[str, Any]:
    return cell.metadata.get("nbgrader", {})
