"""Generating an assignment from its source notebook, in memory, with nbgrader's preprocessors."""

import copy
from collections.abc import Sequence
from functools import cached_property

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import SaveCells
from traitlets.utils.importstring import import_item

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cell_checksums import record_release_checksums
from fnlab.courseware.notebook.cells import is_solution_cell, is_test_cell
from fnlab.courseware.notebook.metadata import FnlabMetadata
from fnlab.grading.course import Course

INVALID_SOURCE_MESSAGE = "The source notebook of {unit} is invalid, and nothing was changed"


class GeneratedAssignment:
    """One unit's assignment. `notebook` has no solutions, and has the hidden tests."""

    def __init__(
        self, course: Course, unit: str, notebook: NotebookNode, preprocessors: Sequence[type]
    ) -> None:
        self.notebook = notebook
        self._course = course
        self._unit = unit
        self._release_preprocessors = preprocessors

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The released files by relative path: the student version and the support files.

        They are generated on first access, because grading needs only `notebook`.
        """
        notebook = _apply_preprocessors(
            self._course, self._unit, copy.deepcopy(self.notebook), self._release_preprocessors
        )
        _set_release_metadata(notebook, self._course)
        files = {f"{self._unit}.ipynb": (nbformat.writes(notebook) + "\n").encode()}
        return files | self._course.read_support_files(self._unit)


def generate_assignment(course: Course, unit: str) -> GeneratedAssignment:
    """Return the assignment of `unit`, or raise a UserError if its source notebook is invalid."""
    try:
        notebook = course.read_source(unit)
    except (ValueError, nbformat.ValidationError) as error:
        raise UserError(f"{INVALID_SOURCE_MESSAGE.format(unit=unit)}.\n{error}") from error
    notebook.metadata.pop("fnlab", None)  # the declaration of support files
    for cell in filter(is_solution_cell, notebook.cells):
        cell.pop("attachments", None)  # images that belong to the solution
    preprocessors = [
        import_item(preprocessor) if isinstance(preprocessor, str) else preprocessor
        for preprocessor in GenerateAssignment(course.coursedir, config=course.config).preprocessors
    ]
    # SaveCells would write to the gradebook. The preprocessors after it remove the hidden tests.
    index = preprocessors.index(SaveCells)
    notebook = _apply_preprocessors(course, unit, notebook, preprocessors[:index])
    return GeneratedAssignment(course, unit, notebook, preprocessors[index + 1 :])


def _apply_preprocessors(
    course: Course, unit: str, notebook: NotebookNode, preprocessors: Sequence[type]
) -> NotebookNode:
    resources = {"metadata": {"path": str(course.get_source_directory(unit))}}
    try:
        for preprocessor in preprocessors:
            notebook, resources = preprocessor(config=course.config)(notebook, resources)
    except Exception as error:  # nbgrader's preprocessors have no common exception type
        raise UserError(f"{INVALID_SOURCE_MESSAGE.format(unit=unit)}.\n{error}") from error
    return notebook


def _set_release_metadata(notebook: NotebookNode, course: Course) -> None:
    """Collapse the test cells, and record what `fnlab check` and `fnlab update` need."""
    notebook.metadata.pop("language_info", None)  # it has the instructor's Python version
    for cell in filter(is_test_cell, notebook.cells):
        cell.metadata.jupyter = {"source_hidden": True}  # the source contains the hints
    notebook.metadata.fnlab = FnlabMetadata(
        timeout=course.execution_config.timeout, memory=course.execution_config.memory
    )
    record_release_checksums(notebook)
