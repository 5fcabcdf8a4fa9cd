"""The classes that nbgrader_config.py names. Instructors' copies of it fix their names."""

from collections import defaultdict
from functools import partial
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.converters import Autograde, GenerateAssignment, NbGraderException
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Bool, Float

from fnlab.courseware.errors import UserError
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.log_forwarding import forward_logs
from fnlab.courseware.notebook.cells import (
    get_error_messages,
    is_test_cell,
    remove_hidden_tests,
)
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.grading.course import Course
from fnlab.grading.grade import GradingRequest, grade_unit
from fnlab.grading.release import nbgrader_converter
from fnlab.grading.release.source_rules import fill_hidden_blocks, find_source_errors


class RefuseFaultyMaster(NbGraderPreprocessor):
    """Rejects an invalid source notebook, and lets nbgrader release only the declared files."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # In `nbgrader generate_assignment`, the parent is the converter's exporter.
        self._converter = getattr(self.parent, "parent", None)
        if isinstance(self._converter, GenerateAssignment):
            nbgrader_converter.select_source_notebooks(self._converter)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if isinstance(self._converter, GenerateAssignment):
            unit = resources["nbgrader"]["assignment"]
            nbgrader_converter.sync_support_files(self._converter, unit)
        errors = find_source_errors(nb)
        if errors:
            raise UserError("\n".join(errors))
        for cell in filter(is_test_cell, nb.cells):
            cell.source = fill_hidden_blocks(cell.source)
        return nb, resources


class SubmissionExporter(NotebookExporter):
    """Makes plain `nbgrader autograde` call `grade_unit`.

    nbgrader's own loop deletes a student's autograded notebook before it has a new one, and knows
    nothing of attempts. Its converter creates the exporter just before it starts that loop, which
    is the only extension point that every released nbgrader_config.py uses.
    """

    def __init__(self, parent: Autograde, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        parent.convert_notebooks = partial(_grade_matched_submissions, parent)


def _grade_matched_submissions(converter: Autograde) -> None:
    """Grade the directories in submitted/ that match nbgrader's options."""
    course = Course(converter.config)
    excluded_ids = converter.coursedir.student_id_exclude.split(",")
    student_ids_by_unit = defaultdict(list)
    for notebook_paths in converter.assignments.values():
        names = converter.init_single_notebook_resources(notebook_paths[0])["nbgrader"]
        if names["student"] not in excluded_ids:
            student_ids_by_unit[names["assignment"]].append(names["student"])
    is_whole_class = converter.coursedir.student_id == "*" and not any(excluded_ids)
    is_successful = True
    with forward_logs(converter.log.info):
        for unit, student_ids in sorted(student_ids_by_unit.items()):
            request = GradingRequest(
                unit, student_ids=None if is_whole_class else student_ids, force=converter.force
            )
            try:
                is_successful &= grade_unit(course, request).is_successful
            except UserError as error:
                converter.log.error(error)
                is_successful = False
    if not is_successful:
        raise NbGraderException("Some submissions have no score.")


class ExecuteApart(NbGraderPreprocessor):
    """The settings `c.ExecuteApart.*`, which `Course` reads: the limits on a submission."""

    timeout = Float(ExecutionConfig.timeout, help="Seconds for one cell.").tag(config=True)
    gigabytes = Float(ExecutionConfig.memory / 1e9, help="Memory per notebook.").tag(config=True)
    sandbox = Bool(True, help="Whether to confine submissions.").tag(config=True)


class HideHiddenTests(NbGraderPreprocessor):
    """Removes the hidden tests, and their failure reports, from nbgrader's own feedback."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        # Stock nbgrader's error messages may contain hidden cases. fnlab's never do.
        is_graded_by_fnlab = "notes" in get_fnlab_metadata(nb)
        for cell in filter(is_test_cell, nb.cells):
            cell.source = remove_hidden_tests(cell.source)
            messages = [
                text if is_graded_by_fnlab else "Failed." for text in get_error_messages(cell)
            ]
            cell.outputs = [
                new_output("error", ename="Failed", evalue=text, traceback=[text])
                for text in messages
            ]
        return nb, resources
