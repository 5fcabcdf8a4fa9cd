"""Executing a source notebook with and without its solutions, before release or grading."""

import copy
import hashlib
import sys
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from nbformat import NotebookNode

import fnlab
from fnlab.courseware.errors import UserError
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.notebook.cells import (
    get_grade_id,
    is_grade_cell,
    is_solution_cell,
    is_test_cell,
)
from fnlab.grading.release.source_rules import fill_hidden_blocks
from fnlab.grading.release.support_files import describe_declaration

if TYPE_CHECKING:  # a run that executes nothing should not import joblib
    from fnlab.grading.worker_pool import WorkerPool

NUMERICAL_LIBRARIES = ("matplotlib", "networkx", "numpy", "pandas", "scikit-learn", "scipy")
# Code that does not run while a notebook is executed, by prefix of its path in the package.
UNHASHED_PREFIXES = ("__main__.py", "cli.py", "courseware/student/", "grading/")


def validate_source_notebook(
    source_notebook: NotebookNode,
    assignment_notebook: NotebookNode,
    worker_pool: "WorkerPool",
    execution_config: ExecutionConfig,
    error_prefix: str,
) -> None:
    """Raise a UserError unless `source_notebook` passes all tests and `assignment_notebook` none.

    `assignment_notebook` is `GeneratedAssignment.notebook`. `error_prefix` starts the message.
    """
    notebooks = {
        "source": _select_autograded_cells(source_notebook),
        "assignment": _select_autograded_cells(assignment_notebook),
    }
    results = dict(worker_pool.run(notebooks, execution_config))
    if failure := _find_source_failure(results["source"]):
        raise UserError(
            f"{error_prefix}. {failure}\n"
            f"If it needs a file from its directory, {describe_declaration()}."
        )
    executed_assignment = results["assignment"]
    if isinstance(executed_assignment, str):
        raise UserError(f"{error_prefix}. {executed_assignment}")
    for cell in filter(is_test_cell, executed_assignment.cells):
        if not _get_tracebacks(cell):
            raise UserError(f"{error_prefix}. {get_grade_id(cell)} passes without a solution.")


def _find_source_failure(result: NotebookNode | str) -> str | None:
    """Return the execution error or the first test failure in a worker's `result`, if any."""
    if isinstance(result, str):
        return result
    for cell in filter(is_test_cell, result.cells):
        if tracebacks := _get_tracebacks(cell):
            return f"The source notebook fails {get_grade_id(cell)}: {tracebacks[0]}"
    return None


def _get_tracebacks(cell: NotebookNode) -> list[str]:
    return ["\n".join(output.traceback) for output in cell.outputs if "traceback" in output]


def _select_autograded_cells(notebook: NotebookNode) -> NotebookNode:
    """Return a copy with only the nbgrader cells, except manually graded ones, which are slow."""
    selection = copy.deepcopy(notebook)
    selection.cells = [
        cell
        for cell in selection.cells
        if get_grade_id(cell) and not (is_solution_cell(cell) and is_grade_cell(cell))
    ]
    for cell in filter(is_test_cell, selection.cells):
        cell.source = fill_hidden_blocks(cell.source)  # the visible part also runs alone
    return selection


def hash_execution_environment(execution_config: ExecutionConfig) -> str:
    """Return a hash of what an automatic score depends on, other than the notebook.

    That is the limits, the support files, fnlab's code, and the versions of Python and of the
    numerical libraries. Paths are excluded, so moving the course does not change the hash.
    """
    settings = replace(execution_config, private_directories=(), files={})
    return _hash_files(execution_config.files, repr((settings, _hash_installation())))


@cache
def _hash_installation() -> str:
    package_directory = Path(fnlab.__file__).parent
    modules = {}
    for path in package_directory.rglob("*.py"):
        name = path.relative_to(package_directory).as_posix()
        if not name.startswith(UNHASHED_PREFIXES):
            modules[name] = path.read_bytes()
    versions = [metadata.version(library) for library in NUMERICAL_LIBRARIES]
    return _hash_files(modules, repr((sys.version_info[:2], versions)))


def _hash_files(files: dict[str, bytes], context: str) -> str:
    """Return one hash of `context` and of the files' names and contents."""
    digests = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    return hashlib.sha256(repr((context, digests)).encode()).hexdigest()
