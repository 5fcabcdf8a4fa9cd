"""Importing what nbgrader's Collect, or the instructor, has put in submitted/."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fnlab.courseware.errors import UserError
from fnlab.grading.course import Step
from fnlab.grading.gradebook.schema import Setting, read_setting
from fnlab.grading.lms.submitter import Layout, Submitter
from fnlab.grading.submissions.archive_reader import SubmittedFile
from fnlab.grading.submissions.attempt import Attempt, Origin
from fnlab.grading.submissions.discovery import Upload, list_directory_files
from fnlab.grading.submissions.exchange_files import (
    format_timestamp,
    get_exchange_sequence,
    read_secret,
    read_timestamp,
)
from fnlab.grading.submissions.importer import Importer
from fnlab.grading.submissions.notebook_finder import is_notebook_name
from fnlab.grading.submissions.storage import hash_bytes
from fnlab.grading.submissions.submitted_view import read_view_manifest, remove_directory

logger = logging.getLogger(__name__)


def import_submitted_directory(importer: Importer) -> None:
    """Import whatever in submitted/ is not yet stored, and commit."""
    repository = importer.repository
    imported = []
    directories = repository.course.list_student_directories(Step.SUBMITTED, repository.unit)
    for name, directory in directories.items():
        attempt = _create_new_attempt(importer, name, directory)
        if attempt is None:
            continue
        student_id = name
        if not repository.has_submission(name):
            student_id = importer.resolver.get_or_create_student(attempt.submitter)
        is_choice = attempt.origin is Origin.FILE
        if is_choice and repository.get_attempts(student_id):
            logger.info("Imported your change to %s as a new attempt.", directory)
        imported.append(importer.save_attempt(student_id, attempt, is_choice))
        if student_id != name:  # Collect names the directory by the student's login
            repository.commit()
            remove_directory(directory, attempt.file_hashes)
    repository.store.add_import(imported)
    repository.commit()


def _create_new_attempt(importer: Importer, name: str, directory: Path) -> Attempt | None:
    """Return an attempt for what is new in one student's directory, or None if nothing is.

    Notebooks with a new timestamp come from the exchange. A notebook or a timestamp that has
    changed alone is the instructor's edit, which is imported like a single file.
    """
    repository = importer.repository
    manifest = read_view_manifest(directory)
    if manifest and not repository.has_submission(name):
        if repository.store.has_submission(manifest.submission_id):  # the student was removed
            remove_directory(directory, [manifest.content_hash])
        manifest = None
    files = list_directory_files(directory)
    if not files:
        return None
    timestamp = read_timestamp(directory)
    has_new_timestamp = format_timestamp(timestamp) != (manifest.timestamp if manifest else "")
    upload = Upload(Submitter(Layout.NBGRADER, name=name, person=name), files)
    attempts = repository.get_attempts(name)

    if attempts and not has_new_timestamp:
        upload = replace(upload, files=_find_new_notebooks(files, attempts))
        if not upload.files:
            return None
        attempt = importer.create_attempt(upload, source_name="")
        if importer.has_equivalent_attempt(name, attempt):  # it was only opened and saved
            return None
        return replace(attempt, origin=Origin.FILE, submitted_at=timestamp)

    attempt = replace(importer.create_attempt(upload, source_name=""), submitted_at=timestamp)
    if timestamp is None or (manifest and manifest.content_hash == attempt.content_hash):
        return replace(attempt, origin=Origin.FILE)
    term_start = read_setting(repository.gradebook, Setting.TERM_START)
    if term_start and format_timestamp(timestamp) < term_start:
        logger.warning("Ignored %s: it was submitted in an archived term.", directory)
        return None
    sequence = get_exchange_sequence(timestamp)
    return replace(attempt, sequence=sequence, exchange_secret=read_secret(directory))


def _find_new_notebooks(files: list[SubmittedFile], attempts: list[Attempt]) -> list[SubmittedFile]:
    stored_hashes = {file_hash for attempt in attempts for file_hash in attempt.file_hashes}
    new_files = []
    for file in files:
        if not is_notebook_name(file.name):
            continue
        with suppress(UserError):
            if hash_bytes(file.read()) in stored_hashes:
                continue
        new_files.append(file)
    return new_files
