"""Importing the zip, directory or single file that the instructor passes, as attempts."""

import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from fnlab.courseware.errors import UserError
from fnlab.grading.gradebook.late_penalties import LatePolicy
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.lms.submitter import Layout, Submitter, normalize_name
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.attempt import Attempt, Origin
from fnlab.grading.submissions.discovery import Upload
from fnlab.grading.submissions.identity import StudentResolver
from fnlab.grading.submissions.notebook_finder import (
    MAX_NOTEBOOK_COUNT,
    InvalidSubmissionError,
    NotebookFinder,
    is_notebook_name,
)
from fnlab.grading.submissions.storage import hash_upload

logger = logging.getLogger(__name__)

ORIGIN_BY_LAYOUT = {
    Layout.FILES: Origin.DIRECTORY,
    Layout.FOLDERS: Origin.DIRECTORY,
    Layout.NBGRADER: Origin.EXCHANGE,
}  # every other layout is an LMS's
LOCAL_TIME_LAYOUTS = (Layout.BLACKBOARD, Layout.BRIGHTSPACE)


@dataclass(frozen=True)
class ImportOptions:
    """What to import, and the options of `fnlab grade` that concern it."""

    source: Path
    layout: str | None = None
    student: str | None = None  # whose single file it is, whatever its name
    submitted_at: datetime | None = None  # of a single file, in UTC
    only: str | None = None  # the one student id to import
    replace: bool = False  # whether its attempts are the instructor's choices
    force: bool = False  # whether to accept another unit's download, or an unknown `student`

    @property
    def is_single_file(self) -> bool:
        """Whether `source` is one student's file, and not a zip or a directory."""
        return self.source.is_file() and self.source.suffix.lower() not in (".zip", "")


