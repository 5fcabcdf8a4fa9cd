"""Notebook execution in two phases. A failing cell affects only the tests that depend on it.

The visible phase runs every cell, with the hidden tests removed, and produces every output, message
and note that the student sees. The hidden phase starts after that. It can only replace a pass by a
fixed message and the source notebook's hint, so an answer cannot copy hidden inputs to feedback.
"""

import time
from typing import NamedTuple

from nbformat import NotebookNode

from fnlab.courseware.execution.outputs import (
    convert_saved_outputs,
    get_check_status,
    get_error_category,
    parse_reported_outputs,
    set_cell_outputs,
    set_cell_status,
    set_error_category,
)
from fnlab.courseware.execution.processes import ExecutionAbortedError, ExecutionConfig
from fnlab.courseware.execution.protocol import (
    CheckResult,
    CheckStatus,
    ErrorCategory,
    Output,
    OutputKind,
)
from fnlab.courseware.execution.session import Session, run_test
from fnlab.courseware.notebook.cells import (
    find_function_names,
    get_cell_titles,
    get_error_messages,
    get_grade_id,
    get_short_title,
    has_keep_output_tag,
    is_grade_cell,
    is_locked_cell,
    is_solution_cell,
    is_student_added_cell,
    is_test_cell,
    remove_hidden_tests,
)
from fnlab.courseware.notebook.metadata import get_fnlab_metadata

OPTIONAL_CELL_TIMEOUT_FACTOR = 5  # after this many cell timeouts, only nbgrader's cells are run
MAX_NOTEBOOK_OUTPUT_LENGTH = 30_000_000  # characters
HIDDEN_FAILURE_MESSAGE = "Not yet: the visible cases pass, but a hidden one does not."


def execute_notebook(notebook: NotebookNode, config: ExecutionConfig) -> NotebookNode:
    """Fill in the outputs of `notebook`, and return it. A failed test gets an error output.

    The first locked cell is the trusted set-up cell. Aborted cells and omitted outputs are
    recorded in the notes in the notebook's metadata.
    """
    executor = _NotebookExecutor(notebook, config)
    try:
        executor.run_visible_phase()
        executor.run_hidden_phase()
    finally:
        executor.stop_sessions()
    for index, cell in enumerate(executor.code_cells):
        if is_grade_cell(cell) and get_error_messages(cell):
            _report_earlier_error(cell, executor.code_cells[:index])
    return notebook


class _Checkpoint(NamedTuple):
    """A test cell whose visible part passed, and the sessions' histories at that time."""

    cell: NotebookNode
    student_history: tuple[str, ...]
    test_history: tuple[str, ...]


