"""The program that the autograder runs on Gradescope. To save memory, it does not import nbgrader.

The submission is executed twice. The self-check has only the visible tests, and students see its
results at once. The scores come from the second execution, which has the hidden tests, and are
shown only when they are published: otherwise repeated submissions would reveal the hidden cases.
"""

import copy
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from fnlab.courseware.execution import sandbox
from fnlab.courseware.execution.executor import execute_notebook
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.execution.result_collection import collect_result
from fnlab.courseware.notebook.cells import get_grade_id, is_test_cell, remove_hidden_tests
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.courseware.notebook.visible_tests import has_test_case
from fnlab.courseware.paths import read_directory
from fnlab.courseware.results import CellResult, GradingResult
from fnlab.grading.release.temporary_user import allocate_temporary_user
from fnlab.grading.submissions.archive_reader import open_entries
from fnlab.grading.submissions.notebook_finder import InvalidSubmissionError, NotebookFinder

ASSIGNMENT_FILE = "assignment.ipynb"
SUPPORT_DIRECTORY = "files"
# A container has 768 MB and 600 seconds by default. Exceeding either gives a score of zero.
MAX_MEMORY_BYTES = 300_000_000
SELF_CHECK_SECONDS = 150
SCORING_SECONDS = 330


def grade_submission(root: Path) -> dict[str, Any]:
    """Grade the submission in Gradescope's directory `root`; return the content of results.json."""
    # It has the hidden tests, and earlier submissions' results in submission_metadata.json.
    root.chmod(0o700)
    assignment = nbformat.read(root / "source" / ASSIGNMENT_FILE, 4)
    with open_entries(root / "submission") as entries:
        files = [replace(entry.file, version_group=entry.path) for entry in entries if entry.file]
    try:
        submission = NotebookFinder(assignment, other_units={}).find_notebook(files)
    except InvalidSubmissionError as error:
        return {"score": 0, "output": f"Not graded: {error}.", "output_format": "text"}
    limits = get_fnlab_metadata(assignment)
    execution_config = ExecutionConfig(
        timeout=limits["timeout"],
        memory=limits["memory"],
        sandbox=sandbox.get_landlock_version() > 0,
        private_directories=(str(root.resolve()),),
        files=read_directory(root / "source" / SUPPORT_DIRECTORY),
    )
    # The self-check must finish before any answer receives a hidden input, which it could print.
    visible_notebook = _copy_without_hidden_tests(submission.notebook)
    self_check = _execute(visible_notebook, execution_config, SELF_CHECK_SECONDS)
    result = _execute(submission.notebook, execution_config, SCORING_SECONDS)

    hidden_only_ids = {
        get_grade_id(cell)
        for cell in filter(is_test_cell, visible_notebook.cells)
        if not has_test_case(cell.source)
    }
    tests = []
    messages = [
        "Your score is shown when the grades are published.",
        _describe_limits(execution_config),
    ]
    for cell in self_check.cells:
        if cell.grade_id in hidden_only_ids and not cell.message:
            messages.append(f"{cell.title}: not checked here, as all its tests are hidden.")
        else:
            tests.append(_format_test(cell, f"Self-check: {cell.title}", "visible"))
    for cell in result.cells:
        if cell.is_autograded:
            test = _format_test(cell, cell.title, "after_published")
            tests.append(test | {"score": cell.score, "max_score": cell.max_score})
    return {
        "output": "\n".join([*messages, *submission.notes, *self_check.notes]),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def _copy_without_hidden_tests(notebook: NotebookNode) -> NotebookNode:
    visible_notebook = copy.deepcopy(notebook)
    for cell in filter(is_test_cell, visible_notebook.cells):
        cell.source = remove_hidden_tests(cell.source)
    return visible_notebook


def _execute(
    notebook: NotebookNode, execution_config: ExecutionConfig, total_seconds: float
) -> GradingResult:
    """Execute `notebook` as a temporary user, whose files and processes are then removed."""
    with allocate_temporary_user() as user_id:
        execution_config = replace(execution_config, user=user_id, budget=total_seconds)
        return collect_result(execute_notebook(notebook, execution_config))


def _describe_limits(execution_config: ExecutionConfig) -> str:
    return (
        f"Limits on Gradescope, which may be lower than in `fnlab check`: "
        f"{execution_config.memory / 1e6:g} MB of memory; {SELF_CHECK_SECONDS} seconds for the "
        f"self-check and {SCORING_SECONDS} for scoring. A cell gets at most "
        f"{execution_config.timeout:g} seconds, and at most a third of the remaining time."
    )


def _format_test(cell: CellResult, name: str, visibility: str) -> dict[str, Any]:
    status = "failed" if cell.message else "passed"
    return {"name": name, "status": status, "output": cell.message, "visibility": visibility}


def main() -> None:
    """Write results.json for the directory that the first argument names."""
    root = Path(sys.argv[1])
    results = grade_submission(root)
    (root / "results" / "results.json").write_text(json.dumps(results), "utf-8")


if __name__ == "__main__":
    main()
