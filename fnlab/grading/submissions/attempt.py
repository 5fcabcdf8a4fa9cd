"""The two immutable records from which a student's graded attempt is selected."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from fnlab.grading.lms.submitter import Layout, Submitter
from fnlab.grading.status import SubmissionStatus


class Origin(StrEnum):
    """How an attempt reached the course."""

    LMS = "LMS download"
    DIRECTORY = "directory or zip"
    EXCHANGE = "exchange"
    FILE = "single file"
    AUTOGRADED = "autograded notebook"  # recovered from it, because no other copy was stored


def get_utc_now() -> datetime:
    """Return the current time as nbgrader stores times: in UTC, without a time zone."""
    return datetime.now(UTC).replace(tzinfo=None)


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """The files that one student submitted at one time. It is never changed or deleted."""

    id: int = 0  # assigned by the store, in ascending order
    origin: Origin
    submitter: Submitter
    source_name: str = ""  # the name of the imported zip, directory or file
    imported_at: datetime = field(default_factory=get_utc_now)

    upload_hash: str  # of all the notebook files, whatever their names
    file_hashes: dict[str, str] = field(default_factory=dict)  # stored files: name by hash
    content_hash: str = ""  # of the notebook to grade; empty if there is none
    error_status: SubmissionStatus | None = None  # why there is none
    has_answers: bool = False
    notes: tuple[str, ...] = ()

    sequence: float | None = None  # the origin's own order; a later attempt has a greater value
    submitted_at: datetime | None = None
    is_local_time: bool = False  # whether `submitted_at` is in the LMS's time zone, and not UTC
    is_late: bool = False  # as flagged by the LMS
    exchange_secret: str = ""  # with which the student fetches feedback from the exchange

    def precedes(self, other: "Attempt") -> bool:
        """Return True if one system's sequence numbers prove that `other` is the later attempt."""
        if self.sequence is None or other.sequence is None:
            return False
        return self._system is other._system and self.sequence < other.sequence

    def is_same_upload(self, other: "Attempt") -> bool:
        """Return True if the two attempts are imports of the same files from the same origin."""
        return self._upload_key == other._upload_key

    def describe(self) -> str:
        """Return the id, the files and the origin, for a message."""
        file_names = ", ".join(self.file_hashes.values()) or "no notebook"
        details = [file_names, self.origin.value]
        if self.source_name and self.source_name != file_names:
            details[-1] += f" {self.source_name}"
        if self.submitted_at:
            time_zone = "" if self.is_local_time else " UTC"
            details.append(f"submitted {self.submitted_at:%Y-%m-%d %H:%M}{time_zone}")
        details.append(f"imported {self.imported_at:%Y-%m-%d %H:%M} UTC")
        if self.error_status:
            details.append(": ".join([self.error_status.value, *self.notes]))
        elif not self.has_answers:
            details.append("no answers")
        return f"attempt {self.id} ({', '.join(details)})"

    @property
    def _upload_key(self) -> tuple[object, ...]:
        return (
            self.origin,
            self.submitter.layout,
            self.submitter.lms_id,
            self.upload_hash,
            self.content_hash,
            self.sequence,
            self.submitted_at,
            self.is_late,
        )

    @property
    def _system(self) -> Layout:
        layout = self.submitter.layout
        return Layout.CANVAS if layout is Layout.CANVAS_ANONYMOUS else layout


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The instructor's decision to grade one attempt instead of the others known at that time."""

    attempt_id: int
    last_attempt_id: int  # the student's attempts up to this id were known
    chosen_at: datetime = field(default_factory=get_utc_now)
