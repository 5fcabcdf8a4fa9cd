"""The types that the executor, the student process and the test process exchange as JSON."""

from enum import StrEnum, auto
from typing import NamedTuple


class MessageType(StrEnum):
    """The value of a message's "type" key."""

    # From the executor
    RUN_CELL = auto()
    RUN_TEST = auto()
    # To the executor
    READY = auto()
    SANDBOX_ERROR = auto()
    CELL_OUTPUTS = auto()
    CHECK_RESULT = auto()
    OUT_OF_MEMORY = auto()
    # From the test process to the student process, relayed by the executor
    GET_VARIABLE = auto()
    CALL_FUNCTION = auto()
    # The student process's replies to those two
    VALUE = auto()
    FUNCTION = auto()
    UNDEFINED = auto()
    EXCEPTION = auto()


class CheckStatus(StrEnum):
    """The outcome of a test cell. Autograded notebooks store a failure's value as `ename`."""

    PASSED = "Passed"
    FAILED = "CheckFailed"
    NOT_ATTEMPTED = "NotAttempted"
    ABORTED = "Stopped"  # timeout, memory limit or process exit


class ErrorCategory(StrEnum):
    """The root cause of an error, as far as it affects the message to the student."""

    STUB = auto()  # the notebook's own `raise NotImplementedError()`
    UNDEFINED_NAME = auto()
    UNAVAILABLE_RESOURCE = auto()  # a package, a file or the network
    OTHER = auto()

    @classmethod
    def from_error_name(cls, error_name: str) -> "ErrorCategory":
        """Return the category that the name of an exception's class implies."""
        if error_name == "NameError":
            return cls.UNDEFINED_NAME
        if error_name in ("ModuleNotFoundError", "FileNotFoundError", "PermissionError"):
            return cls.UNAVAILABLE_RESOURCE
        return cls.OTHER


class CheckResult(NamedTuple):
    """The result of one run of a test cell."""

    status: CheckStatus
    message: str = ""  # may contain the test's inputs, and text from the student's code
    hint: str = ""  # written by the test's author
    error_category: ErrorCategory = ErrorCategory.OTHER


class OutputKind(StrEnum):
    """What the `content` of an `Output` is."""

    TEXT = auto()
    HTML_TEXT = auto()  # plain text extracted from HTML; it has a higher length limit, for tables
    IMAGE = auto()
    ERROR = auto()
    OMITTED = auto()  # a description of an output that could not be kept


class Output(NamedTuple):
    """One output of a cell."""

    kind: OutputKind
    content: str
    subtype: str = ""  # an image's MIME type, or the name of an error's class
    error_category: ErrorCategory = ErrorCategory.OTHER
