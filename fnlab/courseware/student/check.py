"""Autograding a notebook with its visible tests: `fnlab check` and the Validate button."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from nbformat import NotebookNode

from fnlab.courseware.errors import UserError
from fnlab.courseware.execution.executor import execute_notebook
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.execution.result_collection import collect_result
from fnlab.courseware.notebook.cell_checksums import (
    compute_cell_checksums,
    get_release_checksums,
    get_release_signature,
)
from fnlab.courseware.notebook.cells import (
    get_grade_id,
    has_keep_output_tag,
    is_solution_cell,
    is_test_cell,
    read_notebook,
)
from fnlab.courseware.notebook.merging import find_changed_sections
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.courseware.notebook.reconstruction import reconstruct_notebook
from fnlab.courseware.notebook.visible_tests import has_test_case
from fnlab.courseware.paths import ASSIGNMENTS_DIRECTORY
from fnlab.courseware.results import CellResult, GradingResult
from fnlab.courseware.student.assignment_lookup import Assignment, find_assignment
from fnlab.courseware.student.dependencies import find_undeclared_imports
from fnlab.courseware.student.exit_status import ExitStatus
from fnlab.courseware.student.notebook_copies import find_student_notebooks


@dataclass(frozen=True)
class CheckReport:
    """The result of `fnlab check`. As text, it is a summary line and one paragraph per item."""

    result: GradingResult  # without the unchecked cells
    unchecked_cells: list[CellResult]  # tests that have no visible case
    problems: list[str]

    @property
    def status(self) -> ExitStatus:
        """The exit status of the command."""
        if self.problems:
            return ExitStatus.FAILURE
        return ExitStatus.SUCCESS_WITH_NOTICE if self.unchecked_cells else ExitStatus.SUCCESS

    def __str__(self) -> str:
        unchecked = [
            _format_item(cell.title, "Not checked: all of its test cases are hidden.")
            for cell in self.unchecked_cells
        ]
        notes = [f"Note: {note}." for note in self.result.notes]
        return "\n\n".join([self._format_summary(), *self.problems, *unchecked, *notes])

    def _format_summary(self) -> str:
        problem_count = len(self.problems)
        noun = "problem" if problem_count == 1 else "problems"
        sentences = [f"{problem_count or 'No'} {noun} found."]
        if self.result.max_auto_score:
            score = f"{self.result.score:g} of {self.result.max_auto_score:g}"
            sentences.append(f"Visible tests: {score} points.")
        if self.unchecked_cells:
            unchecked_points = sum(cell.max_score for cell in self.unchecked_cells)
            sentences.append(f"Points not checked: {unchecked_points:g}.")
        return " ".join(sentences)


def check_notebook(path: Path) -> CheckReport:
    """Reconstruct and execute the notebook at `path` as the autograder does."""
    path = path.absolute()
    try:
        submission = read_notebook(path.read_bytes())
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    assignment = find_assignment(submission, path)
    notebook = reconstruct_notebook(submission, assignment.notebook)
    notebook = execute_notebook(notebook, _create_execution_config(assignment, path))
    result = collect_result(notebook)
    unchecked_ids = {
        get_grade_id(cell)
        for cell in filter(is_test_cell, assignment.notebook.cells)
        if not has_test_case(cell.source)
    }
    checked_cells = tuple(cell for cell in result.cells if cell.grade_id not in unchecked_ids)
    unchecked_cells = [cell for cell in result.cells if cell.grade_id in unchecked_ids]

    problems = []
    if assignment.course_root and _is_outdated(submission, assignment.notebook):
        problems.append(
            _describe_outdated(submission, assignment.notebook, path, assignment.course_root)
        )
    problems += [_format_item(cell.title, cell.message) for cell in result.cells if cell.message]
    unattempted_ids = _find_unattempted_tests(notebook, assignment.notebook)
    for cell in unchecked_cells:
        if cell.grade_id in unattempted_ids and not cell.message:
            problems.append(_format_item(cell.title, "Not attempted: its cell is unchanged."))
    release_sources = _get_executed_sources(assignment.notebook)
    for module in find_undeclared_imports(_get_executed_sources(notebook), release_sources):
        message = "It is not a dependency of the course, so the autograder may not have it."
        problems.append(_format_item(f"import {module}", message))

    checked_result = GradingResult(cells=checked_cells, notes=result.notes)
    return CheckReport(checked_result, unchecked_cells, problems)


def _create_execution_config(assignment: Assignment, path: Path) -> ExecutionConfig:
    """Return the autograder's limits, without the sandbox.

    The code is the student's own, and Landlock denies allowed paths on some file systems. The
    restrictions hook still denies access to the student's other files.
    """
    metadata = get_fnlab_metadata(assignment.notebook)
    directories = filter(None, [assignment.course_root, path.parent])
    return ExecutionConfig(
        timeout=metadata.get("timeout", ExecutionConfig.timeout),
        memory=metadata.get("memory", ExecutionConfig.memory),
        sandbox=False,
        private_directories=tuple(str(directory.resolve()) for directory in directories),
        files=assignment.support_files,
    )


def _find_unattempted_tests(notebook: NotebookNode, release: NotebookNode) -> set[str]:
    """Return the grade ids of the tests whose preceding solution cell is still as released."""
    release_sources = {get_grade_id(cell): cell.source for cell in release.cells}
    grade_ids = set()
    is_unchanged = False
    for cell in notebook.cells:
        if is_solution_cell(cell):
            is_unchanged = cell.source == release_sources[get_grade_id(cell)]
        elif is_test_cell(cell) and is_unchanged:
            grade_ids.add(get_grade_id(cell))
    return grade_ids


def _is_outdated(submission: NotebookNode, release: NotebookNode) -> bool:
    """Return True if `submission` was started from a release other than `release`."""
    base_checksums = get_release_checksums(submission)
    current_checksums = compute_cell_checksums(release)
    if get_release_signature(submission):
        return base_checksums != current_checksums
    # The base is inferred, so only an obsolete cell that is still present is evidence.
    return not compute_cell_checksums(submission).isdisjoint(base_checksums - current_checksums)


def _describe_outdated(
    submission: NotebookNode, release: NotebookNode, path: Path, root: Path
) -> str:
    known_checksums = get_release_checksums(submission) | compute_cell_checksums(submission)
    sections = find_changed_sections(release, known_checksums)
    title = "This notebook predates a correction"
    if sections:
        title += f" in {', '.join(sections)}"
    steps = "Close it"
    if not any(map(path.samefile, find_student_notebooks(root))):
        steps += f", move it into {root / ASSIGNMENTS_DIRECTORY}"
    remedy = f"{steps} and run `fnlab update`, which keeps your work. Then read what has changed."
    return _format_item(title, remedy)


def _get_executed_sources(notebook: NotebookNode) -> list[str]:
    return [
        cell.source
        for cell in notebook.cells
        if cell.cell_type == "code" and not has_keep_output_tag(cell)
    ]


def _format_item(title: str, message: str) -> str:
    return f"{title}\n{indent(message, '    ')}"
