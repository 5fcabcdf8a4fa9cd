"""Append-only storage of attempts: their rows in the gradebook, and their files in attempts/."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Assignment, Gradebook, SubmittedAssignment
from sqlalchemy import Table, select

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cells import read_notebook
from fnlab.courseware.notebook.reconstruction import reconstruct_notebook
from fnlab.courseware.paths import write_atomically
from fnlab.grading.course import ATTEMPTS_DIRECTORY, Course
from fnlab.grading.gradebook.answer_fingerprints import hash_student_content
from fnlab.grading.gradebook.schema import ATTEMPTS, CHOICES, IMPORTS
from fnlab.grading.lms.submitter import Layout, Submitter
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.attempt import Attempt, Choice, Origin


def hash_bytes(content: bytes) -> str:
    """Return the hash under which a file is stored."""
    return hashlib.sha256(content).hexdigest()


def hash_upload(file_hashes: Iterable[str]) -> str:
    """Return one hash for a set of files."""
    return hash_bytes(json.dumps(sorted(file_hashes)).encode())


class AttemptStore:
    """One unit's attempts and choices, by submission id. The caller commits the gradebook."""

    def __init__(self, course: Course, unit: str, gradebook: Gradebook) -> None:
        self._course = course
        self._unit = unit
        self._db = gradebook.db
        self._attempts: dict[str, list[Attempt]] = defaultdict(list)
        self._choices: dict[str, Choice] = {}
        for submission_id, fields in self._read_rows(ATTEMPTS):
            self._attempts[submission_id].append(_deserialize_attempt(fields))
        for submission_id, fields in self._read_rows(CHOICES):
            del fields["id"]
            self._choices[submission_id] = Choice(**fields)

    def get_attempts(self, submission_id: str) -> list[Attempt]:
        """Return the submission's attempts, in the order of import."""
        return self._attempts[submission_id]

    def get_choice(self, submission_id: str) -> Choice | None:
        """Return the instructor's latest choice for the submission."""
        return self._choices.get(submission_id)

    def has_submission(self, submission_id: str) -> bool:
        """Return True if the submission has attempts, even if nbgrader has since removed it."""
        query = select(ATTEMPTS.c.id).where(ATTEMPTS.c.submission_id == submission_id)
        return self._db.scalar(query.limit(1)) is not None

    def add_attempt(self, submission_id: str, attempt: Attempt) -> Attempt:
        """Append the attempt unless an identical one exists, and return the stored one."""
        for stored in self._attempts[submission_id]:
            if stored.is_same_upload(attempt):
                return stored
        fields = asdict(attempt) | {"submission_id": submission_id}
        del fields["id"]
        [attempt_id] = self._db.execute(ATTEMPTS.insert(), fields).inserted_primary_key
        stored = replace(attempt, id=attempt_id)
        self._attempts[submission_id].append(stored)
        return stored

    def add_choice(self, submission_id: str, attempt: Attempt) -> None:
        """Record that `attempt` is to be graded instead of the submission's other attempts."""
        last_attempt_id = self._attempts[submission_id][-1].id
        choice = Choice(attempt_id=attempt.id, last_attempt_id=last_attempt_id)
        self._db.execute(CHOICES.insert(), asdict(choice) | {"submission_id": submission_id})
        self._choices[submission_id] = choice

    def add_import(self, attempts: Iterable[Attempt]) -> None:
        """Record that these attempts were imported together."""
        attempt_ids = [attempt.id for attempt in attempts]
        if attempt_ids:
            self._db.execute(IMPORTS.insert(), {"unit": self._unit, "attempt_ids": attempt_ids})

    def read_imports(self) -> list[list[int]]:
        """Return the attempt ids of each import, newest import first."""
        query = select(IMPORTS.c.attempt_ids).where(IMPORTS.c.unit == self._unit)
        return list(self._db.scalars(query.order_by(IMPORTS.c.id.desc())))

    def store_file(self, content: bytes) -> str:
        """Store a file under its hash, unless it is already stored, and return the hash."""
        file_hash = hash_bytes(content)
        path = self.get_file_path(file_hash)
        if not path.exists():
            self._course.create_private_directory(ATTEMPTS_DIRECTORY)
            write_atomically(path, content)
        return file_hash

    def read_file(self, file_hash: str) -> bytes:
        """Return a stored file, or raise a UserError if it has been deleted or edited."""
        path = self.get_file_path(file_hash)
        if path.exists():
            content = path.read_bytes()
            if hash_bytes(content) == file_hash:
                return content
        raise UserError(
            f"{path} is missing or has been edited. Restore it from a backup, or delete it and "
            "import the student's file again."
        )

    def reconstruct_notebook(self, attempt: Attempt, assignment: NotebookNode) -> NotebookNode:
        """Return a copy of `assignment` with the answers of a valid attempt."""
        return reconstruct_notebook(read_notebook(self.read_file(attempt.content_hash)), assignment)

    def hash_answers(self, attempt: Attempt, assignment: NotebookNode) -> str:
        """Return a hash that is equal for valid attempts that would be graded identically."""
        return hash_student_content(self.reconstruct_notebook(attempt, assignment))

    def get_file_path(self, file_hash: str) -> Path:
        """Return the path of a stored file."""
        return self._course.root / ATTEMPTS_DIRECTORY / self._unit / f"{file_hash[:20]}.ipynb"

    def _read_rows(self, table: Table) -> Iterable[tuple[str, dict[str, Any]]]:
        query = (
            select(table)
            .join(SubmittedAssignment, SubmittedAssignment.id == table.c.submission_id)
            .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
            .where(Assignment.name == self._unit)
            .order_by(table.c.id)
        )
        for row in self._db.execute(query).mappings():
            fields = dict(row)
            yield fields.pop("submission_id"), fields


def _deserialize_attempt(fields: dict[str, Any]) -> Attempt:
    submitter = fields["submitter"]
    submitter["layout"] = Layout(submitter["layout"])
    fields["submitter"] = Submitter(**submitter)
    fields["origin"] = Origin(fields["origin"])
    fields["notes"] = tuple(fields["notes"])
    if fields["error_status"]:
        fields["error_status"] = SubmissionStatus(fields["error_status"])
    return Attempt(**fields)
