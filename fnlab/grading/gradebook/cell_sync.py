"""Synchronizing the gradebook's cells with a source notebook, even after submissions."""

from contextlib import suppress
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import (
    Comment,
    Grade,
    Gradebook,
    GradeCell,
    MissingEntry,
    Notebook,
    SolutionCell,
    SourceCell,
    TaskCell,
)
from nbgrader.preprocessors import SaveCells

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cells import get_grade_id, is_grade_cell, is_solution_cell
from fnlab.grading.course import Course
from fnlab.grading.gradebook.connection import open_gradebook
from fnlab.grading.gradebook.schema import Setting, read_setting, write_setting

MANUAL_COLUMNS = {Grade: ("manual_score", "extra_credit"), Comment: ("manual_comment",)}


def sync_cells(course: Course, unit: str, assignment: NotebookNode) -> None:
    """Make the gradebook's cells those of `assignment`, the unit's notebook with its full tests."""
    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_assignment(unit)
        with suppress(MissingEntry):
            entry = gradebook.find_notebook(unit, unit)
            if _is_synced(entry, assignment):
                return
            if entry.submissions:
                _update_cell_set(gradebook, entry, assignment)
    resources = {"notebook": unit, "assignment": unit, "db_url": course.coursedir.db_url}
    SaveCells().preprocess(assignment, {"nbgrader": resources})


def _is_synced(entry: Notebook, assignment: NotebookNode) -> bool:
    points = {cell.name: cell.max_score for cell in (*entry.grade_cells, *entry.task_cells)}
    stored = {cell.name: (cell.checksum, points.get(cell.name)) for cell in entry.source_cells}
    expected = {}
    for cell in filter(get_grade_id, assignment.cells):
        metadata = cell.metadata.nbgrader
        expected[metadata.grade_id] = metadata.get("checksum"), metadata.get("points")
    return stored == expected


def _update_cell_set(gradebook: Gradebook, entry: Notebook, assignment: NotebookNode) -> None:
    """Add and delete cells, which nbgrader refuses to do once there are submissions.

    The manual grades of a deleted cell are saved, and restored if the cell is added again.
    """
    cells = {get_grade_id(cell): cell for cell in assignment.cells if get_grade_id(cell)}
    stored_ids = {cell.name for cell in entry.source_cells}
    withdrawn = read_setting(gradebook, Setting.WITHDRAWN_GRADES, entry.name) or {}
    added_ids = [grade_id for grade_id in cells if grade_id not in stored_ids]
    for grade_id in added_ids:
        if is_grade_cell(cells[grade_id]) and grade_id not in withdrawn:
            raise UserError(
                f"The source notebook of {entry.name} has gained {grade_id}, but students have "
                "submitted without it. Remove the cell, or restore its old id if it was renamed. "
                "For a new term, run `fnlab archive NAME` first."
            )
    for grade_id in stored_ids - set(cells):
        withdrawn[grade_id] = _delete_grades(gradebook, entry, grade_id)
    write_setting(gradebook, Setting.WITHDRAWN_GRADES, withdrawn, entry.name)
    for cell in (*entry.grade_cells, *entry.solution_cells, *entry.task_cells, *entry.source_cells):
        if cell.name not in cells:
            gradebook.db.delete(cell)
    for grade_id in added_ids:
        _add_cell(gradebook, entry, cells[grade_id], withdrawn.get(grade_id, {}))
    gradebook.db.commit()


def _delete_grades(gradebook: Gradebook, entry: Notebook, grade_id: str) -> dict[str, Any]:
    """Delete a cell's grades and comments. Return their manual values by submitted notebook id."""
    values: dict[str, Any] = {}
    for submission in entry.submissions:
        for row in (*submission.grades, *submission.comments):
            if row.name == grade_id:
                for column in MANUAL_COLUMNS[type(row)]:
                    values.setdefault(submission.id, {})[column] = getattr(row, column)
                gradebook.db.delete(row)
    return values


def _add_cell(
    gradebook: Gradebook, entry: Notebook, cell: NotebookNode, saved_values: dict[str, Any]
) -> None:
    """Add a cell, with a grade or comment for each submission. SaveCells sets its other columns."""
    cell_key = {"name": get_grade_id(cell), "notebook": entry}
    cell_by_model = {}
    if cell.metadata.nbgrader.get("task"):
        task_cell = TaskCell(**cell_key, max_score=0, cell_type=cell.cell_type)
        cell_by_model = {Grade: task_cell, Comment: task_cell}
    elif is_grade_cell(cell):
        cell_by_model[Grade] = GradeCell(**cell_key, max_score=0, cell_type=cell.cell_type)
    if is_solution_cell(cell):
        cell_by_model[Comment] = SolutionCell(**cell_key)
    gradebook.db.add(SourceCell(**cell_key, cell_type=cell.cell_type))
    gradebook.db.add_all(cell_by_model.values())
    gradebook.db.flush()
    for submission in entry.submissions:
        saved = saved_values.get(submission.id, {})
        for model, stored_cell in cell_by_model.items():
            values = {column: saved.get(column) for column in MANUAL_COLUMNS[model]}
            gradebook.db.add(model(cell_id=stored_cell.id, notebook=submission, **values))