class _NotebookExecutor:
    def __init__(self, notebook: NotebookNode, config: ExecutionConfig) -> None:
        self.code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        self._setup_source = next(
            (cell.source for cell in self.code_cells if is_locked_cell(cell)), ""
        )
        self._notes = get_fnlab_metadata(notebook).setdefault("notes", [])
        self._titles = get_cell_titles(notebook)
        start_time = time.monotonic()
        self._student_session = Session(self._setup_source, config, start_time)
        self._test_session = Session(self._setup_source, config, start_time)
        self._replay_session = Session(self._setup_source, config, start_time)
        self._optional_cell_deadline = start_time + min(
            OPTIONAL_CELL_TIMEOUT_FACTOR * config.timeout, config.budget / 2
        )
        self._remaining_output_length = MAX_NOTEBOOK_OUTPUT_LENGTH
        self._checkpoints: list[_Checkpoint] = []

    def run_visible_phase(self) -> None:
        """Run every cell without the hidden tests, and then retry the tests that failed."""
        for execution_count, cell in enumerate(self.code_cells, start=1):
            cell.execution_count = execution_count
            if is_test_cell(cell):
                self._record_visible_result(cell, self._run_visible_test(cell))
                continue
            try:
                self._record_outputs(cell, self._run_cell(cell))
            except ExecutionAbortedError as error:
                self._record_abort(cell, str(error))
        # An answer may depend on a cell below its test, if the student ran them out of order.
        for cell in filter(is_test_cell, self.code_cells):
            if get_check_status(cell) in (CheckStatus.FAILED, CheckStatus.NOT_ATTEMPTED):
                result = self._run_visible_test(cell)
                if result.status is CheckStatus.PASSED:
                    self._record_visible_result(cell, result)
                    self._add_note(cell, "{} passes only at the notebook's end")

    def run_hidden_phase(self) -> None:
        """Run in full each test whose visible part passed.

        Tests without a hidden part run too, since a later test may use their definitions.
        """
        cells = [checkpoint.cell for checkpoint in self._checkpoints]
        if not any(map(_has_hidden_tests, cells)):
            return
        for checkpoint in self._checkpoints:
            result = self._run_full_test(checkpoint)
            if result.status is not CheckStatus.PASSED and _has_hidden_tests(checkpoint.cell):
                _record_hidden_failure(checkpoint.cell, result)

    def stop_sessions(self) -> None:
        for session in (self._student_session, self._test_session, self._replay_session):
            session.stop()

    def _run_cell(self, cell: NotebookNode) -> list[Output]:
        """Return the outputs of a cell that is not a test, or raise ExecutionAbortedError."""
        if has_keep_output_tag(cell):
            return convert_saved_outputs(cell.metadata.pop("saved", []))
        is_setup_cell = is_locked_cell(cell) and cell.source == self._setup_source
        if is_setup_cell and not self._student_session.history:
            return parse_reported_outputs(self._student_session.get_process().setup_outputs)
        if not get_grade_id(cell):
            if "skip-execution" in cell.metadata.get("tags", []):
                return []
            if time.monotonic() > self._optional_cell_deadline:
                raise ExecutionAbortedError("was skipped, as the notebook had taken too long")
        if is_locked_cell(cell) and not is_setup_cell:
            self._test_session.history.append(cell.source)
        return self._student_session.run_cell(cell.source)

    def _run_visible_test(self, cell: NotebookNode) -> CheckResult:
        source = remove_hidden_tests(cell.source)
        return run_test(source, self._student_session, self._test_session)

    def _run_full_test(self, checkpoint: _Checkpoint) -> CheckResult:
        """Run a test against the notebook's final state and, if it fails, at its checkpoint.

        A later cell may have redefined the answer. Only the second run costs a replay.
        """
        source = checkpoint.cell.source
        self._test_session.restore_history(checkpoint.test_history)
        result = run_test(source, self._student_session, self._test_session)
        is_final_state = list(checkpoint.student_history) == self._student_session.history
        if result.status is CheckStatus.PASSED or is_final_state:
            return result
        self._replay_session.restore_history(checkpoint.student_history)
        return run_test(source, self._replay_session, self._test_session)

    def _record_visible_result(self, cell: NotebookNode, result: CheckResult) -> None:
        if result.status is CheckStatus.ABORTED:
            self._record_abort(cell, result.message)
            return
        set_cell_status(cell, result.status, result.message, result.error_category)
        if result.status is CheckStatus.PASSED:
            student_history = tuple(self._student_session.history)
            test_history = tuple(self._test_session.history)
            self._checkpoints.append(_Checkpoint(cell, student_history, test_history))

    def _record_outputs(self, cell: NotebookNode, outputs: list[Output]) -> None:
        set_cell_outputs(cell, outputs)
        self._remaining_output_length -= len(str(cell.outputs))
        if self._remaining_output_length < 0:
            outputs = [Output(OutputKind.OMITTED, "too much output")]
            set_cell_outputs(cell, outputs)
        if any(output.kind is OutputKind.OMITTED for output in outputs):
            self._add_note(cell, "some of the output of {} is left out")

    def _record_abort(self, cell: NotebookNode, reason: str) -> None:
        set_cell_status(cell, CheckStatus.ABORTED, f"Stopped: this {reason}.")
        self._add_note(cell, f"{{}} {reason}")

    def _add_note(self, cell: NotebookNode, template: str) -> None:
        """Append `template` to the notes, with the cell's title in its replacement field."""
        title = self._titles.get(get_grade_id(cell), f"code cell {cell.execution_count}")
        self._notes.append(template.format(get_short_title(title)))


def _has_hidden_tests(cell: NotebookNode) -> bool:
    return bool(remove_hidden_tests(cell.source) != cell.source)


def _record_hidden_failure(cell: NotebookNode, result: CheckResult) -> None:
    """Store a failure. The student process influences `result.message`, so it stays private."""
    message = HIDDEN_FAILURE_MESSAGE
    if result.hint:
        message += f"\nWorth checking: {result.hint}"
    if result.status is CheckStatus.ABORTED:
        report = f"Stopped: this {result.message}."
        set_cell_status(cell, CheckStatus.ABORTED, message, instructor_report=report)
    else:
        set_cell_status(cell, CheckStatus.FAILED, message, instructor_report=result.message)


def _report_earlier_error(failed_cell: NotebookNode, earlier_cells: list[NotebookNode]) -> None:
    """If an error in one of `earlier_cells` explains the failure, add it to the message."""
    cells_with_errors = [
        cell
        for cell in earlier_cells
        if (is_solution_cell(cell) or is_student_added_cell(cell))
        and get_error_category(cell) not in (None, ErrorCategory.STUB)
    ]
    exercise_name = get_grade_id(failed_cell).removesuffix("_test")
    candidates = [
        cell
        for cell in cells_with_errors
        if exercise_name == get_grade_id(cell) or exercise_name in find_function_names(cell)
    ]
    if not candidates and get_error_category(failed_cell) is ErrorCategory.UNDEFINED_NAME:
        candidates = cells_with_errors
    if not candidates:
        return
    cause = candidates[-1]
    subject = "Your answer's cell" if get_grade_id(cause) == exercise_name else "An earlier cell"
    explanation = f"{subject} ends in {get_error_messages(cause)[0]}"
    if is_test_cell(failed_cell) and get_check_status(failed_cell) is CheckStatus.NOT_ATTEMPTED:
        set_cell_status(failed_cell, CheckStatus.FAILED, explanation)
    else:
        error = [output for output in failed_cell.outputs if "evalue" in output][-1]
        error.evalue += f"\n{explanation}"
        error.traceback += explanation.splitlines()
    if get_error_category(cause) is ErrorCategory.UNAVAILABLE_RESOURCE:
        set_error_category(failed_cell, ErrorCategory.UNAVAILABLE_RESOURCE)