class Importer:
    """Turns uploads into stored attempts of one unit."""

    def __init__(
        self, repository: SubmissionRepository, resolver: StudentResolver, finder: NotebookFinder
    ) -> None:
        self.repository = repository
        self.resolver = resolver
        self._finder = finder
        # Valid attempts by `upload_hash`, so that importing a download again parses no notebook.
        self._valid_attempts = {
            attempt.upload_hash: attempt
            for student_id in repository.student_ids
            for attempt in repository.get_attempts(student_id)
            if len(attempt.file_hashes) == 1 and attempt.content_hash
        }

    def import_uploads(self, uploads: list[Upload], options: ImportOptions) -> dict[str, Attempt]:
        """Store the uploads as attempts, and return those by student id.

        Without `options.replace`, importing the same uploads again changes nothing.
        """
        attempts = [self.create_attempt(upload, options.source.name) for upload in uploads]
        if options.is_single_file:
            attempts = [self._convert_to_single_file(attempt, options) for attempt in attempts]
            self._check_submission_time(attempts[0])
        if not options.force:
            self._check_unit(attempts, options.source)
        if not (options.student and options.force):
            self._check_names(attempts)

        attempts_by_student: dict[str, Attempt] = {}
        for attempt in attempts:
            student_id = self.resolver.get_or_create_student(attempt.submitter)
            if student_id in attempts_by_student:
                other_name = attempts_by_student[student_id].submitter.name
                raise UserError(
                    f"{other_name} and {attempt.submitter.name} in {options.source} are the same "
                    "student. Remove one of them from the submissions."
                )
            attempts_by_student[student_id] = attempt
        if options.only:
            if options.only not in attempts_by_student:
                raise UserError(
                    f"{options.source} has no submission of --only {options.only}. Its student "
                    f"ids are {', '.join(attempts_by_student)}."
                )
            attempts_by_student = {options.only: attempts_by_student[options.only]}

        stored = {}
        for student_id, attempt in attempts_by_student.items():
            if options.is_single_file and not self.repository.has_submission(student_id):
                logger.info("%s is the first submission of %s.", options.source.name, student_id)
            is_choice = self._is_choice(student_id, attempt, options)
            stored[student_id] = self.save_attempt(student_id, attempt, is_choice)
        self.repository.store.add_import(stored.values())
        self.repository.commit()
        return stored

    def save_attempt(self, student_id: str, attempt: Attempt, is_choice: bool) -> Attempt:
        """Append the attempt to the student's submission, and return it as stored."""
        submission_id = self.repository.ensure_submission(student_id, attempt.submitter.name)
        earlier_attempts = self.repository.get_attempts(student_id)
        if attempt.origin is Origin.LMS and all(
            a.origin is not Origin.LMS for a in earlier_attempts
        ):
            self.repository.set_student_name(student_id, attempt.submitter.name)
        stored = self.repository.store.add_attempt(submission_id, attempt)
        if is_choice and stored.has_answers:
            self.repository.store.add_choice(submission_id, stored)
        return stored

    def has_equivalent_attempt(self, student_id: str, attempt: Attempt) -> bool:
        """Return True if one of the student's attempts has the same answers."""
        if attempt.error_status:
            return False
        hash_answers = partial(
            self.repository.store.hash_answers, assignment=self._finder.assignment
        )
        others = [item for item in self.repository.get_attempts(student_id) if item.content_hash]
        return hash_answers(attempt) in map(hash_answers, others)

    def create_attempt(self, upload: Upload, source_name: str) -> Attempt:
        """Store the upload's notebook files, and return an attempt that describes them."""
        notebook_files = [file for file in upload.files if is_notebook_name(file.name)]
        hashes_by_file = {}
        if len(notebook_files) <= MAX_NOTEBOOK_COUNT:
            for file in notebook_files:
                with suppress(UserError):  # the finder reports a file that cannot be read
                    hashes_by_file[file] = self.repository.store.store_file(file.read())
        file_hashes = {file_hash: file.name for file, file_hash in reversed(hashes_by_file.items())}
        layout = upload.submitter.layout
        attempt = Attempt(
            origin=ORIGIN_BY_LAYOUT.get(layout, Origin.LMS),
            submitter=upload.submitter,
            source_name=source_name,
            upload_hash=hash_upload(file_hashes or [file.name for file in upload.files]),
            file_hashes=file_hashes,
        )

        graded_file = upload.files[0] if upload.files else None
        known = self._valid_attempts.get(attempt.upload_hash)
        if known and len(notebook_files) == 1:
            graded_file = notebook_files[0]
            attempt = replace(
                attempt,
                content_hash=known.content_hash,
                has_answers=known.has_answers,
                notes=known.notes,
            )
        else:
            try:
                found = self._finder.find_notebook(upload.files)
            except InvalidSubmissionError as error:
                attempt = replace(attempt, error_status=error.status, notes=(str(error),))
            else:
                graded_file = found.file
                attempt = replace(
                    attempt,
                    content_hash=hashes_by_file[graded_file],
                    has_answers=found.has_answers,
                    notes=found.notes,
                )
        if graded_file is None:
            return attempt
        return replace(
            attempt,
            sequence=graded_file.sequence,
            submitted_at=graded_file.submitted_at,
            is_local_time=layout in LOCAL_TIME_LAYOUTS and graded_file.submitted_at is not None,
            is_late=graded_file.is_late,
        )

    def _is_choice(self, student_id: str, attempt: Attempt, options: ImportOptions) -> bool:
        """Return True if importing the attempt selects it."""
        repository = self.repository
        if not any(map(attempt.is_same_upload, repository.get_attempts(student_id))):
            return options.replace or options.is_single_file
        # For a whole class, --replace must not undo one student's correction with an old file.
        selected = repository.get_selected_attempt(student_id)
        has_correction = selected is not None and selected.origin is Origin.FILE
        is_for_one_student = options.is_single_file or options.only is not None
        return options.replace and (is_for_one_student or not has_correction)

    def _check_submission_time(self, attempt: Attempt) -> None:
        """Raise a UserError if a single file may be late, and its penalty cannot be computed."""
        due_date = self.repository.gradebook.find_assignment(self.repository.unit).duedate
        may_be_late = due_date is not None and due_date < attempt.imported_at
        has_penalty = LatePolicy(self.repository.course).has_penalty
        if may_be_late and has_penalty and attempt.submitted_at is None:
            raise UserError(
                f"The late penalty needs the time at which {attempt.source_name} was submitted. "
                f"Pass --submitted-at with it, or for no penalty, --submitted-at '{due_date} UTC'."
            )

    def _check_unit(self, attempts: list[Attempt], source: Path) -> None:
        """Raise a UserError if most of the uploads have no notebook of this unit."""
        counts = Counter(attempt.error_status for attempt in attempts)
        other_count = counts[SubmissionStatus.WRONG_NOTEBOOK] + counts[SubmissionStatus.NO_NOTEBOOK]
        if other_count == len(attempts) == 1:
            raise UserError(
                f"{source} has no notebook of {self.repository.unit} ({attempts[0].notes[0]}), so "
                "nothing was imported. To record it as an invalid attempt, pass --force."
            )
        if other_count > counts[None]:
            raise UserError(
                f"{other_count} of the {len(attempts)} submissions in {source} have no notebook "
                f"of {self.repository.unit}, so nothing was imported. If this is the right "
                "download for that unit, pass --force."
            )

    def _check_names(self, attempts: list[Attempt]) -> None:
        """Raise a UserError if plain file names would add unknown students to an LMS's class."""
        if any(attempt.submitter.lms_id for attempt in attempts):
            return
        has_lms_class = self.resolver.has_roster or any(
            attempt.origin is Origin.LMS
            for student_id in self.repository.student_ids
            for attempt in self.repository.get_attempts(student_id)
        )
        for attempt in attempts:
            is_plain_name = attempt.submitter.layout in (Layout.FILES, Layout.FOLDERS)
            if has_lms_class and is_plain_name and not self.resolver.is_known(attempt.submitter):
                raise UserError(
                    f"{attempt.submitter.name} is not the id, login, e-mail or full name of a "
                    "known student, so nothing was imported. Pass --roster, or pass the file "
                    "alone with --student ID. To add a student, pass --student ID --force."
                )

    def _convert_to_single_file(self, attempt: Attempt, options: ImportOptions) -> Attempt:
        """Apply the options, and drop the sequence number, as the file may have been edited."""
        attempt = replace(attempt, origin=Origin.FILE, sequence=None)
        if options.submitted_at:
            attempt = replace(attempt, submitted_at=options.submitted_at, is_local_time=False)
        if attempt.submitter.layout is not Layout.FILES:
            return attempt
        name = options.student or attempt.submitter.name
        if not (options.force or self.resolver.is_known(Submitter(Layout.FILES, name, name))):
            # Ann.ipynb is from the student ann.
            similar_ids = [
                student_id
                for student_id in self.repository.student_ids
                if normalize_name(self.repository.get_record(student_id).student_name)
                == normalize_name(name)
            ]
            if len(similar_ids) == 1:
                name = similar_ids[0]
        return replace(attempt, submitter=Submitter(Layout.FILES, name=name, person=name))
