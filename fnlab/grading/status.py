"""The status of a student's submission."""

from enum import StrEnum


class SubmissionStatus(StrEnum):
    """The values appear in grades.csv and are stored in the gradebook."""

    GRADED = "graded"
    NEEDS_MANUAL_GRADE = "to mark"

    # A submission with one of these has no score.
    NOT_AUTOGRADED = "not autograded"
    CONFLICT = "conflict"
    NO_NOTEBOOK = "no notebook"
    UNREADABLE = "unreadable"
    WRONG_NOTEBOOK = "wrong notebook"
    SEVERAL_NOTEBOOKS = "several notebooks"
    GRADER_FAILED = "grader failed"
