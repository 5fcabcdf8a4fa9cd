"""A process with a replayable history of cells, and the relay between two such processes."""

import ast
import time
from collections.abc import Sequence

from fnlab.courseware.execution.outputs import parse_reported_outputs
from fnlab.courseware.execution.processes import (
    CellProcess,
    Deadline,
    ExecutionAbortedError,
    ExecutionConfig,
)
from fnlab.courseware.execution.protocol import (
    CheckResult,
    CheckStatus,
    ErrorCategory,
    MessageType,
    Output,
)

MIN_CELL_TIMEOUT = 2  # seconds, once the notebook's budget is exhausted
MAX_BUDGET_FRACTION = 1 / 3  # of the remaining budget, per cell, so that later cells get some

_STUDENT_REPLY_TYPES = (
    MessageType.VALUE,
    MessageType.FUNCTION,
    MessageType.UNDEFINED,
    MessageType.EXCEPTION,
)


class Session:
    """A lazily started process. After an abort, a new process replays `history`."""

    def __init__(self, setup_source: str, config: ExecutionConfig, start_time: float) -> None:
        self.history: list[str] = []  # cells appended here run before the process's next use
        self._setup_source = setup_source
        self._config = config
        self._end_time = start_time + config.budget
        self._process: CellProcess | None = None
        self._executed_count = 0  # the length of the prefix of `history` that the process has run

    def get_process(self) -> CellProcess:
        """Return a process that has run all of `history`. A cell that aborts is removed from it."""
        while True:
            if self._process is None:
                self._process = CellProcess(self._setup_source, self._config)
            if self._executed_count == len(self.history):
                return self._process
            request = {"type": MessageType.RUN_CELL, "source": self.history[self._executed_count]}
            try:
                self._process.exchange_message(request, self.create_deadline())
                self._executed_count += 1
            except ExecutionAbortedError:
                del self.history[self._executed_count]
                self.stop()

    def restore_history(self, history: Sequence[str]) -> None:
        """Replace `history`. The process is kept if it has run only a prefix of the new one."""
        if self.history[: self._executed_count] != list(history[: self._executed_count]):
            self.stop()
        self.history = list(history)

    def create_deadline(self) -> Deadline:
        """Return the deadline for a cell that starts now."""
        now = time.monotonic()
        budget_limit = max((self._end_time - now) * MAX_BUDGET_FRACTION, MIN_CELL_TIMEOUT)
        return Deadline(now, min(self._config.timeout, budget_limit))

    def run_cell(self, source: str) -> list[Output]:
        """Run `source` and return its outputs, or raise ExecutionAbortedError."""
        if not source.strip():
            return []
        process = self.get_process()
        request = {"type": MessageType.RUN_CELL, "source": source}
        try:
            reply = process.exchange_message(request, self.create_deadline())
        except ExecutionAbortedError:
            self.stop()
            self.history.append(_extract_definitions(source))
            raise
        self.history.append(source)
        self._executed_count += 1
        return parse_reported_outputs(reply.get("outputs"))

    def stop(self) -> None:
        """Kill the process, and keep the history."""
        if self._process:
            self._process.stop()
        self._process = None
        self._executed_count = 0


def run_test(source: str, student_session: Session, test_session: Session) -> CheckResult:
    """Run the test `source` in `test_session`, and relay its requests to `student_session`.

    If either process is aborted, the result's message is that of the ExecutionAbortedError.
    """
    student_process = student_session.get_process()
    test_process = test_session.get_process()
    deadline = student_session.create_deadline()
    try:
        request = {"type": MessageType.RUN_TEST, "source": source}
        message = test_process.exchange_message(request, deadline)
        while message["type"] != MessageType.CHECK_RESULT:
            reply = student_process.exchange_message(message, deadline)
            if reply["type"] not in _STUDENT_REPLY_TYPES:
                raise ExecutionAbortedError("sent an invalid message to the autograder")
            message = test_process.exchange_message(reply, deadline)
    except ExecutionAbortedError as error:
        student_session.stop()
        test_session.stop()
        return CheckResult(CheckStatus.ABORTED, str(error))
    status, text, hint, error_category = message["result"]
    return CheckResult(CheckStatus(status), text, hint, ErrorCategory(error_category))


def _extract_definitions(source: str) -> str:
    """Return the statements of an aborted cell that are safe to replay."""
    try:
        statements = filter(_is_definition, ast.parse(source).body)
        return "\n".join(map(ast.unparse, statements))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""


def _is_definition(statement: ast.stmt) -> bool:
    """Return True for a function, a class, an import, or an assignment without a call."""
    if isinstance(statement, ast.Assign):
        return not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
