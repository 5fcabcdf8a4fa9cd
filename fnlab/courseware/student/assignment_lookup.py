"""Finding the assignment against which `fnlab check` checks a notebook."""

from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cells import (
    get_grade_id,
    is_solution_cell,
    is_source_notebook,
    is_test_cell,
)
from fnlab.courseware.notebook.reconstruction import MIN_SIMILARITY, compute_similarity
from fnlab.courseware.paths import (
    ASSIGNMENTS_DIRECTORY,
    HANDOUT_DIRECTORY,
    find_course_root,
    read_directory,
)
from fnlab.courseware.student.release_stamp import check_directory_is_current


@dataclass(frozen=True)
class Assignment:
    """A notebook without answers, and the files that are beside it when it is executed."""

    notebook: NotebookNode
    support_files: dict[str, bytes]
    course_root: Path | None = None  # None if `notebook` is derived from the submission


def find_assignment(submission: NotebookNode, path: Path) -> Assignment:
    """Return the released assignment of the notebook at `path`, or else derive one from it.

    The course directories around `path` and around the working directory are searched.
    """
    is_source = is_source_notebook(submission)
    if not is_source:
        for start in (path, Path.cwd()):
            assignment = _find_released_assignment(submission, start)
            if assignment:
                return assignment
    if not any(map(is_test_cell, submission.cells)):
        raise UserError(f"{path} has no checks, and matches none of the released assignments.")
    support_files = {}
    if is_source and path.stem == path.parent.name:
        support_files = _read_support_files(path.parent)
    return Assignment(_clear_solutions(submission), support_files)


def _find_released_assignment(submission: NotebookNode, start: Path) -> Assignment | None:
    try:
        root = find_course_root(start)
    except UserError:
        return None
    check_directory_is_current(root)
    releases = {}
    for path in sorted((root / HANDOUT_DIRECTORY / ASSIGNMENTS_DIRECTORY).glob("*/*.ipynb")):
        try:
            releases[path] = nbformat.v4.reads(path.read_text("utf-8"))
        except ValueError:
            raise UserError(f"{path} is corrupt. Run `fnlab update path/to/the.zip`.") from None
    if not releases:
        return None
    best_path = max(releases, key=lambda path: compute_similarity(submission, releases[path]))
    if compute_similarity(submission, releases[best_path]) < MIN_SIMILARITY:
        return None
    return Assignment(releases[best_path], _read_support_files(best_path.parent), root)


def _clear_solutions(submission: NotebookNode) -> NotebookNode:
    """Return a copy of `submission` with placeholders as answers, and each grade id only once."""
    notebook = nbformat.from_dict(submission)
    cells = []
    grade_ids = set()
    for cell in notebook.cells:
        grade_id = get_grade_id(cell)
        if not grade_id:
            del cell.metadata["nbgrader"]  # its flags are invalid without a grade id
        elif grade_id in grade_ids:
            continue
        grade_ids.add(grade_id)
        if is_solution_cell(cell) and cell.cell_type == "code":
            cell.source = "raise NotImplementedError()"
        elif is_solution_cell(cell):
            cell.update(cell_type="markdown", source="YOUR ANSWER HERE")
        cells.append(cell)
    notebook.cells = cells
    return notebook


def _read_support_files(directory: Path) -> dict[str, bytes]:
    files = read_directory(directory)
    return {name: content for name, content in files.items() if not name.endswith(".ipynb")}
